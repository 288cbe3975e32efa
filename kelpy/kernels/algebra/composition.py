"""The encoding of a function of one kernel's values, and perhaps of K(x, x) and K(y, y)."""

from __future__ import annotations

import copy
from abc import abstractmethod
from typing import Any, NamedTuple, Self

from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding, Sides


class _Block(NamedTuple):
    base: Any
    encoding: Any
    columns: Indices


class Composition(Encoding[Any]):
    """It has its base's codebook. A sample's *norm* is its base value with itself."""

    def __init__(self, base: Encoding[Any]) -> None:
        self.base = base
        self._filler = base  # or its shortcut, which is right only in the tiles of one call
        self.codebook = base.codebook
        self.loads = base.loads
        self.temporaries = max(1, base.temporaries)
        self.index_load = base.index_load
        self.least_tile_load = base.least_tile_load
        self.most_tile_load = base.most_tile_load

    @abstractmethod
    def transform(self, values: Matrix, rows: Indices, other: Self, columns: Indices) -> None:
        """Change base values in place. They are a tile, or a vector of paired values."""

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self._filler.prepare(columns), self, columns)

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        self._filler.fill(rows, block.base, out)
        self.transform(out, rows, block.encoding, block.columns)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = self.base.paired(rows, other.base, columns)
        self.transform(values, rows, other, columns)
        return values

    def shortcut(self, columns: Self) -> Sides | None:
        if (bases := self.base.shortcut(columns.base)) is None:
            return None
        rows = self._over(bases.rows)
        return Sides(rows, rows if columns is self else columns._over(bases.columns))

    def _over(self, base: Encoding[Any]) -> Self:
        twin = copy.copy(self)
        twin._filler = base
        twin.loads = base.loads
        twin.least_tile_load = base.least_tile_load
        twin.most_tile_load = base.most_tile_load
        return twin


def samples_at(places: tuple[Indices, ...], rows: Indices, columns: Indices) -> tuple[Indices, Indices]:
    """The row and the column of each place that `nonzero` found in a tile, or among paired values."""
    return rows[places[0]], columns[places[-1]]


def along_rows(numbers: Vector, values: Matrix) -> Matrix:
    """One number for each row, in the shape that spreads it over a tile or over paired values."""
    return numbers[:, None] if values.ndim == 2 else numbers
