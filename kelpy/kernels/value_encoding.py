"""The encoding of a user's kernel, whose `value` is called for each pair."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._core.support.runtime import checkpoint
from kelpy._errors import SampleError
from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding

SAMPLES_A_SIDE = 64  # of a tile, at Python's speed


class ValueEncoding(Encoding[Any]):
    codebook = None  # the samples stay as they are

    def __init__(self, value: Callable[[Any, Any], float], kernel_name: str, samples: list[Any]) -> None:
        self.value = value
        self.kernel_name = kernel_name
        self.samples = samples
        self.loads = np.full(len(samples), 1 / SAMPLES_A_SIDE)

    def prepare(self, columns: Indices) -> list[tuple[int, Any]]:
        return [(column, self.samples[column]) for column in columns.tolist()]

    def fill(self, rows: Indices, block: list[tuple[int, Any]], out: Matrix) -> None:
        for line, row in zip(out, rows.tolist(), strict=True):
            line[:] = [self._value(row, column, y) for column, y in block]

    def paired(self, rows: Indices, other: ValueEncoding, columns: Indices) -> Vector:
        pairs = zip(rows.tolist(), other.prepare(columns), strict=True)
        return np.array([self._value(row, column, y) for row, (column, y) in pairs], np.float64)

    def _value(self, row: int, column: int, y: Any) -> float:
        checkpoint()
        value = float(self.value(self.samples[row], y))
        if math.isnan(value):
            raise SampleError(row, f"{self.kernel_name}.value gave NaN against sample {column}")
        return value
