"""gSpan: ``t # id`` starts a graph, ``v id label`` adds a node, and ``e from to label`` an edge."""

import sys
import warnings
from dataclasses import dataclass, field

from kelpy.io.source import Source, parse_whole
from kelpy.structures.dataset import Dataset
from kelpy.structures.graph import UNLABELLED, Graph


@dataclass
class _Draft:
    line: int
    labels: tuple[str, ...]
    nodes: dict[int, str] = field(default_factory=dict)
    edges: list[tuple[int, int, int, str]] = field(default_factory=list)  # line, from, to, label


def read(source: Source) -> Dataset:
    drafts: list[_Draft] = []
    lines = source.lines()
    for number, line in lines:
        kind, *fields = line.split()
        if kind.lower() != "t":
            with source.at(number):
                _add(drafts[-1] if drafts else None, number, kind.lower(), fields)
            continue
        fields = line[1:].replace("#", " ", 1).split()
        if fields[:1] == ["-1"]:
            if after := next(lines, None):
                message = f"{source.name}, line {after[0]}: what follows 't # -1' is not read"
                warnings.warn(message, stacklevel=3)
            break
        drafts.append(_Draft(number, () if "*" in fields else tuple(fields[1:2])))  # "* n" is a support
    return Dataset([_finish(source, draft) for draft in drafts], [draft.labels for draft in drafts])


def _add(draft: _Draft | None, line: int, kind: str, fields: list[str]) -> None:
    n_ids = {"v": 1, "e": 2}.get(kind, 0)
    if draft is None or not n_ids or len(fields) < n_ids:
        raise ValueError("expected 't # id'" + (", 'v id label' or 'e from to label'" if draft else ""))
    ids = [parse_whole(text, "a node's id") for text in fields[:n_ids]]
    label = sys.intern(" ".join(fields[n_ids:])) or UNLABELLED
    if kind == "e":
        draft.edges.append((line, ids[0], ids[1], label))
    elif ids[0] in draft.nodes:
        raise ValueError(f"two nodes of one graph have the id {ids[0]}")
    else:
        draft.nodes[ids[0]] = label


def _finish(source: Source, draft: _Draft) -> Graph:
    places = {node: place for place, node in enumerate(draft.nodes)}
    for line, *ends, _ in draft.edges:
        if missing := [end for end in ends if end not in places]:
            raise source.error(line, f"the edge names the node {missing[0]}, which does not exist")
    labels = [edge[3] for edge in draft.edges]
    with source.at(draft.line):
        edges = [(places[u], places[v]) for _, u, v, _ in draft.edges]
        return Graph(edges, draft.nodes.values(), edge_labels=labels if any(labels) else None)
