"""A collection that is encoded once, as the columns of many later calls."""

import copy
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from kelpy._types import Matrix, Samples
from kelpy.engine.encoding import Encoder, Encoding
from kelpy.engine.progress import progress_bar
from kelpy.engine.threads import for_each, parallel_map
from kelpy.engine.tiles import Tile, TileMaker, block_of, cut, rectangle, threads_worth_starting, triangle


class Columns:
    """What an index and a fit hold: their own copies of a kernel and of some samples, ready for tiles."""

    def __init__(self, kernel: Encoder, samples: Samples) -> None:
        self.kernel = copy.deepcopy(kernel)
        self.samples = samples.copy()
        self._encoder = self.kernel._checked()
        self.encoding = self._encoder._encode(self.samples, None)
        parts = cut(self.encoding.loads, self.encoding.index_load)
        self._blocks = [block_of(self.encoding, part) for part in parts]

    def __len__(self) -> int:
        return len(self.encoding)

    def prepare_now(self) -> None:
        """An empty query makes the blocks ready, whatever they would put off until their first tile."""
        make = TileMaker(self.encode([]))
        parallel_map(lambda block: make(Tile(slice(0, 0), block)), self._blocks)

    def encode(self, samples: Samples) -> Encoding[Any]:
        """Encode other samples, as rows for these columns."""
        return self._encoder._encode(samples, self.encoding.codebook)

    def are(self, samples: Samples) -> bool:
        """Whether these are the very samples that it holds."""
        are_lists = isinstance(self.samples, list) and isinstance(samples, list)
        return are_lists and len(samples) == len(self) and all(map(operator.is_, samples, self.samples))

    def tiles(self, rows: Encoding[Any]) -> Iterable[Tile]:
        if rows is self.encoding:
            return triangle(rows)
        return rectangle(rows, self._blocks, self.encoding.index_load)

    def dot(self, rows: Encoding[Any], weights: Matrix, progress: bool | None) -> Matrix:
        """K(rows, these columns) @ weights, a tile at a time."""
        result = np.zeros((len(rows), *weights.shape[1:]))
        make = TileMaker(rows)
        strips = cut(rows.loads, 0.5 / self.encoding.index_load)
        with progress_bar(len(rows) * len(self), progress) as advance:

            def add_strip(strip: slice) -> None:  # one thread adds a strip's tiles, in one order
                for block in self._blocks:
                    tile = Tile(strip, block)
                    result[strip] += make(tile) @ weights[block.columns]
                    advance(tile.n_cells)

            for_each(add_strip, strips, min(len(strips), threads_worth_starting(rows, self.encoding)))
        return result
