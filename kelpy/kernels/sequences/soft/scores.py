"""Tables of the similarity between two lists of distinct tokens."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from kelpy import _checks
from kelpy._core.support.runtime import checkpoint
from kelpy._errors import InvalidTypeError
from kelpy._parameters import Domain, SpecForm
from kelpy._types import Matrix
from kelpy.engine.threads import ProcessLock
from kelpy.kernels.sequences.soft.substitution import SubstitutionSimilarity, as_function
from kelpy.structures.word_vectors import NO_ROW, WordVectors, row_of

MOST_REMEMBERED = 1 << 19  # answers of a function: about 100 MB


class TokenSimilarity(Domain):
    spec_form = SpecForm.SIMILARITY

    def checked(self, name: str, value: object) -> object:
        if isinstance(value, SubstitutionSimilarity):
            return value._checked()
        if isinstance(value, WordVectors) or (callable(value) and not isinstance(value, type)):
            return value
        raise InvalidTypeError(
            f"{name} must be a function of two tokens, WordVectors or substitution_similarity(matrix), "
            f"not this {type(value).__name__}"
        )


class Scores(Protocol):
    takes_tuples: bool
    cheap_entries: int  # so many cost about as much as one more call of the core

    def table(self, ours: list[Any], theirs: list[Any]) -> Matrix:
        """None agrees with nothing."""


def scores_of(similarity: Callable[[Any, Any], float] | WordVectors) -> Scores:
    if isinstance(similarity, WordVectors):
        return _Cosines(similarity)
    if isinstance(similarity, SubstitutionSimilarity):
        return _Answers(as_function(similarity), takes_tuples=False)
    return _Answers(similarity, takes_tuples=True)


class _Cosines:
    takes_tuples = False
    cheap_entries = 1 << 15

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors

    def table(self, ours: list[Any], theirs: list[Any]) -> Matrix:
        table = self._directions(ours) @ self._directions(theirs).T
        np.maximum(table, 0, out=table)
        columns = {token: column for column, token in enumerate(theirs) if token is not None}
        for row, token in enumerate(ours):
            if token in columns:
                table[row, columns[token]] = 1
        return table

    def _directions(self, tokens: list[Any]) -> Matrix:
        """Unit vectors, or zeros for a token without one."""
        rows = np.array([NO_ROW if token is None else row_of(self._vectors, token) for token in tokens], int)
        vectors = np.zeros((len(tokens), self._vectors.matrix.shape[1]))
        vectors[rows != NO_ROW] = self._vectors.matrix[rows[rows != NO_ROW]]
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.divide(vectors, norms, out=vectors, where=norms > 0)


class _Answers:
    """Calls the function on one thread at a time, and remembers its latest answers."""

    cheap_entries = 1 << 10

    def __init__(self, function: Callable[[Any, Any], float], takes_tuples: bool) -> None:
        self.takes_tuples = takes_tuples
        self._answer = functools.lru_cache(MOST_REMEMBERED)(functools.partial(_checked_answer, function))
        self._lock = ProcessLock()

    def table(self, ours: list[Any], theirs: list[Any]) -> Matrix:
        table = np.empty((len(ours), len(theirs)))
        with self._lock.here():
            for row, token in zip(table, ours, strict=True):
                checkpoint()
                row[:] = list(map(functools.partial(self._answer, token), theirs))
        return table


def _checked_answer(function: Callable[[Any, Any], float], a: Any, b: Any) -> float:
    if a is None or b is None:
        return 0.0
    return _checks.similarity_of(a, b, function(a, b))
