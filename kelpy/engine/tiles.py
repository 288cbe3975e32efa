"""Tiles: what they are, how samples are cut into their sides, and how one is computed."""

import functools
import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._errors import ValueOverflow
from kelpy._types import Matrix, Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.threads import Once

SIDE_LOAD = 1.0  # of one side of a tile. Tests lower it, so that a few samples span many tiles
MOST_OVERLOAD = 1.1  # a range may pass its capacity by this factor, for the sake of even ranges
ROUNDING = 1e-9  # of a sum of loads
TILE_COST = 1e7  # nanoseconds, for a load of 1 on each side


class Block(NamedTuple):
    columns: slice
    prepared: Callable[[], Any]


class Tile(NamedTuple):
    rows: slice
    block: Block
    mirrored: bool = False  # it stands for its transpose too
    on_diagonal: bool = False  # of a symmetric matrix

    @property
    def columns(self) -> slice:
        return self.block.columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def n_cells(self) -> int:
        size = math.prod(self.shape)
        return 2 * size if self.mirrored else size


def cut(loads: Vector, capacity: float = 1.0, offset: int = 0) -> list[slice]:
    """Consecutive ranges of about equal load, within `capacity` unless one sample alone is over it."""
    n = len(loads)
    if n <= 1:
        return [slice(offset, offset + 1)] if n else []
    capacity *= SIDE_LOAD
    ends = np.cumsum(np.minimum(loads, 2 * capacity))  # a huge load must not swallow the others' digits
    parts = []
    start = 0
    taken = 0.0
    while start < n - 1:
        remaining = ends[-1] - taken
        n_parts = math.ceil(remaining / capacity - ROUNDING)
        if n_parts <= 1:
            break
        stop = int(ends.searchsorted(taken + remaining / n_parts * (1 - ROUNDING))) + 1
        if stop == n or ends[stop - 1] - taken > MOST_OVERLOAD * capacity:
            stop = max(start + 1, stop - 1)
        parts.append(slice(offset + start, offset + stop))
        start = stop
        taken = ends[stop - 1]
    return [*parts, slice(offset + start, offset + n)]


def block_of(encoding: Encoding, columns: slice) -> Block:
    """Its first tile prepares a block, and its last one lets it go."""
    return Block(columns, Once(functools.partial(encoding.prepare, span(columns.start, columns.stop))))


def tiles_cost(rows: Encoding, columns: Encoding) -> float:
    """About the nanoseconds that all their tiles take on one thread."""
    return TILE_COST * float(rows.loads.sum()) * float(columns.loads.sum())


class TileMaker:
    """Computes the tiles of one call, into one buffer for each thread."""

    def __init__(self, rows: Encoding, single: bool = False) -> None:
        self._rows = rows
        self._single = single  # whether the values must fit float32
        self._buffers: dict[int, Vector] = {}

    def __call__(self, tile: Tile) -> Matrix:
        """The tile's values, all finite, which last until this thread's next tile."""
        values = self._room(math.prod(tile.shape)).reshape(tile.shape)
        self._rows.fill(span(tile.rows.start, tile.rows.stop), tile.block.prepared(), values)
        if tile.on_diagonal:
            tiles.symmetrize(values)
        if unfit := tiles.first_unfit(values, self._single):
            row, column = unfit
            raise ValueOverflow(tile.rows.start + row, tile.columns.start + column, values[row, column])
        return values

    def _room(self, size: int) -> Vector:
        thread = threading.get_ident()
        if thread not in self._buffers or len(self._buffers[thread]) < size:
            self._buffers[thread] = np.empty(size + size // 8)  # the next tile may be a little larger
        return self._buffers[thread][:size]
