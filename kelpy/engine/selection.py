"""Some of an encoding's samples, as an encoding."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy._types import Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import fill_array


class Selection(Encoding[None]):
    codebook = None

    def __init__(self, whole: Encoding[Any], positions: Indices) -> None:
        self.whole = whole
        self.positions = positions
        self.loads = whole.loads[positions]
        self.temporaries = whole.temporaries

    def prepare(self, columns: Indices) -> Any:
        return self.whole.prepare(self.positions[columns])

    def fill(self, rows: Indices, block: Any, out: Matrix) -> None:
        self.whole.fill(self.positions[rows], block, out)

    def paired(self, rows: Indices, other: Selection, columns: Indices) -> Vector:
        return self.whole.paired(self.positions[rows], other.whole, other.positions[columns])

    def wide(self, rows: Indices, other: Selection, columns: Indices) -> Wide:
        return self.whole.wide(self.positions[rows], other.whole, other.positions[columns])


def matrix_of(rows: Encoding[Any], columns: Encoding[Any]) -> Matrix:
    return fill_array(rows, columns, np.empty((len(rows), len(columns))))
