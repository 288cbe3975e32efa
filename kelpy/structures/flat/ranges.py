"""Consecutive ranges of one flat array, such as each sample's nodes. Their `starts` end with the total."""

import numpy as np
from numpy.typing import ArrayLike

from kelpy._types import Csr, Indices


def starts_of(lengths: ArrayLike) -> Indices:
    """Where each of several consecutive ranges starts, and where the last one ends."""
    starts = np.zeros(np.size(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def lengths_of(starts: Indices) -> Indices:
    return starts[1:] - starts[:-1]  # several times quicker than np.diff, for one query


def items_of(starts: Indices, ranges: Indices) -> Indices:
    """The positions in the chosen ranges, end to end."""
    sizes = starts[ranges + 1] - starts[ranges]
    shifts = starts[ranges] - starts_of(sizes)[:-1]
    return np.repeat(shifts, sizes) + np.arange(sizes.sum())


def owner_of(starts: Indices, position: int) -> int:
    """The range that holds a position."""
    return int(starts.searchsorted(position, "right")) - 1


def owners_of(lengths: Indices) -> Indices:
    """The range that holds each position."""
    return np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)


def stack_rows(parts: list[Csr]) -> Csr:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([np.empty(0, np.int64), *(lengths_of(part.starts) for part in parts)])
    features = np.concatenate([np.empty(0, np.int32), *(part.features for part in parts)])
    values = np.concatenate([np.empty(0), *(part.values for part in parts)])
    return Csr(starts_of(lengths), features, values)
