"""σ from a user's function of two labels."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Callable

import numpy as np

from kelpy._core.support.interner import Interner
from kelpy._core.support.runtime import checkpoint
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidValueError
from kelpy._memory import require_memory
from kelpy._types import Matrix, Numbers, Vector
from kelpy.structures.flat.trees import FlatTrees


class FunctionScores:
    """All the nodes have one key, and a kind is a label's number in the memo."""

    is_small = True

    def __init__(self, trees: FlatTrees, memo: _Memo) -> None:
        self.memo = memo
        used, places = np.unique(trees.labels, return_inverse=True)
        with memo.lock:
            numbers, _ = memo.labels.add_all([map(trees.vocabulary.lookup, used.tolist())])
            self.keys = np.zeros(len(memo.labels), np.int32)
        self.kinds = numbers[places]
        self.graded = np.ones(1, bool)

    @classmethod
    def of(cls, trees: FlatTrees, function: Callable[[str, str], float]) -> FunctionScores:
        return cls(trees, _Memo(function))

    def extended(self, trees: FlatTrees) -> FunctionScores:
        return FunctionScores(trees, self.memo)

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        for line, row in zip(out, rows, strict=True):
            line[:] = self.memo(np.full_like(columns, row), columns)

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        return self.memo(rows, columns)


class _Memo:
    """Calls the function once for each distinct pair of different labels, on one thread at a time."""

    def __init__(self, function: Callable[[str, str], float]) -> None:
        self.function = function
        self.lock = threading.Lock()
        self.labels = Vocabulary()
        self.pairs = Interner()
        self.values = np.empty(0)  # of each pair, or NaN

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
        first, second = sorted([self.labels.lookup(a), self.labels.lookup(b)])
        value = self.function(first, second)
        with contextlib.suppress(TypeError):  # for what is no number at all
            if math.isfinite(value):
                return float(value)
        raise InvalidValueError(
            f"the similarity of {first!r} and {second!r} must be a finite number, not {value!r}"
        )
