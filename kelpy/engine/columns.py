"""A collection that is encoded once, as the columns of many later calls."""

import copy
import operator
from typing import Any

from kelpy._types import Matrix, Samples
from kelpy.engine.encoding import Encoder, Encoding
from kelpy.engine.products import ColumnSide, Product
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import Block, Tile, TileMaker


class Columns:
    """What an index and a fit hold: their own copies of a kernel and of some samples, ready for tiles."""

    def __init__(self, kernel: Encoder, samples: Samples) -> None:
        self.kernel = copy.deepcopy(kernel)
        self.samples = samples.copy()
        self._encoder = self.kernel._checked()
        self.encoding = self._encoder._encode(self.samples, None)
        self.side = ColumnSide(self.encoding)

    def __len__(self) -> int:
        return len(self.encoding)

    def prepare_now(self) -> None:
        """An empty query makes the blocks ready, whatever they would put off until their first tile."""
        make = TileMaker(self.encode([]))
        parallel_map(lambda block: make(Tile(slice(0, 0), block)), self.side.blocks)

    def encode(self, samples: Samples) -> Encoding[Any]:
        """Encode other samples, as rows for these columns."""
        return self._encoder._encode(samples, self.encoding.codebook)

    def rows(self, samples: Samples) -> Encoding[Any]:
        """As `encode`, but the very samples that it holds get its own encoding."""
        are_lists = isinstance(self.samples, list) and isinstance(samples, list)
        if are_lists and len(samples) == len(self) and all(map(operator.is_, samples, self.samples)):
            return self.encoding
        return self.encode(samples)

    def blocks_for(self, rows: Encoding[Any]) -> list[Block] | None:
        """The prepared blocks; or None for its own samples, whose triangle has other ones."""
        return None if rows is self.encoding else self.side.blocks

    def dot(self, samples: Samples, weights: Matrix, progress: bool | None) -> Matrix:
        """K(samples, these columns) @ weights."""
        return Product(self.rows(samples), self.side).times(weights, progress)
