"""Cuts a matrix into tiles, and computes them. The cuts depend on the samples alone, never on the threads."""

import functools
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._errors import ValueOverflow
from kelpy._types import Matrix, Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.threads import Once

SIDE_LOAD = 1.0  # of one side of a tile. Tests lower it, so that a few samples span many tiles
# Narrower blocks along the diagonal waste less on its lower side, but do each pair more slowly.
DIAGONAL_LOAD = 0.25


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
        return math.prod(self.shape) * (1 + self.mirrored)


def cut(loads: Vector, capacity: float = 1.0, offset: int = 0) -> list[slice]:
    """Consecutive ranges of about equal load, within `capacity` unless one sample alone is over it."""
    if len(loads) <= 1:
        return [slice(offset, offset + 1)] * len(loads)
    capacity *= SIDE_LOAD
    ends = np.cumsum(np.minimum(loads, 2 * capacity))  # a huge load must not swallow the others' digits
    parts, start, before = [], 0, 0.0
    while (n_parts := math.ceil((ends[-1] - before) / capacity - 1e-9)) > 1 and start < len(loads) - 1:
        stop = int(ends.searchsorted(before + (ends[-1] - before) / n_parts * (1 - 1e-9))) + 1
        if stop == len(loads) or ends[stop - 1] - before > 1.1 * capacity:
            stop = max(start + 1, stop - 1)
        parts.append(slice(offset + start, offset + stop))
        start, before = stop, ends[stop - 1]
    return [*parts, slice(offset + start, offset + len(loads))]


def block_of(encoding: Encoding, columns: slice) -> Block:
    """Its first tile prepares a block, and its last one lets it go."""
    return Block(columns, Once(functools.partial(encoding.prepare, span(columns.start, columns.stop))))


def rectangle(rows: Encoding, blocks: Iterable[Block], block_load: float = 1) -> Iterator[Tile]:
    strips = cut(rows.loads, 1 / block_load)
    return (Tile(strip, block) for block in blocks for strip in strips)


def triangle(samples: Encoding) -> Iterator[Tile]:
    """The tiles on and above the diagonal."""
    parts = cut(samples.loads)
    for k in reversed(range(len(parts))):
        block = block_of(samples, parts[k])
        yield from (Tile(strip, block, mirrored=True) for strip in parts[:k])
    for part in parts:
        for columns in reversed(cut(samples.loads[part], DIAGONAL_LOAD, part.start)):
            block = block_of(samples, columns)
            if columns.start > part.start:
                yield Tile(slice(part.start, columns.start), block, mirrored=True)
            yield Tile(columns, block, on_diagonal=True)


def all_tiles(rows: Encoding, columns: Encoding) -> Iterator[Tile]:
    if rows is columns:
        return triangle(rows)
    return rectangle(rows, (block_of(columns, part) for part in cut(columns.loads)))


def threads_worth_starting(rows: Encoding, columns: Encoding) -> int:
    """About the number of tiles, or 1 for so little work that starting threads would cost more."""
    if len(rows) == 1 and rows.loads[0] * len(columns) < 20:  # one small query: skip even the sums below
        return 1
    row_load, column_load = rows.loads.sum(), columns.loads.sum()
    if row_load * column_load < 0.05:  # of a tile, which is about a millisecond
        return 1
    return math.ceil(row_load / DIAGONAL_LOAD) * math.ceil(column_load)


class TileMaker:
    """Computes the tiles of one call, into one buffer for each thread."""

    def __init__(self, rows: Encoding, single: bool = False) -> None:
        self._rows, self._single, self._buffers = rows, single, dict[int, Vector]()

    def __call__(self, tile: Tile) -> Matrix:
        """The tile's values, all finite, which last until this thread's next tile."""
        thread, (height, width) = threading.get_ident(), tile.shape
        buffer = self._buffers.get(thread)
        if buffer is None or len(buffer) < height * width:
            buffer = self._buffers[thread] = np.empty(height * width * 9 // 8)
        values = buffer[: height * width].reshape(height, width)
        self._rows.fill(span(tile.rows.start, tile.rows.stop), tile.block.prepared(), values)
        if tile.on_diagonal:
            tiles.symmetrize(values)
        if unfit := tiles.first_unfit(values, self._single):
            raise ValueOverflow(tile.rows.start + unfit[0], tile.columns.start + unfit[1], values[unfit])
        return values
