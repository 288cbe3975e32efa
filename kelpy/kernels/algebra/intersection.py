"""The smaller of two samples' counts, summed over another kernel's features."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from kelpy._core.matrix.sparse import SparseRows
from kelpy._errors import InvalidTypeError, SampleError
from kelpy._memory import require_memory
from kelpy._parameters import parameter
from kelpy._types import Csr, Indices, Numbers, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, Features
from kelpy.engine.features import WAY_OUT
from kelpy.engine.threads import UnlockedProperty
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.explaining.graph_places import Places
from kelpy.kernels.features import SparseEncoding, as_matrix
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.ranges import owner_of, starts_of

# In nanoseconds.
SORTING_COST = 200  # of one count
LEVEL_COST = 30  # of one entry of the features
BYTES_FOR_AN_ENTRY = 48  # while the features are made
SHRINKING = 64  # binary digits, after which no sum of counts overflows


@registered("IntersectionKernel", spec="intersection")
class IntersectionKernel(DotProductKernel[Any]):
    """Matches two samples' features one to one, so that a repeated one counts only as often as both have it.

    ``K(x, y) = Σ min(x[f], y[f])``, over the features f that the base kernel counts

    Over `WeisfeilerLehmanKernel`, it is the optimal assignment kernel.

    Parameters
    ----------
    base : Kernel
        One whose features are fixed, and never negative: the linear, Weisfeiler-Lehman, shortest-path or a
        k-mer kernel, or a `FeatureKernel`.

    References
    ----------
    Kriege, Giscard and Wilson (2016). On valid optimal assignment kernels and applications to graph
    classification.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.IntersectionKernel(kelpy.LinearKernel()).value({"C": 6, "O": 1}, {"C": 2, "O": 2, "N": 1})
    3.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")

    def _checked(self) -> Self:
        twin = super()._checked()
        if not twin.base._has_counts:
            raise InvalidTypeError(
                "IntersectionKernel needs a base that counts fixed features, which "
                f"{type(twin.base).__name__} does not: use the linear, Weisfeiler-Lehman, shortest-path or "
                "a k-mer kernel, or a FeatureKernel, and normalize or combine afterwards"
            )
        return twin

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        from scipy import sparse

        base = self.base._encode(samples, codebook)
        found = base.features(base, math.inf)
        if found is None:
            raise MemoryError("the base kernel's counts do not fit in memory: pass fewer samples")
        counts = sparse.csr_matrix(found.matrix)
        rows = Csr.of(counts)
        if len(negative := np.flatnonzero(rows.values < 0)):
            cause = f"{found.name(rows.features[negative[0]])} is negative, which an intersection cannot take"
            raise SampleError(owner_of(rows.starts, negative[0]), cause)
        return _Minima.of(rows, counts.shape[1], base.codebook, found.name)

    def _places(self, sample: object, columns: Any) -> Places | None:
        """The columns have their base's codebook."""
        places = self.base._places(sample, columns) if isinstance(self.base, DotProductKernel) else None
        return None if places is None else places.renumbered(columns.levels.owners.astype(np.int64))


class _Minima(SparseEncoding[Any]):
    """Tiles take the minima directly. Only explicit features need the levels, which can be far larger."""

    by_minimum = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.feature_cost = SORTING_COST * float(self.sizes.sum())

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        """A minimum is one of the counts, so only a sum of values near float64's largest can leave it."""
        plain = self.paired(rows, other, columns)
        values = Wide(plain)
        if len(lost := np.flatnonzero(np.isinf(plain))):
            values[lost] = Wide(self._shrunk.paired(rows[lost], other._shrunk, columns[lost]), SHRINKING)
        return values

    @UnlockedProperty
    def _shrunk(self) -> SparseRows:
        starts, features, values = self.whole().rows.arrays
        return SparseRows(starts, features, np.ldexp(values, -SHRINKING), self.by_minimum)

    def features(self, columns: Self, budget: float) -> Features | None:
        levels = columns.levels
        matrix = levels.features(Csr(*self.whole().rows.arrays), budget)
        return None if matrix is None else Features(matrix, functools.partial(levels.name, columns.name))

    @UnlockedProperty
    def levels(self) -> _Levels:
        _, features, values = self.whole().rows.arrays
        return _Levels(features, values)


class _Levels:
    """Cuts each feature's range at its distinct values. Each *level*, from one to the next, is a column.

    A sample has there the part of the level that lies under its value, over the root of the level's height.
    A training sample has all of a level or none, so any sample's product with it is their minimum.
    """

    def __init__(self, features: Numbers, values: Vector) -> None:
        is_positive = values > 0
        self.keys = np.unique(_keys(features[is_positive], values[is_positive]))
        self.owners = self.keys.real
        self.tops = self.keys.imag
        is_first = np.diff(self.owners, prepend=-1) != 0
        self.bottoms = np.where(is_first, 0, np.roll(self.tops, 1))

    def features(self, rows: Csr, budget: float) -> Any:
        """Their CSR matrix, or None if it would take more than `budget` nanoseconds."""
        firsts = self.keys.searchsorted(_keys(rows.features, 0))
        ends = self.keys.searchsorted(_keys(rows.features + np.int64(1), 0))
        reached = self.keys.searchsorted(_keys(rows.features, rows.values))
        n_levels = np.where(rows.values > 0, np.minimum(reached + 1, ends) - firsts, 0)
        starts = starts_of(n_levels)
        if LEVEL_COST * starts[-1] > budget:
            return None
        require_memory(BYTES_FOR_AN_ENTRY * starts[-1], "the intersection's matrix of features", WAY_OUT)
        columns = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], n_levels)
        tops = self.tops[columns]
        bottoms = self.bottoms[columns]
        covered = np.minimum(np.repeat(rows.values, n_levels), tops) - bottoms
        entries = Csr(starts[rows.starts], columns.astype(np.int32), covered / np.sqrt(tops - bottoms))
        return as_matrix(entries, len(self.keys), len(self.keys))

    def name(self, base_name: Callable[[int], str], level: int) -> str:
        return f"{base_name(int(self.owners[level]))}, from {self.bottoms[level]:g} to {self.tops[level]:g}"


def _keys(features: Any, values: Any) -> Any:
    """NumPy orders complex numbers by their real parts first, and so these by feature and then by value."""
    return features + 1j * values
