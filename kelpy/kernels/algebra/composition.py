"""The encoding of a function of one kernel's values, and perhaps of K(x, x) and K(y, y)."""

from __future__ import annotations

import copy
from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding, Sides
from kelpy.engine.gram import paired_values


class _Block(NamedTuple):
    base: Any
    norms: Vector


class Composition(Encoding[Any]):
    """It has its base's codebook. A sample's *norm* is its base value with itself."""

    needs_norms = True

    def __init__(self, base: Encoding[Any]) -> None:
        self.base = base
        self.norms = paired_values(base, base) if self.needs_norms else np.zeros(len(base))
        self.codebook = base.codebook
        self.loads = base.loads
        self.temporaries = max(1, base.temporaries)
        self.index_load = base.index_load
        self.most_tile_load = base.most_tile_load

    @abstractmethod
    def transform(self, values: Matrix, row_norms: Vector, column_norms: Vector) -> None:
        """Change base values in place. They are a tile, or paired values with two norms each."""

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self.base.prepare(columns), self.norms[columns])

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        self.base.fill(rows, block.base, out)
        self.transform(out, self.norms[rows], block.norms)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        are_norms = self.needs_norms and other is self and np.array_equal(rows, columns)
        values = self.norms[rows] if are_norms else self.base.paired(rows, other.base, columns)
        self.transform(values, self.norms[rows], other.norms[columns])
        return values

    def shortcut(self, columns: Self) -> Sides | None:
        if (bases := self.base.shortcut(columns.base)) is None:
            return None
        rows = self._over(bases.rows)
        return Sides(rows, rows if columns is self else columns._over(bases.columns))

    def _over(self, base: Encoding[Any]) -> Self:
        twin = copy.copy(self)
        twin.base = base
        twin.loads = base.loads
        twin.most_tile_load = base.most_tile_load
        return twin
