"""The smoothed partial tree kernel's encoding: it gives the compiled walk a table of σ for each tile."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from kelpy import _simd
from kelpy._core.trees import partial_pair
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_pair import TreePair
from kelpy._errors import InvalidTypeError
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.threads import Once
from kelpy.engine.tiles import cut
from kelpy.kernels.features import items_of
from kelpy.kernels.trees.node_scores import FunctionScores, VectorScores
from kelpy.kernels.trees.similarity import ExactSimilarity, NodeSimilarity
from kelpy.kernels.trees.walk import ColumnTrees, FlatTrees, PartialRule, TreeEncoding

MOST_SIMILARITIES = 1 << 23  # in one table


class SmoothedTrees(TreeEncoding):
    most_trees, most_nodes = 2048, 48_000  # large tiles share more of the table
    index_load = 1

    def __init__(
        self,
        trees: FlatTrees,
        reference: SmoothedTrees | None,
        rule: PartialRule,
        similarity: Any,
        threshold: float,
    ) -> None:
        similarity = ExactSimilarity() if similarity is None else similarity
        if not (
            isinstance(similarity, NodeSimilarity)
            or (callable(similarity) and not isinstance(similarity, type))
        ):
            raise InvalidTypeError(
                "similarity must be a function of two labels, or an object such as "
                f"LexicalSimilarity(vectors), not {similarity!r}"
            )
        scorer: Any = VectorScores if isinstance(similarity, NodeSimilarity) else FunctionScores
        self.scores: VectorScores | FunctionScores = scorer(
            trees, similarity, getattr(reference, "scores", None)
        )
        self.rule, self.threshold = rule, threshold
        self.rekeyed: Once[Forest] | None = None
        if reference is not None:
            # Rarely, a label is a word in these rows but never in the columns, which moves its key.
            theirs = reference.scores.keys
            if ((theirs >= 0) & (theirs != self.scores.keys[: len(theirs)])).any():
                keys = self.scores.keys
                self.rekeyed = Once(lambda: reference._forest(keys))
        self.trees = trees
        super().__init__(trees, self._forest(self.scores.keys))

    def _forest(self, keys: Numbers) -> Forest:
        return self.trees.forest(keys[self.scores.kinds], self.scores.kinds)

    def columns_of(self, other: Self) -> Forest:
        return other.forest if other is self or self.rekeyed is None else self.rekeyed()

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        if block.encoding is not self and self.rekeyed is not None:
            block = self._block(block.encoding, block.columns)
        graded = self.scores.graded[self.scores.keys[kinds := block.block.node_kinds()]]
        known = block.notes.get("by key")
        if known is None or not np.array_equal(known.places >= 0, graded):  # new rows may grade more keys
            known = block.notes["by key"] = _ByKey(kinds, self.scores)
        return self._try_fill(rows, block, known, out)

    def _try_fill(self, rows: Indices, block: ColumnTrees, theirs: _ByKey, out: Matrix) -> bool:
        ours = _ByKey(self.scores.kinds[items_of(self.trees.starts, rows)], self.scores)
        kept = theirs.vectors if block.encoding.scores.is_small else {}
        shared = [(part, theirs.parts[key]) for key, part in ours.parts.items() if key in theirs.parts]
        size = sum((a.stop - a.start) * (b.stop - b.start) for a, b in shared)
        if size > MOST_SIMILARITIES and len(rows) > 1:
            halves = slice(0, len(rows) // 2), slice(len(rows) // 2, None)
            return all(self._try_fill(rows[half], block, theirs, out[half]) for half in halves)
        if size > MOST_SIMILARITIES and len(block.columns) > 1:
            return False

        require_memory(8 * size, "the similarities between two trees' words", "split such large trees")
        table, at = np.empty(size), 0
        offsets = np.full(len(ours.kinds) + 1, -1, np.int64)
        for a, b in shared:
            height, width = a.stop - a.start, b.stop - b.start
            self.scores.table(
                ours.kinds[a], theirs.kinds[b], table[at : at + height * width].reshape(height, width), kept
            )
            offsets[a] = np.arange(at, at + height * width, width)
            at += height * width
        smoothing = _simd.partial_tree.Smoothing(table, offsets[ours.places], theirs.ranks, self.threshold)
        return _simd.partial_tree.fill(self.forest, rows, block.block, out, self.rule, smoothing)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        """In batches, since every match of a batch gets a σ."""
        paired = super().paired
        batches = cut(self.sizes[rows] * other.sizes[columns] / (1 << 20))
        return np.concatenate(
            [np.empty(0), *(paired(rows[batch], other, columns[batch]) for batch in batches)]
        )

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        nodes = pairs.matches()
        ours, theirs = self.scores.kinds[nodes[0]], other.scores.kinds[nodes[1]]
        needed = np.flatnonzero((ours != theirs) & self.scores.graded[self.scores.keys[ours]])
        sigmas = np.ones(len(ours))
        sigmas[needed] = self.scores.paired(ours[needed], theirs[needed])
        sigmas[sigmas < self.threshold] = 0
        return partial_pair.paired(pairs, self.rule, sigmas)


class _ByKey:
    """The distinct kinds of some nodes, those of graded keys only, sorted by key and then by kind."""

    def __init__(self, node_kinds: Numbers, scores: VectorScores | FunctionScores) -> None:
        keys = scores.keys[node_kinds]
        graded = np.flatnonzero(scores.graded[keys])
        codes, places = np.unique(
            keys[graded].astype(np.int64) << 32 | node_kinds[graded], return_inverse=True
        )
        self.kinds: Numbers = (codes & 0xFFFFFFFF).astype(np.int32)
        self.places = np.full(len(node_kinds), -1)  # of each node's kind among those
        self.places[graded] = places
        distinct, starts = np.unique(codes >> 32, return_index=True)
        self.bounds = [*starts.tolist(), len(codes)]
        self.parts = dict(zip(distinct.tolist(), map(slice, self.bounds, self.bounds[1:]), strict=True))
        ranks = np.arange(len(self.kinds)) - np.repeat(self.bounds[:-1], np.diff(self.bounds))
        self.ranks: Numbers = np.append(ranks, 0).astype(np.int32)[self.places]  # within its key's part
        self.vectors: dict[int, Matrix] = {}  # of each part, by its first kind
