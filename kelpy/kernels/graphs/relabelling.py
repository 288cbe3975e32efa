"""The rounds of Weisfeiler-Lehman relabelling, and the counts of their labels.

A label of round 0 is numbered as the tuple (FIRST_ROUND, the node's label). A later one is the node's label
of the round before, and then its neighbours', each followed by its edge's label if those count.
"""

from __future__ import annotations

import functools
import itertools
from typing import NamedTuple

import numpy as np

from kelpy._core.graphs.weisfeiler_lehman import FIRST_ROUND, Part, merge
from kelpy._core.matrix.sparse import SparseRows
from kelpy._core.support.interner import Interner
from kelpy._memory import require_memory
from kelpy._types import Csr, Indices, Vector
from kelpy.engine.threads import thread_count
from kelpy.engine.tiles import cut
from kelpy.kernels.features import SharedRows
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.graphs.stages import Stage, Stages, run_stages
from kelpy.structures.flat.graphs import FlatGraphs

BYTES_FOR_A_LABEL = 60
SIZE_OF_A_PART = 30_000  # nodes and arcs. A round of them takes about a millisecond, and stays in the cache
MOST_SHARDS = 256
MERGES_FOR_A_THREAD = 4
LONGEST_NAME = 80


def require_room(graphs: FlatGraphs, n_iter: int) -> None:
    n = len(graphs.labels)
    size = float(BYTES_FOR_A_LABEL) * n * (n_iter + 1)
    require_memory(size, f"{n_iter} rounds on {n:,} nodes", "pass a lower n_iter")


def all_counts(graphs: FlatGraphs, n_iter: int, features: Interner) -> Csr:
    """Each graph's counts of the labels, which are added to `features` round by round and node by node."""
    ranges = _ranges(graphs)
    if len(ranges) != 1:
        return _Rounds(graphs, ranges, features=features).run(n_iter).rows
    # One part has nobody to wait for, and stages would be most of a small graph's time.
    part = Part(graphs.rows(ranges[0]), first_node=0, n_shards=0, with_private=True)
    for _ in range(_n_rounds(graphs, n_iter)):
        part.begin_round()
        part.number_with(features)
        part.finish_round()
    counts = _Counts.empty(len(graphs.arcs), part.n_counts)
    counts.write(part, ranges[0], 0)
    return counts.rows


def query_counts(graphs: FlatGraphs, n_iter: int, known: Interner) -> tuple[Csr, int]:
    """The counts, and the number of labels. Those that `known` lacks are numbered after it, and not kept."""
    if len(graphs.arcs) == 1:
        features = Interner(known)
        return all_counts(graphs, n_iter, features), len(features)
    rounds = _Rounds(graphs, _ranges(graphs), known=known)
    return rounds.run(n_iter).rows, rounds.n_labels


def shared_counts(graphs: FlatGraphs, n_iter: int) -> SharedRows:
    """The counts of the labels that several graphs have."""
    rows, private = _Rounds(graphs, _ranges(graphs), with_private=False).run(n_iter)
    return SharedRows(SparseRows(*rows), private)


def _ranges(graphs: FlatGraphs) -> list[slice]:
    """Of the parts. They depend on the graphs alone, never on the threads."""
    return [slice(0, 1)] if len(graphs.arcs) == 1 else cut(graphs.sizes / SIZE_OF_A_PART)


def _n_rounds(graphs: FlatGraphs, n_iter: int) -> int:
    return n_iter + 1 if len(graphs.labels) else 1


