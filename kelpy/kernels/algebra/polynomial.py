"""A polynomial of a kernel."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._parameters import NON_NEGATIVE, POSITIVE, Interval, parameter
from kelpy._types import Indices, Matrix, Samples
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, Term
from kelpy.engine.features import rescaled
from kelpy.kernels.algebra.composition import Composition
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, combined, single, weighted
from kelpy.kernels.features import DenseEncoding
from kelpy.kernels.parameters import registered

CONSTANT = "constant"  # the name of what b adds


@registered("PolynomialKernel", spec="poly")
class PolynomialKernel(Kernel[Any]):
    """A power of another kernel, which counts the combinations of its features.

    ``K(x, y) = (a base(x, y) + b) ** degree``

    The operators ``kernel ** 3`` and ``kernel + 1`` make one.

    Parameters
    ----------
    base : Kernel
        The kernel to raise.
    degree : float above 0, default 2
        The power. It must be whole if any ``a base(x, y) + b`` is negative.
    a : float of at least 0, default 1
        The scale of the base values.
    b : float, default 0
        The offset, which gives weight to the lower degrees.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.PolynomialKernel(kelpy.LinearKernel(), degree=3, b=1).value([1, 2], [1, 0])
    8.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    degree: float = parameter(POSITIVE, default=2)
    a: float = parameter(NON_NEGATIVE, default=1)
    b: float = parameter(Interval(), default=0)

    _is_pointwise = True

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        return _Polynomial(self.base._encode(samples, codebook), self.degree, self.a, self.b)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        if self.degree != 1:
            return super()._explain_scaled(x, y, exponent)
        constant = single(float(Wide(self.b, exponent).floats()), CONSTANT)
        return combined([weighted(self.base, x, y, Wide([self.a], exponent)), constant])

    def _explain_score(self, x: object, score: Score) -> Explanation:
        if self.degree != 1:
            return super()._explain_score(x, score)
        parts = self.base._explain_score(x, score.through(score.columns.base, Wide(self.a)))
        return combined([parts, single(score.of(Wide(self.b)), CONSTANT)])


class _Polynomial(Composition):
    def __init__(self, base: Encoding[Any], degree: float, a: float, b: float) -> None:
        super().__init__(base)
        self.degree = degree
        self.a = a
        self.b = b
        if degree == 1 and b < 0:
            self.why_no_features = "it adds a negative number, which no real features give"

    def transform(self, values: Matrix, rows: Indices, other: Self, columns: Indices) -> None:
        values *= self.a
        values += self.b
        self._require_real_powers(values)
        values **= self.degree

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        values = self.base.wide(rows, other.base, columns) * Wide(self.a) + Wide(self.b)
        self._require_real_powers(values.fractions)
        return values.power(self.degree)

    def _require_real_powers(self, values: Matrix) -> None:
        if not self.degree.is_integer() and (values < 0).any():
            raise InvalidValueError(
                f"degree must be a whole number where a K + b is negative, not {self.degree}"
            )

    def terms(self) -> list[Term]:
        if self.degree != 1 or self.b < 0:
            return super().terms()
        terms = rescaled(self.base.terms(), np.full(len(self), self.a**0.5))
        if self.b:
            constant = DenseEncoding(np.full((len(self), 1), self.b**0.5), None, lambda _: CONSTANT)
            terms.append(Term(constant))
        return terms
