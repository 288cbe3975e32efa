"""The cosine in a kernel's space."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._parameters import parameter
from kelpy._types import Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding, Term
from kelpy.engine.features import rescaled
from kelpy.kernels.algebra.composition import Composition
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.explanation import Explanation, combined
from kelpy.kernels.parameters import registered

ROUNDING_OF_ONE = 1e-15


@registered("NormalizationKernel", spec="norm")
class NormalizationKernel(Kernel[Any]):
    """The cosine in another kernel's space, so that a sample's size does not count.

    ``K(x, y) = base(x, y) / sqrt(base(x, x) base(y, y))``

    It is 0 unless both of those are positive. ``kernel.normalized()`` makes one.

    Parameters
    ----------
    base : Kernel
        The kernel to normalize.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.NormalizationKernel(kelpy.SubSetTreeKernel(lam=1)).gram(["(a b c)"], ["(a b d)"]).round(3)
    array([[0.333]])
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        return _Normalized(self.base._encode(samples, codebook))

    def _explain(self, x: object, y: object) -> Explanation:
        ours, theirs = _inverse_roots(self.base.diag([x, y]))
        return combined([self.base._explain(x, y)], [ours * theirs])


class _Normalized(Composition):
    def transform(self, values: Matrix, row_norms: Vector, column_norms: Vector) -> None:
        # The two roots are taken apart, since the product of two norms may overflow.
        if values.ndim == 2:
            tiles.scale(values, _inverse_roots(row_norms), _inverse_roots(column_norms))
        else:
            values *= _inverse_roots(row_norms)
            values *= _inverse_roots(column_norms)
            values[abs(values - 1) < ROUNDING_OF_ONE] = 1  # so that `diag` is 1; a tile is spared this pass

    def terms(self) -> list[Term]:
        return rescaled(self.base.terms(), _inverse_roots(self.norms))


def _inverse_roots(norms: Vector) -> Vector:
    return np.where(norms > 0, norms, np.inf) ** -0.5
