"""The smoothed partial tree kernel's encoding: it gives the compiled walk a table of σ for each tile."""

from __future__ import annotations

import copy
import functools
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kelpy import _simd
from kelpy._core.trees import partial_pair
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.smoothed.smoothing import Smoothing
from kelpy._core.trees.tree_pair import TreePair
from kelpy._core.trees.wide.wide_walk import PartialWalk
from kelpy._memory import available_memory
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.encoding import Sides, span
from kelpy.engine.threads import Once, UnlockedProperty
from kelpy.engine.tiles import cut
from kelpy.kernels.trees.partial_rule import PartialRule
from kelpy.kernels.trees.smoothed.tables import UNGRADED, ByKey, Scores, Table, tile_table, whole_table
from kelpy.kernels.trees.walk import ColumnTrees, TreeEncoding, halves
from kelpy.structures.flat.ranges import items_of, lengths_of, starts_of
from kelpy.structures.flat.trees import FlatTrees

MOST_SIMILARITIES = 1 << 23  # in one table
MOST_PAIRED_NODES = 1 << 20  # pairs of nodes in one batch of single pairs
MOST_SHARED = 3 << 23  # in a table for all the tiles: 200 MB
LEAST_SHARED_LOAD = 0.25  # of the rows. Fewer would not repay preparing an index's blocks again


class SmoothedCodebook(NamedTuple):
    trees: FlatTrees
    scores: Scores

    def forest(self, keys: Numbers) -> Forest:
        """`keys` has each kind's."""
        return self.trees.forest(keys[self.scores.kinds], self.scores.kinds)


class _Shared(NamedTuple):
    """One table of σ for all the tiles of a call."""

    table: Once[Table]  # its offsets go by kind
    ranks: Numbers  # of each of the columns' kinds, within a row of that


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
        self.shared: _Shared | None = None
        # Rarely, a label is a word in these rows but never in the columns, which moves its key.
        self.rekeyed_columns: Once[Forest] | None = None
        if known is not None and _moves_a_key(known.scores.keys, scores.keys):
            self.rekeyed_columns = Once(lambda: known.forest(scores.keys))

    def forest_of(self, other: Self) -> Forest:
        return other.forest if other is self or self.rekeyed_columns is None else self.rekeyed_columns()

    def shortcut(self, columns: Self) -> Sides | None:
        """Tiles have many words in common, so one table for them all takes far fewer σ than one for each."""
        if self.loads.sum() < LEAST_SHARED_LOAD or self.rekeyed_columns is not None:
            return None
        ours = ByKey.of_all_kinds(self.scores.kinds, self.scores)
        theirs = ours if columns is self else ByKey.of_all_kinds(columns.scores.kinds, self.scores)
        size = ours.table_size(theirs)
        if size > MOST_SHARED or 8 * size > available_memory() / 2:
            return None
        make = functools.partial(whole_table, self.scores, ours, theirs, columns.scores.is_small)
        twin = copy.copy(self)
        twin.shared = _Shared(Once(make, threaded=True), theirs.ranks)
        return Sides(twin, twin if columns is self else columns)

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        if self.shared is not None:
            table = self.shared.table()
            offsets = table.offsets[self._kinds_in(rows)]
            ranks = self.shared.ranks[block.block.node_kinds()]
            smoothing = Smoothing(table.sigmas, offsets, ranks, self.threshold)
            return _simd.partial_tree.fill(self.forest, rows, block.block, out, self.rule, smoothing)
        if block.encoding is not self and self.rekeyed_columns is not None:
            block = self.block_of(block.encoding, block.columns)
        kinds = block.block.node_kinds()
        is_graded = self.scores.graded[self.scores.keys[kinds]]
        theirs = block.notes.get("by key")
        if theirs is None or not np.array_equal(theirs.places != UNGRADED, is_graded):  # rows may grade more
            theirs = block.notes["by key"] = ByKey(kinds, self.scores)
        return self._try_fill(rows, block, theirs, out)

    def _try_fill(self, rows: Indices, block: ColumnTrees, theirs: ByKey, out: Matrix) -> bool:
        ours = ByKey(self._kinds_in(rows), self.scores)
        is_too_large = ours.table_size(theirs) > MOST_SIMILARITIES
        if is_too_large and len(rows) > 1:
            return all(self._try_fill(rows[half], block, theirs, out[half]) for half in halves(len(rows)))
        if is_too_large and len(block.columns) > 1:
            return False
        smoothing = self._smoothing(ours, theirs, block)
        return _simd.partial_tree.fill(self.forest, rows, block.block, out, self.rule, smoothing)

    def wide_walk(self, row: int, block: ColumnTrees) -> PartialWalk:
        theirs = ByKey(block.block.node_kinds(), self.scores)
        ours = ByKey(self._kinds_in(span(row, row + 1)), self.scores)
        smoothing = self._smoothing(ours, theirs, block)
        return PartialWalk(self.forest, row, block.block, self.rule, smoothing)

    def _kinds_in(self, rows: Indices) -> Numbers:
        return self.scores.kinds[items_of(self.trees.starts, rows)]

    def _smoothing(self, ours: ByKey, theirs: ByKey, block: ColumnTrees) -> Smoothing:
        kept = theirs.vectors if block.encoding.scores.is_small else {}
        table = tile_table(self.scores, ours, theirs, kept)
        return Smoothing(table.sigmas, table.offsets, theirs.ranks, self.threshold)

    @UnlockedProperty
    def n_graded(self) -> Indices:
        """Each tree's nodes whose matches need a σ."""
        is_graded = self.scores.graded[self.scores.keys[self.scores.kinds]]
        return lengths_of(starts_of(is_graded)[self.trees.starts])

    def may_be_large(self, other: Self) -> bool:
        n_pairs_of_nodes = len(self.trees.labels) * len(other.trees.labels)
        return n_pairs_of_nodes > self.scores.most_paired or super().may_be_large(other)

    def are_large(self, rows: Indices, other: Self, columns: Indices) -> NDArray[np.bool_]:
        has_many_sigmas = self.n_graded[rows] * other.n_graded[columns] > self.scores.most_paired
        return has_many_sigmas | super().are_large(rows, other, columns)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        """In batches, since every match of a batch gets a σ."""
        values = np.empty(len(rows))
        for batch in cut(self.sizes[rows] * other.sizes[columns] / MOST_PAIRED_NODES):
            values[batch] = super().paired(rows[batch], other, columns[batch])
        return values

    def needs_sigma(self, ours: Numbers, theirs: Numbers) -> NDArray[np.bool_]:
        """Which of these matching kinds may have a σ other than 1."""
        return (ours != theirs) & self.scores.graded[self.scores.keys[ours]]

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        row_nodes, column_nodes = pairs.matches()
        ours = self.scores.kinds[row_nodes]
        theirs = other.scores.kinds[column_nodes]
        needed = np.flatnonzero(self.needs_sigma(ours, theirs))
        sigmas = np.ones(len(ours))
        sigmas[needed] = self.scores.paired(ours[needed], theirs[needed])
        sigmas[sigmas < self.threshold] = 0
        return partial_pair.paired(pairs, self.rule, sigmas)


def _moves_a_key(before: Numbers, after: Numbers) -> bool:
    return bool(((before >= 0) & (before != after[: len(before)])).any())
