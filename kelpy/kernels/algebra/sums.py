"""Weighted sums of kernels."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._errors import InvalidValueError
from kelpy._parameters import NON_NEGATIVE, Domain, OrNone, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, Term
from kelpy.engine.features import rescaled
from kelpy.kernels.algebra.combination import KERNELS, Combination, encode_each
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, combined, weighted
from kelpy.kernels.parameters import registered
from kelpy.storage.trimming import Readers


class _Weights(Domain):
    def checked(self, name: str, value: Any) -> list[float]:
        if np.ndim(value) != 1:
            raise InvalidValueError(f"{name} must have a number for each of the kernels: {value!r}")
        return [NON_NEGATIVE.checked(f"each of the {name}", weight) for weight in value]


@registered("LinearKernelCombination", spec="linearComb")
class LinearKernelCombination(Kernel[list[Any]]):
    """A weighted sum of kernels, which joins what they see.

    ``K(x, y) = Σ weights[i] kernels[i](x, y)``

    The operators make one, as in ``a + 0.5 * b``. Normalize the parts, so that the weights mean something.

    Parameters
    ----------
    kernels : list of Kernel
        The parts. They get the same samples, and each may name its own representation.
    weights : list of float, optional
        One for each part, and none negative. By default they are all 1.

    Examples
    --------
    >>> import kelpy
    >>> kernel = kelpy.LinearKernelCombination([kelpy.SubTreeKernel(lam=1), kelpy.LinearKernel()], [1, 0.5])
    >>> example = {"tree": "(N cat)", "words": {"cat": 2}}
    >>> kernel.value(example, example)
    4.0
    """

    kernels: Sequence[Kernel[Any]] = parameter(KERNELS, kw_only=False, key="toCombine")
    weights: Sequence[float] | None = parameter(OrNone(_Weights()), default=None, kw_only=False)

    _is_pointwise = True

    def _checked(self) -> Self:
        twin = super()._checked()
        if twin.weights is not None and len(twin.weights) != (n := len(twin.kernels)):
            raise InvalidValueError(
                f"weights must have a number for each of the {n} kernels: {self.weights!r}"
            )
        return twin

    def _all_weights(self) -> list[float]:
        if self.weights is None:
            return [1.0] * len(self.kernels)
        return _Weights().checked("weights", self.weights)

    def _used_parts(self) -> list[tuple[Kernel[Any], float]]:
        """The kernels that are computed, with their weights."""
        parts = list(zip(self.kernels, self._all_weights(), strict=True))
        return [(kernel, weight) for kernel, weight in parts if weight] or parts[:1]

    def _encode(self, samples: Samples, codebook: list[Any] | None) -> SumEncoding:
        kernels, weights = zip(*self._used_parts(), strict=True)
        return SumEncoding(encode_each(kernels, samples, codebook), list(weights))

    def _readers(self) -> Readers:
        return tuple(reader for kernel, _ in self._used_parts() for reader in kernel._readers())

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        return combined([weighted(own, x, y, Wide([weight], exponent)) for own, weight in self._used_parts()])

    def _explain_score(self, x: object, score: Score) -> Explanation:
        both = zip(self._used_parts(), score.columns.parts, strict=True)
        return combined(
            [own._explain_score(x, score.through(part, Wide(weight))) for (own, weight), part in both]
        )

    def _spec_parameters(self) -> dict[str, Any]:
        return {"kernels": self.kernels, "weights": self._all_weights()}  # KeLP needs the weights


def weighted_sum(*terms: tuple[Kernel[Any], float]) -> LinearKernelCombination:
    """One flat sum, for the operators."""
    kernels: list[Kernel[Any]] = []
    weights: list[float] = []
    for kernel, weight in terms:
        weight = NON_NEGATIVE.checked("a kernel's weight", weight)
        if type(kernel) is LinearKernelCombination and len(kernel._all_weights()) == len(kernel.kernels):
            kernels += kernel.kernels
            weights += [weight * own for own in kernel._all_weights()]
        else:
            kernels.append(kernel)
            weights.append(weight)
    return LinearKernelCombination(kernels, weights)


class SumEncoding(Combination):
    def __init__(self, parts: list[Encoding[Any]], weights: list[float] | None = None) -> None:
        super().__init__(parts)
        self.weights = weights or [1.0] * len(parts)

    def fill(self, rows: Indices, block: list[Any], out: Matrix) -> None:
        first, *rest = self.order
        self.parts[first].fill(rows, block[first], out)
        if not rest:
            out *= self.weights[first]
            return
        spare = np.empty_like(out)
        pending_weight = self.weights[first]  # it is applied with the first addition, to save a pass
        for k in rest:
            self.parts[k].fill(rows, block[k], spare)
            tiles.add_scaled(out, pending_weight, spare, self.weights[k])
            pending_weight = 1

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = self.each_paired(rows, other, columns)
        return functools.reduce(np.add, [self.weights[k] * values[k] for k in self.order])

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        both = zip(self.each_wide(rows, other, columns), self.weights, strict=True)
        return functools.reduce(operator.add, [values * Wide(weight) for values, weight in both])

    def terms(self) -> list[Term]:
        terms = []
        for k, (part, weight) in enumerate(zip(self.parts, self.weights, strict=True)):
            own = part.terms() if weight == 1 else rescaled(part.terms(), np.full(len(self), weight**0.5))
            prefix = f"part {k}: " if len(self.parts) > 1 else ""
            terms += [term._replace(prefix=prefix + term.prefix) for term in own]
        return terms
