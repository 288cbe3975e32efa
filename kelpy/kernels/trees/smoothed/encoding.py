"""The smoothed partial tree kernel's encoding: it gives the compiled walk a table of σ for each tile."""

from __future__ import annotations

import itertools
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from kelpy import _simd
from kelpy._core.trees import partial_pair
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.smoothed.smoothing import Smoothing
from kelpy._core.trees.tree_pair import TreePair
from kelpy._core.trees.wide.wide_walk import PartialWalk
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.encoding import span
from kelpy.engine.threads import Once
from kelpy.engine.tiles import cut
from kelpy.kernels.trees.partial_rule import PartialRule
from kelpy.kernels.trees.walk import ColumnTrees, TreeEncoding, halves
from kelpy.structures.flat.ranges import items_of
from kelpy.structures.flat.trees import FlatTrees

MOST_SIMILARITIES = 1 << 23  # in one table
MOST_PAIRED_NODES = 1 << 20  # pairs of nodes in one batch of single pairs
UNGRADED = -1


class Scores(Protocol):
    """σ between the nodes of some trees.

    Nodes of one *kind* have the same σ with any other. Each kind has a *key*, and σ is 0 between different
    keys. Within a key that is not *graded*, σ is 1.
    """

    kinds: Numbers  # of each node
    keys: Numbers  # of each kind, or -1 for one that no node has
    graded: NDArray[np.bool_]  # for each key
    is_small: bool  # whether blocks may keep the vectors of all their nodes

    def extended(self, trees: FlatTrees) -> Self:
        """The scores of other trees, whose kinds and keys are numbered alike."""

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        """σ between sorted, distinct kinds of one key. `kept` may keep what the columns need."""

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        """σ between the kinds rows[k] and columns[k], which have one key."""


class SmoothedCodebook(NamedTuple):
    trees: FlatTrees
    scores: Scores

    def forest(self, keys: Numbers) -> Forest:
        """`keys` has each kind's."""
        return self.trees.forest(keys[self.scores.kinds], self.scores.kinds)


