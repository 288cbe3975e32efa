"""The explicit features of graphs: Weisfeiler-Lehman labels, and kinds of shortest path."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._core import shortest_path, weisfeiler_lehman
from kelpy._core.graph_rows import GraphRows
from kelpy._core.interner import Interner
from kelpy._core.sparse import add_up
from kelpy._core.vocabulary import Vocabulary
from kelpy._errors import SampleOverflow
from kelpy._memory import require_memory
from kelpy._types import Indices, Numbers, Samples
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.features import Csr, stack_rows, starts_of
from kelpy.structures.examples import Kind, select
from kelpy.structures.graph import UNLABELLED, as_graph, is_graph

GRAPH = Kind("graph", is_graph, as_graph)


class Numbering(NamedTuple):
    """Numbers labels, and features as tuples of numbers."""

    labels: Vocabulary
    features: Interner

    @classmethod
    def after(cls, reference: Numbering | None) -> Numbering:
        labels, features = reference or (None, None)
        return cls(Vocabulary(labels), Interner(features))

    def label(self, number: int) -> str:
        return self.labels.lookup(number) or "·"


class FlatGraphs(NamedTuple):
    rows: GraphRows
    starts: Indices
    labels: Numbers
    sizes: Indices  # nodes and arcs

    @classmethod
    def read(
        cls,
        samples: Samples,
        representation: str | None,
        labels: Vocabulary,
        *,
        with_edge_labels: bool = False,
    ) -> FlatGraphs:
        graphs = select(samples, representation, GRAPH)
        numbers, starts = labels.add_all([graph._labels for graph in graphs])
        arc_starts = starts_of(_joined([graph._degrees for graph in graphs], np.int32))
        targets, arc_labels, weights = _joined([graph._targets for graph in graphs], np.int32), None, None
        if with_edge_labels:
            arc_labels = labels.add_all([g._arc_labels or (UNLABELLED,) * len(g._targets) for g in graphs])[0]
        if any(graph._weights is not None for graph in graphs):
            weights = _joined(
                [np.ones(len(g._targets)) if g._weights is None else g._weights for g in graphs], float
            )
        rows = GraphRows(starts, arc_starts, targets, numbers, arc_labels, weights)
        return cls(rows, starts, numbers, np.diff(starts + arc_starts[starts]))


def _joined(arrays: list[Any], dtype: Any) -> Any:
    return np.concatenate([np.empty(0, dtype), *arrays])


def subtree_counts(graphs: FlatGraphs, n_iter: int, features: Interner) -> Csr:
    """A label of round 0 is the tuple (-1, label); later ones start with a label of the round before."""
    n, parts = len(graphs.labels), cut(graphs.sizes / 200_000)
    require_memory(60.0 * n * (n_iter + 1), f"{n_iter} rounds on {n:,} nodes", "pass a lower n_iter")
    rounds = np.empty((n_iter + 1, n), np.int32)
    used = np.bincount(graphs.labels) > 0
    words = np.column_stack([np.full(used.sum(), -1), np.flatnonzero(used)]).astype(np.int32).ravel()
    numbers = features.add_all(words, np.arange(0, len(words) + 1, 2, dtype=np.int64))
    rounds[0] = numbers[(np.cumsum(used) - 1)[graphs.labels]]

    def nodes_of(part: slice) -> slice:
        return slice(graphs.starts[part.start], graphs.starts[part.stop])

    def relabel(before: Numbers, after: Numbers) -> None:
        found = parallel_map(
            lambda p: weisfeiler_lehman.neighbourhoods(graphs.rows, p.start, p.stop, before), parts
        )
        for part, tuples in zip(parts, found, strict=True):
            after[nodes_of(part)] = features.add_all(*tuples)

    def count(part: slice) -> Csr:
        starts = graphs.starts[part.start : part.stop + 1] - graphs.starts[part.start]
        return add_up(starts * (n_iter + 1), rounds[:, nodes_of(part)].T.ravel())

    for done in range(n_iter if n else 0):
        relabel(rounds[done], rounds[done + 1])
    return stack_rows(parallel_map(count, parts))


def subtree_text(feature: int, numbering: Numbering, with_edge_labels: bool) -> str:
    """The round, and the start of the tree that a label stands for."""
    depth, own = 0, feature
    while (own := numbering.features.lookup(own)[0]) >= 0:
        depth += 1

    def root(label: int) -> str:
        while (words := numbering.features.lookup(label))[0] >= 0:
            label = words[0]
        return numbering.label(words[1])

    text, stack = "", list[Any]([feature])
    while stack and len(text) < 80:
        if isinstance(item := stack.pop(), str):
            text += item
            continue
        words = numbering.features.lookup(item)
        text, below = text + root(item), []
        for at in range(1, len(words) if words[0] >= 0 else 1, 1 + with_edge_labels):
            below += [" ", f"{numbering.label(words[at + 1])}:" if with_edge_labels else "", words[at]]
        stack += [")", *below[:0:-1], "("] if below else []
    return f"round {depth}: {text}{'...' * bool(stack)}"


def path_counts(graphs: FlatGraphs, product: bool, features: Interner) -> Csr:
    """Each thread numbers the features that it finds, and those numbers are then mapped to common ones."""
    parts = cut(graphs.sizes * np.diff(graphs.starts) / 4e6)
    try:
        found = parallel_map(
            lambda part: shortest_path.features(graphs.rows, part.start, part.stop, product), parts
        )
    except shortest_path.PathOverflow as error:
        raise SampleOverflow(
            error.args[0], "a path's length does not fit float64: scale the weights"
        ) from None
    rows = []
    while found:
        (starts, numbers, values), own = found.pop(0)
        rows.append((starts, features.add_all(*own.tuples())[numbers], values))
    return stack_rows(rows)


def path_text(feature: int, numbering: Numbering) -> str:
    source, target, *distance = numbering.features.lookup(feature)
    ends = f"{numbering.label(source)} to {numbering.label(target)}"
    return f"{ends}, at distance {float('{}e{}'.format(*distance)):.9g}" if distance else ends
