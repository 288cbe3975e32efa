"""σ from the vectors that trees carry, and the encoding that suits it.

A plain node's kind and key are twice its label's number. Each occurrence of a word is a kind of its own,
with the next odd number, and the words' keys are odd too: one for each part of speech.
"""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import NDArray

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees.smoothed.occurrences import Occurrences
from kelpy._errors import SampleError
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.kernels.trees.partial_rule import PartialRule
from kelpy.kernels.trees.smoothed.encoding import SmoothedCodebook, SmoothedTrees
from kelpy.kernels.trees.smoothed.tables import Scores
from kelpy.structures.flat.node_vectors import NO_ROW
from kelpy.structures.flat.ranges import lengths_of, starts_of
from kelpy.structures.flat.trees import FlatTrees
from kelpy.structures.words.spelling import lemma_and_tag

ODD = slice(1, None, 2)
PATCH_VALUES = 1 << 20  # in the columns' float64 vectors that one product takes: 8 MB
HIGHEST_THRESHOLD = 1 - 1e-12  # which the cosine of equal vectors reaches, however it is rounded
NO_VECTORS = (
    "its tree has no vectors, which ContextualSimilarity needs: "
    "use tree.with_vectors(matrix) or kelpy.with_vectors(parses, matrices)"
)


class ContextualScores:
    """The occurrences are numbered on from those of `known`, the columns."""

    is_small = False
    most_paired: float = 3000

    def __init__(self, trees: FlatTrees, same_pos: bool, known: ContextualScores | None = None) -> None:
        matrices, rows = _carried(trees)
        is_word = rows != NO_ROW
        starts = starts_of(is_word)[trees.starts]
        width = _common_width(matrices, lengths_of(starts), 0 if known is None else known.own.width)
        self.own: Occurrences = Occurrences(matrices, starts, rows[is_word], width)
        self.same_pos = same_pos
        self.known = known
        self.first: int = 0 if known is None else known.own.size
        self.tags: Vocabulary = Vocabulary(None if known is None else known.tags)

        occurrences = slice(self.first, self.first + self.own.size)
        self.kinds: Numbers = 2 * trees.labels
        self.kinds[is_word] = 2 * np.arange(occurrences.start, occurrences.stop) + 1
        self.keys: Numbers = np.arange(2 * max(len(trees.vocabulary), occurrences.stop), dtype=np.int32)
        self.keys[ODD] = -1
        if known is not None:
            self.keys[ODD][: self.first] = known.keys[ODD][: self.first]
        tags = self._tags_of(trees.labels[is_word], trees.vocabulary) if same_pos else 0
        self.keys[ODD][occurrences] = 2 * tags + 1
        self.graded: NDArray[np.bool_] = np.zeros(len(self.keys), bool)
        self.graded[ODD] = True

    def extended(self, trees: FlatTrees) -> ContextualScores:
        return ContextualScores(trees, self.same_pos, self)

    def _tags_of(self, labels: Numbers, vocabulary: Vocabulary) -> Numbers:
        distinct, places = np.unique(labels, return_inverse=True)
        words = map(vocabulary.lookup, distinct.tolist())
        numbers, _ = self.tags.add_all([[tag or "" for _, tag in map(lemma_and_tag, words)]])
        return numbers[places]

    def _located(self, kinds: Numbers) -> tuple[Occurrences, Indices]:
        """Where some words' vectors are. They are all of one side."""
        words = (kinds // 2).astype(np.int64)
        if self.known is not None and len(words) and words[0] < self.first:
            return self.known.own, words
        return self.own, words - self.first

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        ours, our_words = self._located(rows)
        theirs, their_words = self._located(columns)
        units = ours.units(our_words)
        if np.array_equal(rows, columns):
            np.matmul(units, units.T, out=out)  # NumPy computes only a triangle
            return
        step = max(1, PATCH_VALUES // ours.width)
        for start in range(0, len(columns), step):
            patch = slice(start, start + step)
            np.matmul(units, theirs.units(their_words[patch]).T, out=out[:, patch])

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        ours, our_words = self._located(rows)
        return ours.paired(our_words, *self._located(columns))


class ContextualTrees(SmoothedTrees):
    # Each tile converts its own vectors, and BLAS packs them again, which only large tiles repay.
    most_trees = 4096
    most_nodes = 96_000

    def __init__(
        self,
        trees: FlatTrees,
        scores: Scores,
        known: SmoothedCodebook | None,
        rule: PartialRule,
        threshold: float,
    ) -> None:
        super().__init__(trees, scores, known, rule, min(threshold, HIGHEST_THRESHOLD))

    def shortcut(self, columns: Self) -> None:
        """Each σ serves one tile, so a table for them all would save nothing."""

    def needs_sigma(self, ours: Numbers, theirs: Numbers) -> NDArray[np.bool_]:
        """Even a word with itself, since its vector may be zero."""
        return ours % 2 == 1


def _carried(trees: FlatTrees) -> tuple[list[NDArray[np.float32]], Numbers]:
    """Each tree's matrix, and each node's row."""
    matrices = []
    rows = [np.empty(0, np.int32)]
    for position, vectors in enumerate(trees.vectors):
        if vectors is not None:
            matrices.append(vectors.matrix)
            rows.append(vectors.rows)
        elif trees.starts[position] == trees.starts[position + 1]:  # a failed parse
            matrices.append(np.empty((0, 0), np.float32))
        else:
            raise SampleError(position, NO_VECTORS)
    return matrices, np.concatenate(rows)


def _common_width(matrices: list[NDArray[np.float32]], n_words: Indices, known: int) -> int:
    """`known` is that of the columns. A width of 0 means that there are no words."""
    width = known
    whose = "the samples that it is compared with have"
    for position in np.flatnonzero(n_words).tolist():
        _, own = matrices[position].shape
        if width == 0:
            width = own
            whose = "those before it have"
        elif own != width:
            raise SampleError(position, f"its vectors have {own} dimensions, but {whose} {width}")
    return width
