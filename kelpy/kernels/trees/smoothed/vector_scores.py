"""σ from one of kelpy's own similarities, through word vectors.

A label has two kinds: twice its number for a plain node, and the next number for a word.
"""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import NDArray

from kelpy._core.matrix import tiles, word_space
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Matrix, Numbers, Vector
from kelpy.kernels.trees.smoothed.prefixes import warn_of_prefix
from kelpy.kernels.trees.smoothed.similarity import OPERATORS, NodeProfile, NodeSimilarity
from kelpy.kernels.trees.smoothed.words import words_in
from kelpy.structures.flat.node_vectors import is_marked_word
from kelpy.structures.flat.ranges import lengths_of, starts_of
from kelpy.structures.flat.trees import FlatTrees
from kelpy.structures.word_vectors import row_of

# The rows of the table of profiles, which has a column for each kind, and -1 for none.
FIELDS = KEY, LEMMA, TAG, HEAD, MODIFIER = range(5)
PLAIN_KINDS = slice(0, None, 2)
WORD_KINDS = slice(1, None, 2)
MOST_KEPT_VALUES = 1 << 25  # in the vectors of all the nodes, for blocks to keep theirs

# Warn if under this share of the words have a vector. A query of a sentence or two may well have none.
FEW_KNOWN = 0.05
FEWEST_QUERY_WORDS = 20
PLAINLY_ENOUGH = 0.25  # of the kinds with a vector, which spares a look at the words


