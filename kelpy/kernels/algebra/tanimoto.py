"""What two samples share, over what they have between them."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from kelpy._parameters import parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding
from kelpy.kernels.algebra.composition import Composition, along_rows, samples_at
from kelpy.kernels.algebra.scales import Scales
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.parameters import registered


@registered("TanimotoKernel", spec="tanimoto")
class TanimotoKernel(Kernel[Any]):
    """Tanimoto's coefficient in another kernel's space. On fingerprints of bits, it is Jaccard's.

    ``K(x, y) = base(x, y) / (base(x, x) + base(y, y) - base(x, y))``

    It is 0 where that denominator is not positive. Over `IntersectionKernel`, it is the MinMax kernel.

    Parameters
    ----------
    base : Kernel
        The kernel that says what two samples share.

    References
    ----------
    Ralaivola et al. (2005). Graph kernels for chemical informatics.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.TanimotoKernel(kelpy.LinearKernel()).value([1, 1, 1, 0], [0, 1, 1, 1])
    0.5
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")

    _is_pointwise = True

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        return _Tanimoto(self.base._encode(samples, codebook))


class _Tanimoto(Composition):
    def __init__(self, base: Encoding[Any]) -> None:
        super().__init__(base)
        self.scales = Scales(base)

    def transform(self, values: Matrix, rows: Indices, other: Self, columns: Indices) -> None:
        places = None
        if self.scales.has_extremes(rows) or other.scales.has_extremes(columns):
            is_extreme = along_rows(self.scales.is_extreme[rows], values) | other.scales.is_extreme[columns]
            places = np.nonzero(is_extreme)
            rescued = self._with_exponents(other, *samples_at(places, rows, columns))
        unions = along_rows(self.scales.plain_norms[rows], values) + other.scales.plain_norms[columns]
        unions -= values
        unions[unions <= 0] = np.inf
        values /= unions
        if places is not None:
            values[places] = rescued

    def _with_exponents(self, other: Self, rows: Indices, columns: Indices) -> Vector:
        shared = self.base.wide(rows, other.base, columns)
        unions = self._wide_norms(rows) + other._wide_norms(columns) - shared
        ratios = Wide(shared.fractions / unions.fractions, shared.exponents - unions.exponents)
        return np.where(unions.fractions > 0, ratios.floats(), 0)

    def _wide_norms(self, samples: Indices) -> Wide:
        distinct, places = np.unique(samples, return_inverse=True)
        return self.base.wide(distinct, self.base, distinct)[places]
