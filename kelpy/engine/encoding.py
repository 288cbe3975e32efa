"""The contract between a kernel and the engine.

A kernel *encodes* a collection once. The encoding then *prepares* blocks of its samples as columns, *fills*
tiles with its samples as rows, and evaluates *paired* samples. The engine does the rest.

For gram(X, Y), Y is encoded first, and X with Y's encoding as its *reference*: X then numbers its labels
as Y does, and goes on from there. Its values must be right against itself too, which normalization
needs. An encoding never changes once made, so threads can share it.
"""

from abc import ABC, abstractmethod
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from kelpy._errors import SampleFault
from kelpy._types import Indices, Matrix, Samples, Vector


class Encoding(ABC):
    """A collection in the form that one kernel computes on, with that kernel's parameters."""

    #: The share of one side of a tile that each sample takes. See `loads_of`.
    loads: Vector

    #: The tiles that `fill` allocates besides `out`. Combinations fill their neediest part first.
    temporaries = 0

    #: The load of an index's blocks. Wider ones make one query cheaper, if tiles lose nothing by them.
    index_load = 1

    def __len__(self) -> int:
        return len(self.loads)

    @abstractmethod
    def prepare(self, columns: Indices) -> Any:
        """Return a block: these samples, ready to be the columns of any number of tiles."""

    @abstractmethod
    def fill(self, rows: Indices, block: Any, out: Matrix) -> None:
        """Overwrite the C-ordered `out` with these samples against a block of its own or its reference's."""

    @abstractmethod
    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        """Return K(self[rows[k]], other[columns[k]]) for each k; `other` is itself or its reference."""

    def features(self) -> Any:
        """A matrix F, dense or CSR, with K = F Fᵀ; or None where the kernel has no explicit features."""
        return None


class Encoder(Protocol):
    """What the engine sees of a kernel."""

    def _encode(self, samples: Samples, reference: Any) -> Encoding: ...


def loads_of(sizes: ArrayLike, most_samples: int, most_size: float) -> Vector:
    """Loads that hold one side of a tile to `most_samples` samples and about `most_size` in total size.

    Choose both so that a tile takes tens of milliseconds, and a block stays in the cache.
    """
    return np.maximum(np.divide(sizes, most_size), 1 / most_samples)


def encode_both(kernel: Encoder, X: Samples, Y: Samples | None) -> tuple[Encoding, Encoding]:
    """The rows' and the columns' encodings, which are one object if Y is None."""
    if Y is None:
        both = kernel._encode(X, None)
        return both, both
    try:
        columns = kernel._encode(Y, None)
    except SampleFault as fault:
        fault.side = " of Y"
        raise
    return kernel._encode(X, columns), columns


def span(start: int, stop: int) -> Indices:
    return np.arange(start, stop, dtype=np.int64)
