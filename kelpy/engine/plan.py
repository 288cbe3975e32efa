"""Cuts a matrix into tiles for many threads. The cuts depend on the samples alone, never on the threads.

The columns are cut into *panels*, which are as wide as a block may be, since wide blocks are quicker for each
pair. The rows are then cut into *strips*, as thin as it takes to make enough tiles.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kelpy.engine.encoding import Encoding
from kelpy.engine.threads import UnlockedProperty
from kelpy.engine.tiles import Block, Tile, block_of, cut

# A tile's load is its rows' times its columns'.
TILES_WANTED = 160  # so that 64 threads end together, even where some tiles take twice their estimate
SMALL_JOB = 0.05  # about a millisecond, which threads cannot shorten
SMALL_QUERY = 20  # one row's load, times the number of columns
# Narrower blocks along the diagonal waste less on its lower side, but do each pair more slowly.
DIAGONAL_LOAD = 0.25


class Plan:
    """The tiles of rows against columns. If those are one object, only the upper triangle has any.

    An index passes its own `blocks`, which are always used for the whole rectangle.
    """

    def __init__(
        self, rows: Encoding[Any], columns: Encoding[Any], blocks: Sequence[Block] | None = None
    ) -> None:
        self._rows = rows
        self._columns = columns
        self._blocks = blocks
        self.shape = len(rows), len(columns)
        self.is_triangle = rows is columns and blocks is None
        if blocks is None:
            self.column_parts = cut(columns.loads)
            self.row_parts = self.column_parts if self.is_triangle else cut(rows.loads)
        else:
            self.column_parts = [block.columns for block in blocks]
            self.row_parts = cut(rows.loads, 1 / columns.index_load)

    def threads_worth_starting(self) -> int:
        """About the number of tiles, or 1 for so little work that starting threads would cost more."""
        if len(self._rows) == 1 and self._rows.loads[0] * len(self._columns) < SMALL_QUERY:
            return 1  # without even the sums of the loads
        if self._load < SMALL_JOB:
            return 1
        return math.ceil(self._load / self._tile_load)

    def only_tile(self) -> Tile | None:
        """The tile of one query against an index of one block."""
        if self._blocks is None or len(self._blocks) != 1 or len(self._rows) != 1:
            return None
        return Tile(slice(0, 1), self._blocks[0])

    def tiles(self, n_threads: int = 1) -> Iterator[Tile]:
        """Each thread begins on a panel of its own, so that none waits while another prepares a block."""
        panels = (self.panel(k) for k in reversed(range(len(self.column_parts))))
        while gang := list(itertools.islice(panels, n_threads)):
            yield from staggered(gang)

    def panel(self, k: int) -> list[Tile]:
        """The tiles in the k-th part of the columns."""
        part = self.column_parts[k]
        block = block_of(self._columns, part) if self._blocks is None else self._blocks[k]
        if not self.is_triangle:
            return [Tile(strip, block) for strip in self.strips]
        above = itertools.takewhile(lambda strip: strip.start < part.start, self.strips)
        return [*(Tile(strip, block, mirrored=True) for strip in above), *self._along_the_diagonal(part)]

    @UnlockedProperty
    def strips(self) -> list[slice]:
        """None lies in two of the rows' parts."""
        if len(self._rows) <= 1 or not self.column_parts:
            return self.row_parts
        panel_load = self._column_load / len(self.column_parts)
        return [strip for part in self.row_parts for strip in self._strips_of(part, panel_load)]

    def _strips_of(self, part: slice, block_load: float) -> list[slice]:
        loads = self._rows.loads[part]
        if loads.sum() * block_load <= self._tile_load:
            return [part]
        return cut(loads, self._tile_load / block_load, part.start)

    def _along_the_diagonal(self, part: slice) -> Iterator[Tile]:
        narrow_load = min(DIAGONAL_LOAD, self._tile_load**0.5)
        for columns in reversed(cut(self._columns.loads[part], narrow_load, part.start)):
            block = block_of(self._columns, columns)
            if columns.start > part.start:
                strips = self._strips_of(slice(part.start, columns.start), narrow_load)
                yield from (Tile(strip, block, mirrored=True) for strip in strips)
            yield Tile(columns, block, on_diagonal=True)

    @UnlockedProperty
    def _column_load(self) -> float:
        return float(self._columns.loads.sum())

    @UnlockedProperty
    def _load(self) -> float:
        rectangle = float(self._rows.loads.sum()) * self._column_load
        return rectangle / 2 if self.is_triangle else rectangle

    @UnlockedProperty
    def _tile_load(self) -> float:
        return min(max(self._load / TILES_WANTED, self._rows.least_tile_load), self._rows.most_tile_load)


def staggered(panels: Iterable[list[Tile]]) -> list[Tile]:
    """The first tile of each panel, and then the rest."""
    panels = [panel for panel in panels if panel]
    return [panel[0] for panel in panels] + [tile for panel in panels for tile in panel[1:]]
