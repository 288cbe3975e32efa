"""σ between the nodes of two collections, from word vectors or from a user's function.

Nodes of one *kind* have the same σ with any other. Each kind has a *key*, and σ is 0 between different
keys. Within a key that is not *graded*, σ is 1.
"""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpy._core.matrix import tiles, word_space
from kelpy._core.support.interner import Interner
from kelpy._core.support.runtime import checkpoint
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidValueError
from kelpy._memory import require_memory
from kelpy._types import Matrix, Numbers, Vector
from kelpy.kernels.trees.similarity import OPERATORS, NodeSimilarity, Profile, is_marked_word, words_in
from kelpy.kernels.trees.walk import FlatTrees
from kelpy.structures.word_vectors import row_of

KEY, LEMMA, TAG, HEAD, MODIFIER = range(5)
MOST_KEPT_VALUES = 1 << 25  # in the vectors of all the nodes, for blocks to keep theirs


class VectorScores:
    """For kelpy's own similarities. A kind is twice its label's number, plus 1 if the node is a word."""

    def __init__(self, trees: FlatTrees, similarity: NodeSimilarity, reference: VectorScores | None) -> None:
        self.vectors, operator = similarity._space()
        self.operator = OPERATORS.index(operator)
        labels = trees.vocabulary
        self.marked: NDArray[np.bool_] = np.array([is_marked_word(label) for label in labels.added], bool)
        self.names: Vocabulary = Vocabulary(None if reference is None else reference.names)
        self.profiles: Numbers = np.full((5, 2 * len(labels)), -1, np.int32)  # a column for each kind
        if reference is not None:
            self.marked = np.concatenate([reference.marked, self.marked])
            self.profiles[:, : reference.profiles.shape[1]] = reference.profiles

        self.kinds: Numbers = 2 * trees.labels + _words_among(trees, self.marked[trees.labels])
        present = np.flatnonzero(np.bincount(self.kinds, minlength=1))
        for kind in present[self.profiles[KEY, present] < 0].tolist():
            label = labels.lookup(kind // 2)
            self.profiles[:, kind] = self._numbered(
                similarity._profile(label, bool(kind % 2)) or Profile(label)
            )
        self._unite_equal_labels()
        self.keys: Numbers = self.profiles[KEY]
        width = 0 if self.vectors is None else self.vectors.matrix.shape[1]
        self.is_small = np.count_nonzero(self.profiles[HEAD, self.kinds] >= 0) * width <= MOST_KEPT_VALUES
        self._warn_if_unknown(labels, present, 1 if reference is None else 20)

    def _numbered(self, profile: Profile) -> tuple[int, ...]:
        lemma, tag = (-1 if text is None else self.names.add(text) for text in (profile.lemma, profile.tag))
        return self.names.add(profile.group), lemma, tag, profile.head, profile.modifier

    def _unite_equal_labels(self) -> None:
        """A label such as "." may be a word in one place and not in another, and must still match itself."""
        plain, words = self.profiles[KEY, 0::2], self.profiles[KEY, 1::2]
        both = (plain >= 0) & (words >= 0) & (plain != words)
        plain[both] = words[both]
        self.graded = np.zeros(len(self.names), bool)
        self.graded[self.profiles[KEY, self.profiles[HEAD] >= 0]] = True
        self.graded[words[(plain == words) & (self.profiles[LEMMA, 1::2] >= 0)]] = True
        if self.vectors is not None:
            self.graded[self.profiles[KEY, self.profiles[LEMMA] >= 0]] = True

    def _warn_if_unknown(self, labels: Vocabulary, kinds: NDArray[np.intp], fewest: int) -> None:
        if self.vectors is None or np.count_nonzero(self.profiles[HEAD, kinds] >= 0) > 0.25 * len(kinds):
            return
        words = {
            word for kind in kinds.tolist() for word in words_in(labels.lookup(kind // 2), bool(kind % 2))
        }
        known = sum(row_of(self.vectors, word) >= 0 for word in words)
        # A sentence or two, as in a query, may well have no known word.
        if len(words) >= fewest and known < 0.05 * len(words):
            warnings.warn(
                f"only {known} of the data's {len(words):,} words have a vector, so almost nothing is "
                f"smoothed. Check the spelling and case: the data has {sorted(words)[len(words) // 2 :][:3]}"
                f", and the vectors {list(self.vectors.words[:3])}",
                stacklevel=2,
            )

    def _unit_vectors(self, kinds: Numbers) -> Matrix:
        matrix = np.empty((0, 1), np.float32) if self.vectors is None else self.vectors.matrix
        return word_space.compose(
            matrix, self.profiles[HEAD, kinds], self.profiles[MODIFIER, kinds], self.operator
        )

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        """σ between sorted, distinct kinds of one key. `kept` keeps the columns' vectors."""
        if (theirs := kept.get(first := int(columns[0]))) is None:
            theirs = self._unit_vectors(columns)
            kept[first] = theirs
        np.matmul(self._unit_vectors(rows), theirs.T, out=out)
        if (self.profiles[LEMMA, rows] >= 0).any():
            self._apply_rules(rows[:, None], columns, out)
            return
        for twins in (rows & ~1, rows | 1):  # the few equal labels, without a pass over the table
            at = columns.searchsorted(twins).clip(max=len(columns) - 1)
            found = np.flatnonzero(columns[at] == twins)
            out[found, at[found]] = 1

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        """σ between rows[k] and columns[k], which have one key."""
        kinds, places = np.unique(np.concatenate([rows, columns]), return_inverse=True)
        units, places = self._unit_vectors(kinds), places.astype(np.int64)
        sigmas = tiles.row_dots(units, places[: len(rows)], units, places[len(rows) :])
        self._apply_rules(rows, columns, sigmas)
        return sigmas

    def _apply_rules(self, rows: Numbers, columns: Numbers, cosines: Matrix) -> None:
        lemmas, tags = self.profiles[LEMMA], self.profiles[TAG]
        cosines[tags[rows] != tags[columns]] = 0
        cosines[(rows // 2 == columns // 2) | ((lemmas[rows] == lemmas[columns]) & (lemmas[rows] >= 0))] = 1


def _words_among(trees: FlatTrees, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The marked nodes; in a tree with none, the leaves."""
    before = np.concatenate([[0], np.cumsum(marked)])[trees.starts]
    return marked | (np.repeat(np.diff(before) == 0, np.diff(trees.starts)) & (trees.arities == 0))


class FunctionScores:
    """For a user's function. All the nodes have one key, and a kind is a label's number in the memo."""

    is_small = True

    def __init__(self, trees: FlatTrees, function: Callable[[str, str], float], reference: Any) -> None:
        self.memo: _Memo = _Memo(function) if reference is None else reference.memo
        used, places = np.unique(trees.labels, return_inverse=True)
        with self.memo.lock:
            numbers, _ = self.memo.labels.add_all([map(trees.vocabulary.lookup, used.tolist())])
            self.keys = np.zeros(len(self.memo.labels), np.int32)
        self.kinds, self.graded = numbers[places], np.ones(1, bool)

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: object) -> None:
        for line, row in zip(out, rows, strict=True):
            line[:] = self.memo(np.full_like(columns, row), columns)

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        return self.memo(rows, columns)


class _Memo:
    """Calls the function once for each distinct pair of different labels, on one thread at a time."""

    def __init__(self, function: Callable[[str, str], float]) -> None:
        self.function, self.lock, self.labels = function, threading.Lock(), Vocabulary()
        self.pairs, self.values = Interner(), np.empty(0)

    def __call__(self, rows: Numbers, columns: Numbers) -> Vector:
        ends = np.column_stack([np.minimum(rows, columns), np.maximum(rows, columns)])
        with self.lock:
            numbers = self.pairs.add_all(ends.ravel(), np.arange(0, ends.size + 1, 2, dtype=np.int64))
            if len(self.pairs) > len(self.values):
                require_memory(16 * len(self.pairs), "a similarity function's memo", "use LexicalSimilarity")
                self.values = np.concatenate([self.values, np.full(len(self.pairs), np.nan)])
            missing = np.flatnonzero(np.isnan(self.values[numbers]))
            new, first = np.unique(numbers[missing], return_index=True)
            self.values[new] = [self._call(a, b) for a, b in ends[missing[first]].tolist()]
            return self.values[numbers]

    def _call(self, a: int, b: int) -> float:
        if a == b:
            return 1.0
        checkpoint()
        labels = sorted([self.labels.added[a], self.labels.added[b]])
        value = self.function(*labels)
        try:
            if math.isfinite(value):
                return float(value)
        except TypeError:
            pass
        raise InvalidValueError(
            f"the similarity of {labels[0]!r} and {labels[1]!r} must be a finite number, not {value!r}"
        )
