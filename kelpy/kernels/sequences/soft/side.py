"""Some sequences, with their own numbers for their tokens, so that a table of similarities stays small."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Numbers
from kelpy.engine.encoding import span
from kelpy.kernels.sequences.costs import Size
from kelpy.kernels.sequences.planning import size_of
from kelpy.structures.flat.ranges import items_of, lengths_of, starts_of
from kelpy.structures.flat.sequences import FlatSequences


class Side(NamedTuple):
    distinct: list[Any]  # tokens
    flat: FlatSequences  # whose letters are places among those

    @classmethod
    def of(cls, distinct: list[Any], places: Numbers | Indices, starts: Indices) -> Side:
        letters = places.astype(np.int32, copy=False).reshape(-1, 1)
        lengths = lengths_of(starts)
        longest = int(lengths.max(initial=0))
        return cls(
            distinct,
            FlatSequences(TokenRows(starts, letters), starts, letters, lengths, longest, Vocabulary()),
        )

    def part(self, positions: Indices) -> Side:
        used, places = np.unique(
            self.flat.letters[items_of(self.flat.starts, positions), 0], return_inverse=True
        )
        return Side.of(
            [self.distinct[k] for k in used.tolist()], places, starts_of(self.flat.lengths[positions])
        )

    @property
    def everything(self) -> Indices:
        return span(0, len(self.flat.lengths))

    @property
    def size(self) -> Size:
        return size_of(self.flat)
