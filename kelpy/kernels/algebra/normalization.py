"""The cosine in a kernel's space."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._parameters import parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import LEAST_PLAIN, MOST_PLAIN, Wide
from kelpy.engine.affordable import Affordable
from kelpy.engine.encoding import Encoding, Features, Term, span
from kelpy.engine.features import features_cost, rescaled
from kelpy.engine.selection import Selection
from kelpy.engine.threads import UnlockedProperty
from kelpy.kernels.algebra.composition import Composition, along_rows, samples_at
from kelpy.kernels.algebra.scales import Scales
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, weighted
from kelpy.kernels.explicit.remainder import factoring_cost
from kelpy.kernels.explicit.rescue import EncodeSome, RescuedSpace
from kelpy.kernels.parameters import registered
from kelpy.structures.collection import take

ROUNDING_OF_ONE = 1e-15


@registered("NormalizationKernel", spec="norm")
class NormalizationKernel(Kernel[Any]):
    """The cosine in another kernel's space, so that a sample's size does not count.

    ``K(x, y) = base(x, y) / sqrt(base(x, x) base(y, y))``

    It is 0 unless both of those are positive. It is right even where they are too large or too small for
    float64. ``kernel.normalized()`` makes one.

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

    _is_pointwise = True

    def _encode(self, samples: Samples, codebook: _Codebook | None) -> Encoding[Any]:
        base = self.base._encode(samples, None if codebook is None else codebook.base)
        scales = Scales(base)
        needs_rescue = len(scales.lost) > 0 if codebook is None else codebook.needs_rescue
        if not needs_rescue:
            return _Normalized(base, scales)
        return _Rescued(base, scales, lambda positions, known: self._encode(take(samples, positions), known))

    def _one_pair(self, x: object, y: object, with_norms: bool) -> Vector:
        plain = self.base._one_pair(x, y, with_norms=True)
        value, our_norm, their_norm = plain.tolist()
        are_plain = LEAST_PLAIN <= our_norm <= MOST_PLAIN and LEAST_PLAIN <= their_norm <= MOST_PLAIN
        if not (are_plain and math.isfinite(value)):
            return super()._one_pair(x, y, with_norms)
        _, our_factor, their_factor = (plain**-0.5).tolist()  # NumPy's power, for the bits of `paired`
        value = value * our_factor * their_factor
        if abs(value - 1) < ROUNDING_OF_ONE:
            value = 1.0
        return np.array([value, 1.0, 1.0] if with_norms else [value])

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        factors = Scales(self.base._encode([x, y], None)).wide_factors
        return weighted(self.base, x, y, factors[span(0, 1)] * factors[span(1, 2)] * Wide(1, exponent))

    def _explain_score(self, x: object, score: Score) -> Explanation:
        columns = score.columns
        ours = Scales(self.base._encode([x], columns.base.codebook)).wide_factors
        return self.base._explain_score(x, score.through(columns.base, ours * columns.scales.wide_factors))


class _Codebook(NamedTuple):
    base: Any
    needs_rescue: bool  # whether a column's norm is beyond float64


class _Normalized(Composition):
    def __init__(self, base: Encoding[Any], scales: Scales) -> None:
        super().__init__(base)
        self.codebook = _Codebook(base.codebook, needs_rescue=False)
        self.scales = scales

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        if other is self and np.array_equal(rows, columns):
            return self.scales.is_positive[rows].astype(float)
        return super().paired(rows, other, columns)

    def transform(self, values: Matrix, rows: Indices, other: Self, columns: Indices) -> None:
        ours = self.scales
        theirs = other.scales
        places = None
        if ours.has_extremes(rows) or theirs.has_extremes(columns):
            is_extreme = along_rows(ours.is_extreme[rows], values) | theirs.is_extreme[columns]
            places = np.nonzero(is_extreme | ~np.isfinite(values))
            rescued = self._with_exponents(values[places], other, *samples_at(places, rows, columns))
        # The two roots are taken apart, since the product of two norms may overflow.
        if values.ndim == 2:
            tiles.scale(values, ours.factors[rows], theirs.factors[columns])
        else:
            values *= ours.factors[rows]
            values *= theirs.factors[columns]
        if places is not None:
            values[places] = rescued
        if values.ndim == 1:
            values[abs(values - 1) < ROUNDING_OF_ONE] = 1  # for equal samples; a tile is spared this pass

    def _with_exponents(self, plain: Vector, other: Self, rows: Indices, columns: Indices) -> Vector:
        """The normalized values of these pairs, whose `plain` base values may have left float64."""
        factors = self.scales.wide_factors[rows] * other.scales.wide_factors[columns]
        is_tiny = self.scales.is_tiny[rows] | other.scales.is_tiny[columns]
        is_lost = is_tiny | ~np.isfinite(plain)
        is_itself = (rows == columns) & (other is self)
        values = Wide(np.where(is_lost, 0, plain))
        again = np.flatnonzero(is_lost & ~is_itself & (factors.fractions != 0))
        if len(again):
            values[again] = self.base.wide(rows[again], other.base, columns[again])
        return np.where(is_itself, factors.fractions != 0, (values * factors).floats())

    def terms(self) -> list[Term]:
        return rescaled(self.base.terms(), self.scales.factors)


class _Rescued(_Normalized):
    """Where a column's norm is beyond float64, its base features are too. So this has features of its own."""

    def __init__(self, base: Encoding[Any], scales: Scales, encode_some: EncodeSome) -> None:
        super().__init__(base, scales)
        self.codebook = _Codebook(base.codebook, needs_rescue=True)
        self.encode_some = encode_some
        self.space: Affordable[RescuedSpace] = Affordable()

    @UnlockedProperty
    def feature_cost(self) -> float:
        lost = Selection(self, self.scales.lost)
        return features_cost(self.base, self.base) + factoring_cost(lost, lost)

    def terms(self) -> list[Term]:
        return [Term(self)]

    def features(self, columns: Self, budget: float) -> Features | None:
        find = functools.partial(RescuedSpace.find, columns, columns.scales.lost, columns.encode_some)
        space = columns.space.within(budget, find)
        if space is None:
            return None
        return space.training if columns is self else space.features(self, self.encode_some, budget)
