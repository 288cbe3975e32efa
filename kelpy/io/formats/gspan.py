"""gSpan: ``t # id`` starts a graph, ``v id label`` adds a node, and ``e from to label`` an edge."""

import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from kelpy._errors import InvalidValueError
from kelpy.io.fields import parse_whole
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.graph import UNLABELLED, Graph
from kelpy.structures.graph_arguments import joined_parallel_labels

_END_OF_FILE = "-1"  # as a graph's id


class _Edge(NamedTuple):
    line: int
    start: int
    end: int
    label: str


@dataclass
class _Draft:
    """A graph whose lines are being read. Its nodes go by their ids in the file."""

    line: int
    labels: tuple[str, ...]
    nodes: dict[int, str] = field(default_factory=dict)
    edges: list[_Edge] = field(default_factory=list)


def read(source: Source) -> Dataset[Graph]:
    drafts: list[_Draft] = []
    lines = source.lines()
    for number, line in lines:
        keyword, *fields = line.split()
        keyword = keyword.lower()
        if keyword == "t":
            heading = line[len(keyword) :].replace("#", " ", 1).split()
            if heading and heading[0] == _END_OF_FILE:
                break
            drafts.append(_Draft(number, _graph_labels(heading)))
        elif not drafts:
            raise source.error(number, "expected 't # id'")
        else:
            with source.at(number):
                _add(drafts[-1], number, keyword, fields)
    if unread := next(lines, None):
        number, _ = unread
        source.note("what follows 't # -1' is not read", number)
    graphs = [_finish(source, draft) for draft in drafts]
    return Dataset(graphs, [draft.labels for draft in drafts])


def _graph_labels(heading: list[str]) -> tuple[str, ...]:
    """The class may follow the id, but "* n" is a pattern's support."""
    if len(heading) < 2 or "*" in heading:
        return ()
    _id, label, *_ = heading
    return (label,)


def _add(draft: _Draft, line: int, keyword: str, fields: list[str]) -> None:
    if keyword == "v" and fields:
        id_text, *words = fields
        node = _node_id(id_text)
        if node in draft.nodes:
            raise InvalidValueError(f"two nodes of one graph have the id {node}")
        draft.nodes[node] = _label(words)
    elif keyword == "e" and len(fields) >= 2:
        start, end, *words = fields
        draft.edges.append(_Edge(line, _node_id(start), _node_id(end), _label(words)))
    else:
        raise InvalidValueError("expected 't # id', 'v id label' or 'e from to label'")


def _node_id(text: str) -> int:
    return parse_whole(text, "a node's id")


def _label(words: list[str]) -> str:
    return sys.intern(" ".join(words)) if words else UNLABELLED


def _finish(source: Source, draft: _Draft) -> Graph:
    places = {node: place for place, node in enumerate(draft.nodes)}
    for edge in draft.edges:
        for node in edge.start, edge.end:
            if node not in places:
                raise source.error(edge.line, f"the edge names the node {node}, which does not exist")
    ends = [(places[edge.start], places[edge.end]) for edge in draft.edges]
    labels = joined_parallel_labels(ends, [edge.label for edge in draft.edges], directed=False)
    with source.at(draft.line):
        return Graph(ends, draft.nodes.values(), edge_labels=labels if any(labels) else None)
