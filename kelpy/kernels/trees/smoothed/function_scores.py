"""σ from a user's function of two labels."""

from __future__ import annotations

import math
import os
from collections.abc import Callable

import numpy as np

from kelpy import _checks
from kelpy._core.support.interner import Interner
from kelpy._core.support.runtime import checkpoint
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._memory import require_memory
from kelpy._types import Matrix, Numbers, Vector
from kelpy.engine.threads import ProcessLock
from kelpy.structures.flat.trees import FlatTrees

MOST_REMEMBERED = 1 << 21  # labels and pairs that one query may leave to the next: about 100 MB


class FunctionScores:
    """All the nodes have one key, and a kind is a label's number in the memo."""

    is_small = True
    most_paired = math.inf

    def __init__(self, kinds: Numbers, memo: _Memo) -> None:
        self.kinds = kinds
        self.memo = memo
        self.keys = np.zeros(len(memo.labels), np.int32)
        self.graded = np.ones(1, bool)

    @classmethod
    def of(cls, trees: FlatTrees, function: Callable[[str, str], float]) -> FunctionScores:
        return cls(trees.labels, _Memo(function, trees.vocabulary, ProcessLock()))

    def extended(self, trees: FlatTrees) -> FunctionScores:
        """A full memo is replaced, not emptied, since queries on other threads may still use its numbers."""
        memo = self.memo
        if len(memo) > MOST_REMEMBERED:
            memo = self.memo = _Memo(memo.function, memo.column_labels, memo.lock)
        used, places = np.unique(trees.labels, return_inverse=True)
        with memo.lock.here():
            numbers, _ = memo.labels.add_all([map(trees.vocabulary.lookup, used.tolist())])
        return FunctionScores(numbers[places], memo)

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        for line, row in zip(out, rows, strict=True):
            line[:] = self.memo(np.full_like(columns, row), columns)

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        return self.memo(rows, columns)


class _Memo:
    """Calls the function once for each distinct pair of different labels, on one thread at a time."""

    def __init__(
        self, function: Callable[[str, str], float], column_labels: Vocabulary, lock: ProcessLock
    ) -> None:
        self.function = function
        self.column_labels = column_labels
        self.lock = lock
        self.labels = Vocabulary(column_labels)
        self._forget_pairs()

    def _forget_pairs(self) -> None:
        self.pairs = Interner()
        self.values = np.empty(0)  # of each pair, or NaN
        self.process = os.getpid()

    def __len__(self) -> int:
        return len(self.labels.added) + len(self.pairs)

    def __call__(self, rows: Numbers, columns: Numbers) -> Vector:
        ends = np.column_stack([np.minimum(rows, columns), np.maximum(rows, columns)])
        with self.lock.here():
            if self.process != os.getpid():  # the fork may have caught another thread adding pairs
                self._forget_pairs()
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
        first, second = sorted([self.labels.lookup(a), self.labels.lookup(b)])
        return _checks.similarity_of(first, second, self.function(first, second))
