"""The Gaussian of the distance in a kernel's space."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy._parameters import NON_NEGATIVE, parameter
from kelpy._types import Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.kernels.algebra.composition import Composition
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.parameters import registered

# The distance between equal samples is only rounding, but raw tree kernels are large enough for that to
# show. So two samples count as equal if, as shares of their norms, their distance is within the rounding of a
# long sum, and their norms differ by no more than the last few bits.
ROUNDING_OF_A_VALUE = 2.0**-46
ROUNDING_OF_A_NORM = 2.0**-50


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

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        return _Rbf(self.base._encode(samples, codebook), self.gamma)


class _Rbf(Composition):
    def __init__(self, base: Encoding[Any], gamma: float) -> None:
        super().__init__(base)
        self.gamma = gamma

    def transform(self, values: Matrix, row_norms: Vector, column_norms: Vector) -> None:
        # Halves, since the sum of two norms may overflow.
        ours = (row_norms[:, None] if values.ndim == 2 else row_norms) / 2
        theirs = column_norms / 2
        half_squares = np.subtract(ours + theirs, values, out=values)
        _remove_rounding(half_squares, ours, theirs)
        np.exp(np.multiply(half_squares, -2 * self.gamma, out=values), out=values)


def _remove_rounding(half_squares: Matrix, ours: Vector, theirs: Vector) -> None:
    near = np.nonzero(half_squares <= np.maximum(ROUNDING_OF_A_VALUE * theirs, 0))
    ours = np.broadcast_to(ours, half_squares.shape)[near]
    theirs = np.broadcast_to(theirs, half_squares.shape)[near]
    are_equal = abs(ours - theirs) <= ROUNDING_OF_A_NORM * theirs
    half_squares[near] = np.where(are_equal, 0, half_squares[near].clip(min=0))