class VectorScores:
    most_paired: float = 3000

    def __init__(
        self, trees: FlatTrees, similarity: NodeSimilarity, known: VectorScores | None = None
    ) -> None:
        self.similarity = similarity
        self.vectors, operator = similarity._space()
        self.operator = OPERATORS.index(operator)
        labels = trees.vocabulary
        self.is_marked: NDArray[np.bool_] = np.array([is_marked_word(label) for label in labels.added], bool)
        self.names: Vocabulary = Vocabulary(None if known is None else known.names)  # groups, lemmas and tags
        self.profiles: Numbers = np.full((len(FIELDS), 2 * len(labels)), -1, np.int32)
        if known is not None:
            self.is_marked = np.concatenate([known.is_marked, self.is_marked])
            self.profiles[:, : known.profiles.shape[1]] = known.profiles

        self.kinds: Numbers = 2 * trees.labels
        self.kinds[_words_among(trees, self.is_marked[trees.labels])] += 1
        present = np.flatnonzero(np.bincount(self.kinds, minlength=1))
        self._add_profiles(present[self.profiles[KEY, present] < 0], labels)
        self._unite_equal_labels()
        self.keys: Numbers = self.profiles[KEY]
        self.graded = self._graded_keys()
        width = 0 if self.vectors is None else self.vectors.matrix.shape[1]
        self.is_small = bool(
            np.count_nonzero(self.profiles[HEAD, self.kinds] >= 0) * width <= MOST_KEPT_VALUES
        )
        self._warn_if_unknown(labels, present, 1 if known is None else FEWEST_QUERY_WORDS)
        self._warn_if_prefixed(labels)

    def extended(self, trees: FlatTrees) -> VectorScores:
        return VectorScores(trees, self.similarity, self)

    def _add_profiles(self, kinds: NDArray[np.intp], labels: Vocabulary) -> None:
        number = self.names.add
        fields: list[int] = []
        for kind in kinds.tolist():
            label, is_word = _meaning(kind, labels)
            group, lemma, tag, head, modifier = self.similarity._profile(label, is_word) or NodeProfile(label)
            lemma_number = -1 if lemma is None else number(lemma)
            tag_number = -1 if tag is None else number(tag)
            fields += number(group), lemma_number, tag_number, head, modifier
        self.profiles[:, kinds] = np.array(fields, np.int32).reshape(-1, len(FIELDS)).T

    def _unite_equal_labels(self) -> None:
        """A label such as "." may be a word in one place and not in another, and must still match itself."""
        plain = self.profiles[KEY, PLAIN_KINDS]
        words = self.profiles[KEY, WORD_KINDS]
        is_both = (plain >= 0) & (words >= 0)
        plain[is_both] = words[is_both]

    def _graded_keys(self) -> NDArray[np.bool_]:
        has_lemma = self.profiles[LEMMA] >= 0
        graded = np.zeros(len(self.names), bool)
        graded[self.keys[self.profiles[HEAD] >= 0]] = True
        if self.vectors is not None:
            graded[self.keys[has_lemma]] = True
        # A plain node that joined a lemma's key is still unlike the other words there.
        is_united = self.keys[PLAIN_KINDS] == self.keys[WORD_KINDS]
        graded[self.keys[WORD_KINDS][is_united & has_lemma[WORD_KINDS]]] = True
        return graded

    def _warn_if_unknown(self, labels: Vocabulary, kinds: NDArray[np.intp], fewest: int) -> None:
        n_with_vectors = np.count_nonzero(self.profiles[HEAD, kinds] >= 0)
        if self.vectors is None or n_with_vectors > PLAINLY_ENOUGH * len(kinds):
            return
        words = sorted({word for kind in kinds.tolist() for word in words_in(*_meaning(kind, labels))})
        n_known = sum(row_of(self.vectors, word) >= 0 for word in words)
        if len(words) >= fewest and n_known < FEW_KNOWN * len(words):
            typical = words[len(words) // 2 :][:3]  # the first ones would be punctuation
            warnings.warn(
                f"only {n_known} of the data's {len(words):,} words have a vector, so almost nothing is "
                f"smoothed. Check the spelling and case: the data has {typical}, "
                f"and the vectors {list(self.vectors.words[:3])}",
                stacklevel=2,
            )

    def _warn_if_prefixed(self, labels: Vocabulary) -> None:
        if self.vectors is None:
            return
        is_known = self.profiles[HEAD, self.kinds] >= 0
        counts = np.bincount(self.kinds[~is_known])
        unknown = []
        for kind in np.flatnonzero(counts).tolist():
            label, is_word = _meaning(kind, labels)
            if is_word or label.rfind("COMP##") > 0:
                unknown.append((label, int(counts[kind])))
        warn_of_prefix(self.similarity, unknown, int(is_known.sum()))

    def _unit_vectors(self, kinds: Numbers) -> Matrix:
        matrix = np.empty((0, 1), np.float32) if self.vectors is None else self.vectors.matrix
        heads = self.profiles[HEAD, kinds]
        return word_space.compose(matrix, heads, self.profiles[MODIFIER, kinds], self.operator)

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        first = int(columns[0])
        if first not in kept:
            kept[first] = self._unit_vectors(columns)
        np.matmul(self._unit_vectors(rows), kept[first].T, out=out)
        if (self.profiles[LEMMA, rows] >= 0).any():
            self._apply_rules(rows[:, None], columns, out)
            return
        plain = rows // 2 * 2
        for twins in plain, plain + 1:  # the few equal labels, without a pass over the table
            at = columns.searchsorted(twins).clip(max=len(columns) - 1)
            found = np.flatnonzero(columns[at] == twins)
            out[found, at[found]] = 1

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        is_used = np.zeros(len(self.keys), bool)
        is_used[rows] = True
        is_used[columns] = True
        kinds = np.flatnonzero(is_used)
        places = np.empty(len(is_used), np.int64)
        places[kinds] = np.arange(len(kinds))
        units = self._unit_vectors(kinds.astype(np.int32))
        sigmas = tiles.row_dots(units, places[rows], units, places[columns])
        self._apply_rules(rows, columns, sigmas)
        return sigmas

    def _apply_rules(self, rows: Numbers, columns: Numbers, cosines: Matrix) -> None:
        lemmas = self.profiles[LEMMA]
        tags = self.profiles[TAG]
        same_label = rows // 2 == columns // 2
        same_lemma = (lemmas[rows] == lemmas[columns]) & (lemmas[rows] >= 0)
        cosines[tags[rows] != tags[columns]] = 0
        cosines[same_label | same_lemma] = 1


def _meaning(kind: int, labels: Vocabulary) -> tuple[str, bool]:
    """A kind's label, and whether it is a word."""
    number, is_word = divmod(kind, 2)
    return labels.lookup(number), bool(is_word)


def _words_among(trees: FlatTrees, is_marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The marked nodes; in a tree with none, the leaves."""
    n_marked = lengths_of(starts_of(is_marked)[trees.starts])
    in_unmarked_tree = np.repeat(n_marked == 0, trees.sizes)
    return is_marked | (in_unmarked_tree & (trees.arities == 0))
