"""The explicit features of graphs: Weisfeiler-Lehman labels, and kinds of shortest path."""

from __future__ import annotations

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.graphs import shortest_path, weisfeiler_lehman
from kelpy._core.graphs.graph_rows import GraphRows
from kelpy._core.matrix.sparse import SparseRows, add_up
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import SampleOverflow
from kelpy._memory import require_memory
from kelpy._types import Indices, Numbers, Samples, Vector
from kelpy.engine.encoding import loads_of
from kelpy.engine.threads import Once, parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.features import Csr, SparseFeatures, stack_rows, starts_of, without_private
from kelpy.structures.examples import Kind, select
from kelpy.structures.graph import arc_labels_of, as_graph, is_graph, joined_arcs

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
        numbers, starts = labels.add_all([graph.node_labels for graph in graphs])
        arcs = joined_arcs(graphs)
        arc_starts = starts_of(arcs.degrees)
        arc_labels = labels.add_all(map(arc_labels_of, graphs))[0] if with_edge_labels else None
        rows = GraphRows(starts, arc_starts, arcs.targets, numbers, arc_labels, arcs.weights)
        return cls(rows, starts, numbers, np.diff(starts + arc_starts[starts]))

    def parts(self) -> list[slice]:
        """Ranges of graphs, for threads that take time in proportion to size."""
        return cut(self.sizes / 200_000)


class WeisfeilerLehmanFeatures(SparseFeatures):
    """Weisfeiler-Lehman counts, which are made only when it is known what they will meet.

    A label of round 0 is the tuple (-1, label); later ones start with a label of the round before.
    """

    def __init__(self, graphs: FlatGraphs, n_iter: int, numbering: Numbering, has_reference: bool) -> None:
        n = len(graphs.labels)
        require_memory(60.0 * n * (n_iter + 1), f"{n_iter} rounds on {n:,} nodes", "pass a lower n_iter")
        self.loads = loads_of(np.diff(graphs.starts) * (n_iter + 1.0), 1024, 2e6)
        self.whole = whole = Once(lambda: _all_counts(graphs, n_iter, numbering), threaded=True)
        if has_reference:
            self.own = Once(lambda: (whole()[0], np.zeros(len(graphs.sizes))))
        else:
            self.own = Once(lambda: _shared_counts(graphs, n_iter), threaded=True)


def _all_counts(graphs: FlatGraphs, n_iter: int, numbering: Numbering) -> tuple[SparseRows, int, Numbering]:
    rows = _counts(graphs, _rounds(graphs, n_iter, numbering.features, False))
    return SparseRows(*rows), len(numbering.features), numbering


def _shared_counts(graphs: FlatGraphs, n_iter: int) -> tuple[SparseRows, Vector]:
    """A node that is alone with its label stays so, and needs no more rounds. In large graphs, most are."""
    rounds = _rounds(graphs, n_iter, Interner(), True)
    n_alone = np.diff(starts_of((rounds < 0).sum(axis=0, dtype=np.int32))[graphs.starts])
    return without_private(_counts(graphs, rounds), n_alone.astype(float))


def _rounds(graphs: FlatGraphs, n_iter: int, features: Interner, retire: bool) -> Numbers:
    """Each node's label in each round. `retire` gives a node that is alone a negative one, for good."""
    n, parts = len(graphs.labels), graphs.parts()
    rounds = np.empty((n_iter + 1, n), np.int32)
    used = np.bincount(graphs.labels) > 0
    words = np.column_stack([np.full(used.sum(), -1), np.flatnonzero(used)]).astype(np.int32).ravel()
    numbers = features.add_all(words, np.arange(0, len(words) + 1, 2, dtype=np.int64))
    rounds[0] = numbers[(np.cumsum(used) - 1)[graphs.labels]]
    for before, after in itertools.pairwise(rounds if n else []):
        live, first = np.flatnonzero(before >= 0), len(features)
        found = parallel_map(functools.partial(_neighbourhoods, graphs, before), parts)
        labels = np.concatenate([features.add_all(*tuples) for tuples in found])
        after[:] = before
        after[live] = (
            np.where(np.bincount(labels - first)[labels - first] > 1, labels, ~live) if retire else labels
        )
    return rounds


def _neighbourhoods(graphs: FlatGraphs, labels: Numbers, part: slice) -> tuple[Numbers, Indices]:
    return weisfeiler_lehman.neighbourhoods(graphs.rows, part.start, part.stop, labels)


def _counts(graphs: FlatGraphs, rounds: Numbers) -> Csr:
    def count(part: slice) -> Csr:
        starts = graphs.starts[part.start : part.stop + 1]
        return add_up((starts - starts[0]) * len(rounds), rounds[:, starts[0] : starts[-1]].T.ravel())

    return stack_rows(parallel_map(count, graphs.parts()))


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