def _merges(n_shards: int) -> list[tuple[int, int]]:
    """Each task's first shard and its stop. One shard is too little work to be worth a turn at the GIL."""
    n_tasks = min(n_shards, MERGES_FOR_A_THREAD * thread_count(n_shards))
    return [(n_shards * k // n_tasks, n_shards * (k + 1) // n_tasks) for k in range(n_tasks)]


class _Counts(NamedTuple):
    rows: Csr
    private: Vector

    @classmethod
    def empty(cls, n_graphs: int, n_counts: int) -> _Counts:
        starts = np.empty(n_graphs + 1, np.int64)
        starts[-1] = n_counts
        return cls(Csr(starts, np.empty(n_counts, np.int32), np.empty(n_counts)), np.empty(n_graphs))

    def write(self, part: Part, graphs: slice, first: int) -> None:
        starts, features, values = self.rows
        part.write(first, starts[graphs], features, values, self.private[graphs])


class _Rounds:
    """Runs the rounds on threads.

    The parts' tuples are added to `features` in turn, if that is given. Otherwise the threads merge them.
    """

    def __init__(
        self,
        graphs: FlatGraphs,
        ranges: list[slice],
        *,
        with_private: bool = True,
        features: Interner | None = None,
        known: Interner | None = None,
    ) -> None:
        self._graphs = graphs
        self._ranges = ranges
        self._with_private = with_private
        self._features = features
        self._known = known
        self._n_shards = min(len(ranges), MOST_SHARDS) if features is None else 0
        self._merges = _merges(self._n_shards)
        self.n_labels = 0 if known is None else len(known)  # that the merges have numbered

    def run(self, n_iter: int) -> _Counts:
        return run_stages(self._stages(_n_rounds(self._graphs, n_iter)), len(self._ranges))

    def _stages(self, n_rounds: int) -> Stages[_Counts]:
        parts: list[Part] = yield Stage(self._start, self._ranges)
        for n_left in reversed(range(n_rounds)):
            first_numbers = None
            if self._features is None:
                merged = yield Stage(lambda shards: merge(parts, *shards), self._merges)
                sizes = itertools.chain.from_iterable(merged)
                *firsts, self.n_labels = itertools.accumulate(sizes, initial=self.n_labels)
                first_numbers = np.array(firsts, np.int64)
            else:
                for part in parts:
                    part.number_with(self._features)
            yield Stage(functools.partial(self._go_on, first_numbers, n_left), parts)
        *firsts, n_counts = itertools.accumulate([part.n_counts for part in parts], initial=0)
        counts = _Counts.empty(len(self._graphs.arcs), n_counts)
        yield Stage(lambda k: counts.write(parts[k], self._ranges[k], firsts[k]), range(len(parts)))
        return counts

    def _start(self, graphs: slice) -> Part:
        first_node = self._graphs.starts[graphs.start]
        part = Part(self._graphs.rows(graphs), first_node, self._n_shards, self._with_private)
        part.begin_round(self._known)
        return part

    def _go_on(self, first_numbers: Indices | None, n_rounds_left: int, part: Part) -> None:
        part.finish_round(first_numbers)
        if n_rounds_left:
            part.begin_round(self._known)


def label_name(numbering: Numbering, with_edge_labels: bool, feature: int) -> str:
    """The round, and the start of the tree that a label stands for."""
    text = ""
    pending: list[int | str] = [feature]  # labels to spell out and plain text, the next one last
    while pending and len(text) < LONGEST_NAME:
        item = pending.pop()
        if isinstance(item, str):
            text += item
            continue
        text += _origin(numbering, item)[1]
        pending += reversed(_neighbours_of(numbering, with_edge_labels, item))
    if pending:
        text += "..."
    return f"round {_origin(numbering, feature)[0]}: {text}"


def _origin(numbering: Numbering, feature: int) -> tuple[int, str]:
    """A label's round, and the label that its node began with."""
    n_rounds = 0
    earlier, *rest = numbering.features.lookup(feature)
    while earlier != FIRST_ROUND:
        earlier, *rest = numbering.features.lookup(earlier)
        n_rounds += 1
    return n_rounds, numbering.label(rest[0])


def _neighbours_of(numbering: Numbering, with_edge_labels: bool, feature: int) -> list[int | str]:
    """The neighbours' labels, between brackets."""
    earlier, *words = numbering.features.lookup(feature)
    if earlier == FIRST_ROUND or not words:
        return []
    neighbours = words[::2] if with_edge_labels else words
    items: list[int | str] = []
    for k, neighbour in enumerate(neighbours):
        edge = f"{numbering.label(words[2 * k + 1])}:" if with_edge_labels else ""
        items += [f" {edge}" if k else f"({edge}", neighbour]
    return [*items, ")"]
