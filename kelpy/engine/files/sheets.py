"""Gathers a Gram file's tiles into sheets, since a file takes long lines far more cheaply than short ones."""

from __future__ import annotations

import bisect
import itertools
import threading
import time
from collections.abc import Iterator

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._memory import available_memory
from kelpy._types import Matrix
from kelpy.engine.files import partial_file
from kelpy.engine.files.partial_file import PartialFile
from kelpy.engine.plan import Plan, staggered
from kelpy.engine.threads import thread_count
from kelpy.engine.tiles import Block, Tile

# One side of a sheet takes parts until it has so many samples, or so many parts, whose blocks it holds.
SHEET_SIDE = 1500
MOST_PARTS = 4

# Whole lines are by far the cheapest, so a matrix that easily fits in memory is one sheet.
LARGEST_SINGLE_SHEET = 500e6  # bytes
MEMORY_SHARE = 1 / 8  # of what is available
VALUE_BYTES = 8


class Sheet:
    """A rectangle of tiles, which the thread that brings its last tile writes.

    Slow tiles must not wait unsaved, and cost far more than their writing. So once a sheet has been open as
    long as a progress record lasts, it writes its tiles one by one.
    """

    def __init__(self, file: PartialFile, whole: Tile, is_gathering: bool) -> None:
        self._file = file
        self._whole = whole
        self._n_missing = whole.n_cells
        self._is_gathering = is_gathering
        self._lock = threading.Lock()
        self._values: Matrix | None = None
        self._waiting: list[Tile] = []  # those in `_values`
        self._deadline = 0.0

    def add(self, tile: Tile, values: Matrix) -> None:
        gathered = self._room()
        if gathered is not None:
            tiles.store(values, gathered[self._place(tile.rows, tile.columns)], False, True)
            if tile.mirrored and self._whole.on_diagonal:
                tiles.store(values, gathered[self._place(tile.columns, tile.rows)], True, True)
        with self._lock:
            is_waiting = self._is_gathering
            if is_waiting:
                self._waiting.append(tile._replace(block=_bare(tile.columns)))
                self._n_missing -= tile.n_cells
            is_complete = self._n_missing == 0
        if not is_waiting:
            self._file.write(tile, values)
        elif is_complete or time.monotonic() >= self._deadline:
            self.flush()

    def flush(self) -> None:
        """Write what has been gathered, and gather no more."""
        with self._lock:
            self._is_gathering = False
            values, self._values = self._values, None
            waiting = [self._whole] if self._n_missing == 0 else self._waiting
            self._waiting = []
        if values is not None:
            for tile in waiting:
                self._file.write(tile, values[self._place(tile.rows, tile.columns)])

    def _room(self) -> Matrix | None:
        with self._lock:
            if self._is_gathering and self._values is None:
                self._values = np.empty(self._whole.shape)
                self._deadline = time.monotonic() + partial_file.SECONDS_BETWEEN_RECORDS
            return self._values

    def _place(self, rows: slice, columns: slice) -> tuple[slice, slice]:
        top = self._whole.rows.start
        left = self._whole.columns.start
        return slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)


def tiles_by_sheet(plan: Plan, file: PartialFile) -> Iterator[tuple[Tile, Sheet]]:
    """The plan's tiles, a sheet at a time."""
    n_rows, n_columns = plan.shape
    whole = Tile(slice(0, n_rows), _bare(slice(0, n_columns)), on_diagonal=plan.is_triangle)
    if not file.is_resumed and VALUE_BYTES * whole.n_cells <= min(
        LARGEST_SINGLE_SHEET, MEMORY_SHARE * available_memory()
    ):
        all_tiles = plan.tiles(thread_count(plan.threads_worth_starting()))
        yield from zip(all_tiles, itertools.repeat(Sheet(file, whole, is_gathering=True)))
        return
    tops = [plan.row_parts[group[0]].start for group in _sides(plan.row_parts)]
    for group in reversed(_sides(plan.column_parts)):
        panels = [plan.panel(k) for k in group]
        by_top: dict[int, list[Tile]] = {}
        for tile in staggered(panels):
            by_top.setdefault(bisect.bisect_right(tops, tile.rows.start), []).append(tile)
        for own_tiles in by_top.values():
            is_gathering = len(own_tiles) > 1 and not any(map(file.has, own_tiles))
            yield from zip(own_tiles, itertools.repeat(Sheet(file, _bounds(own_tiles), is_gathering)))


def _sides(parts: list[slice]) -> list[list[int]]:
    """The numbers of the parts, in a group for each side of a sheet."""
    groups: list[list[int]] = []
    for k, part in enumerate(parts):
        if groups and len(groups[-1]) < MOST_PARTS and part.start - parts[groups[-1][0]].start < SHEET_SIDE:
            groups[-1].append(k)
        else:
            groups.append([k])
    return groups


def _bounds(own_tiles: list[Tile]) -> Tile:
    top = min(tile.rows.start for tile in own_tiles)
    bottom = max(tile.rows.stop for tile in own_tiles)
    left = min(tile.columns.start for tile in own_tiles)
    right = max(tile.columns.stop for tile in own_tiles)
    on_diagonal = any(tile.on_diagonal for tile in own_tiles)
    mirrored = own_tiles[0].mirrored and not on_diagonal
    return Tile(slice(top, bottom), _bare(slice(left, right)), mirrored, on_diagonal)


def _bare(columns: slice) -> Block:
    """A block that keeps nothing alive."""
    return Block(columns, lambda: None)
