"""The contract between a kernel and the engine. docs/architecture.md explains it at length.

A kernel *encodes* a collection once. The encoding then *prepares* blocks of its samples as columns, *fills*
tiles with its samples as rows, evaluates *paired* samples, and may have explicit *features*. The engine does
the rest.

For gram(X, Y), Y is encoded first. That fixes a *codebook*: how labels are numbered, and any plan. X is
encoded with that codebook, and numbers its new labels from where Y stopped. Its values must be right against
itself too, which normalization needs. An encoding never changes once made, so threads can share it.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from kelpy._errors import SampleFault
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide

Codebook = TypeVar("Codebook")
Way = TypeVar("Way")


class Features(NamedTuple):
    """Explicit features: one side's matrix, times the transpose of the other's, is the kernel."""

    matrix: Any  # an array or a SciPy CSR matrix, with a row for each sample. It may be shared: only read it
    name: Callable[[int], str]  # of a column

    # Where terms would cancel in `matrix`, these make other factors of the kernel, in which none do.
    as_rows: Callable[[], Any] | None = None
    as_columns: Callable[[], Any] | None = None


class Term(NamedTuple):
    """One summand of a kernel: M K Nᵀ, where K is a part's matrix, and M and N are each side's `mixing`."""

    part: Encoding[Any]
    mixing: Any = None  # a CSR matrix from the part's samples to the whole's; None is the identity
    prefix: str = ""  # for its features' names


class Sides(NamedTuple):
    """A matrix's rows and columns, which are one object if it is symmetric."""

    rows: Encoding[Any]
    columns: Encoding[Any]


class Encoding(ABC, Generic[Codebook]):
    """A collection in the form that one kernel computes on, with that kernel's parameters."""

    #: What more samples must be encoded with, to be compared with these. Only a first encoding's is used.
    codebook: Codebook

    #: The share of one side of a tile that each sample takes. See `loads_of`.
    loads: Vector

    #: The tiles that `fill` allocates besides `out`. Combinations fill their neediest part first.
    temporaries = 0

    #: The load of an index's blocks. Wider ones make one query cheaper, if tiles lose nothing by them.
    index_load = 1

    #: What a tile's two loads may multiply to. Python's share of a smaller tile would be large, and cheap
    #: values want tiles that stay in the cache.
    least_tile_load = 1 / 64
    most_tile_load = 1.0

    #: About the nanoseconds that `features` takes. It is infinite where the kernel has none.
    feature_cost = math.inf

    #: What `Kernel.features` then tells the user.
    why_no_features = "its space has no finite set of features"

    def __len__(self) -> int:
        return len(self.loads)

    @abstractmethod
    def prepare(self, columns: Indices) -> Any:
        """Return a block: these samples, ready to be the columns of any number of tiles."""

    @abstractmethod
    def fill(self, rows: Indices, block: Any, out: Matrix) -> None:
        """Overwrite the C-ordered `out` with these samples against a block of its own or its codebook's."""

    @abstractmethod
    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        """Return K(self[rows[k]], other[columns[k]]) for each k; `other` is itself or its codebook's."""

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        """As `paired`, with an exponent for each value, so that none overflows or underflows.

        Normalization asks for the few pairs that need it, so it may be slower. A kernel whose values can
        leave float64 overrides it. Its `fill` and `paired` then give infinity or NaN there, and never raise.
        """
        return Wide(self.paired(rows, other, columns))

    def features(self, columns: Self, budget: float) -> Features | None:
        """Return its samples' features, in the columns of the encoding that fixed its codebook.

        That may be itself. Return None instead of working for more than about `budget` nanoseconds.
        """
        raise NotImplementedError

    def query_cost(self, columns: Self) -> float:
        """About the nanoseconds that `features` takes in the columns of another, once that has its own."""
        return self.feature_cost

    def shortcut(self, columns: Self) -> Sides | None:
        """Other encodings of the same values, if those are quicker when every pair is wanted."""
        return None

    def terms(self) -> list[Term]:
        """The kernel as a sum. One that is linear in its parts gets its features from theirs this way."""
        return [Term(self)]


class Encoder(Protocol):
    """What the engine sees of a kernel."""

    def _checked(self) -> Self: ...

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]: ...


def loads_of(sizes: ArrayLike, most_samples: int, most_size: float) -> Vector:
    """Loads that hold one side of a tile to `most_samples` samples and about `most_size` in total size.

    Choose both so that a tile takes tens of milliseconds, and a block stays in the cache.
    """
    return np.maximum(np.divide(sizes, most_size), 1 / most_samples)


def paired_by_cheapest(costs: Mapping[Way, Vector], paired_by: Callable[[Way, Indices], Vector]) -> Vector:
    """`costs` has each way's cost for each pair. `paired_by` computes the pairs at some places in one way."""
    cheapest = np.argmin(list(costs.values()), axis=0)
    values = np.empty(len(cheapest))
    for k, way in enumerate(costs):
        if len(chosen := np.flatnonzero(cheapest == k)):
            values[chosen] = paired_by(way, chosen)
    return values


def encode_both(kernel: Encoder, X: Samples, Y: Samples | None) -> tuple[Encoding[Any], Encoding[Any]]:
    """The rows' and the columns' encodings, which are one object if Y is None."""
    return encode_sides(kernel._checked(), X, Y)


def encode_sides(kernel: Encoder, X: Samples, Y: Samples | None) -> tuple[Encoding[Any], Encoding[Any]]:
    """As `encode_both`, for a kernel that is checked already."""
    if Y is None:
        both = kernel._encode(X, None)
        return both, both
    try:
        columns = kernel._encode(Y, None)
    except SampleFault as fault:
        fault.side = " of Y"
        raise
    return kernel._encode(X, columns.codebook), columns


def span(start: int, stop: int) -> Indices:
    return np.arange(start, stop, dtype=np.int64)
