"""What two samples share, over what they have between them."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from kelpy._parameters import parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding
from kelpy.kernels.algebra.composition import Composition, along_rows, samples_at
from kelpy.kernels.algebra.scales import Scales, wide_norms
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, weighted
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

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        """As under normalization, the base's contributions share one denominator."""
        score = Score.of_one(self, y, exponent)
        return weighted(self.base, x, y, self._base_score(x, score).weights)

    def _explain_score(self, x: object, score: Score) -> Explanation:
        return self.base._explain_score(x, self._base_score(x, score))

    def _base_score(self, x: object, score: Score) -> Score:
        columns = score.columns
        row = _Tanimoto(self.base._encode([x], columns.codebook))
        norms = row.norms() + columns.norms()
        # Under these weights, a value that underflowed is computed again only where it matters.
        shared = Score(columns.base, Wide(norms.fractions, -norms.exponents)).values_of(row.base)
        unions = norms - shared
        return score.through(
            columns.base, Wide(np.where(unions.fractions > 0, 1 / unions.fractions, 0), -unions.exponents)
        )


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
        unions = wide_norms(self.base, rows) + wide_norms(other.base, columns) - shared
        ratios = Wide(shared.fractions / unions.fractions, shared.exponents - unions.exponents)
        return np.where(unions.fractions > 0, ratios.floats(), 0)

    def norms(self) -> Wide:
        """Of all its samples."""
        norms = Wide(self.scales.plain_norms)
        if len(lost := self.scales.lost):
            norms[lost] = wide_norms(self.base, lost)
        return norms
