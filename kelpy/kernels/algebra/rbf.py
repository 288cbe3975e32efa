"""The Gaussian of the distance in a kernel's space."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kelpy._parameters import NON_NEGATIVE, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import paired_values
from kelpy.kernels.algebra.composition import Composition, along_rows, samples_at
from kelpy.kernels.algebra.scales import wide_norms
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.parameters import registered

# The distance between equal samples is only rounding, but raw tree kernels are large enough for that to
# show. So two samples count as equal if, as shares of their norms, their distance is within the rounding of a
# long sum, and their norms differ by no more than the last few bits.
ROUNDING_OF_A_VALUE = 2.0**-46
ROUNDING_OF_A_NORM = 2.0**-50
# A very long sum can be off by up to this share, so samples that are so near are compared again.
MOST_ROUNDING = 2.0**-32


@registered("RbfKernel", spec="rbf")
class RbfKernel(Kernel[Any]):
    """The radial basis function of the distance in another kernel's space.

    ``K(x, y) = exp(-gamma (base(x, x) + base(y, y) - 2 base(x, y)))``

    Parameters
    ----------
    base : Kernel
        The kernel that gives the distance. Over `LinearKernel`, it is the Euclidean one.
    gamma : float of at least 0, default 1
        How fast the value falls with the squared distance.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.RbfKernel(kelpy.LinearKernel(), gamma=0.5).gram([[0, 0], [1, 1]]).round(3)
    array([[1.   , 0.368],
           [0.368, 1.   ]])
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    gamma: float = parameter(NON_NEGATIVE, default=1)

    _is_pointwise = True

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        return _Rbf(self.base._encode(samples, codebook), self.gamma)


class _Rbf(Composition):
    def __init__(self, base: Encoding[Any], gamma: float) -> None:
        super().__init__(base)
        self.gamma = gamma
        self.half_norms = paired_values(base, base) / 2  # since the sum of two norms may overflow

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        if other is self and np.array_equal(rows, columns):
            return np.ones(len(rows))
        return super().paired(rows, other, columns)

    def transform(self, values: Matrix, rows: Indices, other: Self, columns: Indices) -> None:
        theirs = other.half_norms[columns]
        half_squares = np.subtract(along_rows(self.half_norms[rows], values) + theirs, values, out=values)
        near = np.nonzero(half_squares <= np.maximum(MOST_ROUNDING * theirs, 0))
        if len(near[0]):
            near_rows, near_columns = samples_at(near, rows, columns)
            half_squares[near] = self._without_rounding(half_squares[near], near_rows, other, near_columns)
        np.exp(np.multiply(half_squares, -2 * self.gamma, out=values), out=values)

    def _without_rounding(self, half_squares: Vector, rows: Indices, other: Self, columns: Indices) -> Vector:
        ours = self.half_norms[rows]
        theirs = other.half_norms[columns]
        are_equal = _look_equal(half_squares, ours, theirs) | (half_squares <= 0)
        if other is self:
            are_equal |= rows == columns
        doubtful = np.flatnonzero(~are_equal & (abs(ours - theirs) <= MOST_ROUNDING * theirs))
        if len(doubtful):
            are_equal[doubtful] = self._are_equal(rows[doubtful], other, columns[doubtful])
        return np.where(are_equal, 0, half_squares)

    def _are_equal(self, rows: Indices, other: Self, columns: Indices) -> NDArray[np.bool_]:
        """A tile and a norm add their terms in different orders, but `wide` has one order for any pair."""
        ours = wide_norms(self.base, rows).floats() / 2
        theirs = wide_norms(other.base, columns).floats() / 2
        are_equal = _look_equal(np.zeros(len(rows)), ours, theirs)
        left = np.flatnonzero(are_equal)
        values = self.base.wide(rows[left], other.base, columns[left]).floats()
        are_equal[left] = _look_equal(ours[left] + theirs[left] - values, ours[left], theirs[left])
        return are_equal


def _look_equal(half_squares: Vector, ours: Vector, theirs: Vector) -> NDArray[np.bool_]:
    is_near = half_squares <= ROUNDING_OF_A_VALUE * theirs
    return is_near & (abs(ours - theirs) <= ROUNDING_OF_A_NORM * theirs)