class SmoothedTrees(TreeEncoding[SmoothedCodebook]):
    # Large tiles share more of the table.
    most_trees = 2048
    most_nodes = 48_000
    index_load = 1

    def __init__(
        self,
        trees: FlatTrees,
        scores: Scores,
        known: SmoothedCodebook | None,
        rule: PartialRule,
        threshold: float,
    ) -> None:
        own = SmoothedCodebook(trees, scores)
        super().__init__(trees, own.forest(scores.keys), own)
        self.scores = scores
        self.rule = rule
        self.threshold = threshold
        # Rarely, a label is a word in these rows but never in the columns, which moves its key.
        self.rekeyed_columns: Once[Forest] | None = None
        if known is not None and _moves_a_key(known.scores.keys, scores.keys):
            self.rekeyed_columns = Once(lambda: known.forest(scores.keys))

    def forest_of(self, other: Self) -> Forest:
        return other.forest if other is self or self.rekeyed_columns is None else self.rekeyed_columns()

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        if block.encoding is not self and self.rekeyed_columns is not None:
            block = self.block_of(block.encoding, block.columns)
        kinds = block.block.node_kinds()
        is_graded = self.scores.graded[self.scores.keys[kinds]]
        theirs = block.notes.get("by key")
        if theirs is None or not np.array_equal(theirs.places != UNGRADED, is_graded):  # rows may grade more
            theirs = block.notes["by key"] = _ByKey(kinds, self.scores)
        return self._try_fill(rows, block, theirs, out)

    def _try_fill(self, rows: Indices, block: ColumnTrees, theirs: _ByKey, out: Matrix) -> bool:
        ours = self._by_key(rows)
        is_too_large = ours.table_size(theirs) > MOST_SIMILARITIES
        if is_too_large and len(rows) > 1:
            return all(self._try_fill(rows[half], block, theirs, out[half]) for half in halves(len(rows)))
        if is_too_large and len(block.columns) > 1:
            return False
        smoothing = self._smoothing(ours, theirs, block)
        return _simd.partial_tree.fill(self.forest, rows, block.block, out, self.rule, smoothing)

    def wide_walk(self, row: int, block: ColumnTrees) -> PartialWalk:
        theirs = _ByKey(block.block.node_kinds(), self.scores)
        smoothing = self._smoothing(self._by_key(span(row, row + 1)), theirs, block)
        return PartialWalk(self.forest, row, block.block, self.rule, smoothing)

    def _by_key(self, rows: Indices) -> _ByKey:
        return _ByKey(self.scores.kinds[items_of(self.trees.starts, rows)], self.scores)

    def _smoothing(self, ours: _ByKey, theirs: _ByKey, block: ColumnTrees) -> Smoothing:
        size = ours.table_size(theirs)
        require_memory(8 * size, "the similarities between two trees' words", "split such large trees")
        table = np.empty(size)
        offsets = np.full(len(ours.kinds) + 1, UNGRADED, np.int64)  # the place UNGRADED finds the last one
        kept = theirs.vectors if block.encoding.scores.is_small else {}
        start = 0
        for key in ours.keys_shared_with(theirs):
            row_kinds = ours.kinds_of(key)
            column_kinds = theirs.kinds_of(key)
            stop = start + len(row_kinds) * len(column_kinds)
            self.scores.table(row_kinds, column_kinds, table[start:stop].reshape(len(row_kinds), -1), kept)
            offsets[ours.parts[key]] = np.arange(start, stop, len(column_kinds))
            start = stop
        return Smoothing(table, offsets[ours.places], theirs.ranks, self.threshold)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        """In batches, since every match of a batch gets a σ."""
        values = np.empty(len(rows))
        for batch in cut(self.sizes[rows] * other.sizes[columns] / MOST_PAIRED_NODES):
            values[batch] = super().paired(rows[batch], other, columns[batch])
        return values

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        row_nodes, column_nodes = pairs.matches()
        ours = self.scores.kinds[row_nodes]
        theirs = other.scores.kinds[column_nodes]
        needed = np.flatnonzero((ours != theirs) & self.scores.graded[self.scores.keys[ours]])
        sigmas = np.ones(len(ours))
        sigmas[needed] = self.scores.paired(ours[needed], theirs[needed])
        sigmas[sigmas < self.threshold] = 0
        return partial_pair.paired(pairs, self.rule, sigmas)


def _moves_a_key(before: Numbers, after: Numbers) -> bool:
    return bool(((before >= 0) & (before != after[: len(before)])).any())


class _ByKey:
    """The distinct kinds of some nodes, those of graded keys only, sorted by key and then by kind."""

    def __init__(self, node_kinds: Numbers, scores: Scores) -> None:
        node_keys = scores.keys[node_kinds]
        graded = np.flatnonzero(scores.graded[node_keys])
        n_kinds = max(1, len(scores.keys))
        codes = node_keys[graded].astype(np.int64) * n_kinds + node_kinds[graded]
        distinct, places = np.unique(codes, return_inverse=True)
        keys, kinds = np.divmod(distinct, n_kinds)
        self.kinds: Numbers = kinds.astype(np.int32)
        self.places = np.full(len(node_kinds), UNGRADED)  # of each node's kind among those
        self.places[graded] = places

        part_keys, starts = np.unique(keys, return_index=True)
        bounds = itertools.pairwise([*starts.tolist(), len(keys)])
        self.parts = dict(zip(part_keys.tolist(), itertools.starmap(slice, bounds), strict=True))
        self.ranks: Numbers = np.zeros(len(node_kinds), np.int32)  # of each node's kind within its key's part
        self.ranks[graded] = (np.arange(len(keys)) - keys.searchsorted(keys))[places]
        self.vectors: dict[int, Matrix] = {}  # of each part, by its first kind

    def kinds_of(self, key: int) -> Numbers:
        return self.kinds[self.parts[key]]

    def keys_shared_with(self, other: _ByKey) -> list[int]:
        return [key for key in self.parts if key in other.parts]

    def table_size(self, other: _ByKey) -> int:
        return sum(len(self.kinds_of(key)) * len(other.kinds_of(key)) for key in self.keys_shared_with(other))
