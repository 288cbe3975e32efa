"""Compositions and combinations of kernels. They work tile by tile, and in place where they can."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kelpy import _checks
from kelpy._core.matrix import tiles
from kelpy._errors import InvalidValueError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import paired_values
from kelpy.kernels.base import Kernel, checked_kernel
from kelpy.kernels.explanation import Explanation, combined

# Changes base values in place. They are a tile, with a norm for each row and column; or paired values.
Transform = Callable[[Matrix, Vector, Vector], None]


class Composition(Kernel):
    """A function of a base kernel's values and, if `_needs_norms`, of K(x, x) and K(y, y)."""

    _needs_norms = True

    def __init__(self, base: Kernel) -> None:
        self.base = base

    def _transform(self) -> Transform:
        raise NotImplementedError

    def _encode(self, samples: Samples, reference: Any) -> _Composed:
        transform = self._transform()
        base = checked_kernel("base", self.base)._encode(
            samples, None if reference is None else reference.base
        )
        return _Composed(base, transform, self._needs_norms)


class PolynomialKernel(Composition):
    """``(a K + b) ** degree``"""

    _spec_type, _needs_norms = "poly", False

    def __init__(self, base: Kernel, *, degree: float = 2, a: float = 1, b: float = 0) -> None:
        self.base, self.degree, self.a, self.b = base, degree, a, b

    def _transform(self) -> Transform:
        degree, a = _checks.positive("degree", self.degree), _checks.real("a", self.a, 0)
        return functools.partial(_polynomial, degree, a, _checks.real("b", self.b))


def _polynomial(degree: float, a: float, b: float, values: Matrix, *norms: Vector) -> None:
    values *= a
    values += b
    if degree % 1 and (values < 0).any():
        raise InvalidValueError(f"degree must be a whole number where a K + b is negative, not {degree}")
    values **= degree


class RbfKernel(Composition):
    """``exp(-gamma * |x - y|^2)``, with the distance taken in the base kernel's space."""

    _spec_type = "rbf"

    def __init__(self, base: Kernel, *, gamma: float = 1) -> None:
        self.base, self.gamma = base, gamma

    def _transform(self) -> Transform:
        return functools.partial(_rbf, _checks.real("gamma", self.gamma, 0))


def _rbf(gamma: float, values: Matrix, row_norms: Vector, column_norms: Vector) -> None:
    ours, theirs = (row_norms[:, None] if values.ndim == 2 else row_norms) / 2, column_norms / 2
    np.subtract(ours + theirs, values, out=values)
    # Between equal samples, what is left is rounding, and raw tree kernels are large enough for that to show.
    near = np.nonzero(values <= np.maximum(2.0**-46 * theirs, 0))
    ours, theirs = (np.broadcast_to(halves, values.shape)[near] for halves in (ours, theirs))
    values[near] = np.where(abs(ours - theirs) <= 2.0**-50 * theirs, 0, values[near].clip(min=0))
    values *= -2 * gamma
    np.exp(values, out=values)


class NormalizationKernel(Composition):
    """``K(x, y) / sqrt(K(x, x) K(y, y))``, or 0 if either of those is not positive."""

    _spec_type = "norm"

    def _transform(self) -> Transform:
        return _normalize

    def _explain(self, x: Any, y: Any) -> Explanation:
        factors = _inverse_roots(self.base.diag([x, y]))
        return combined([(self.base._explain(x, y), factors[0] * factors[1])])


def _normalize(values: Matrix, row_norms: Vector, column_norms: Vector) -> None:
    # The two roots are taken apart, since the product of two norms may overflow.
    if values.ndim == 2:
        tiles.scale(values, _inverse_roots(row_norms), _inverse_roots(column_norms))
    else:
        values *= _inverse_roots(row_norms)
        values *= _inverse_roots(column_norms)
        values[abs(values - 1) < 1e-15] = 1  # so that `diag` is 1; a tile is spared this pass


def _inverse_roots(norms: Vector) -> Vector:
    return np.where(norms > 0, norms, np.inf) ** -0.5


class _Composed(Encoding):
    def __init__(self, base: Encoding, transform: Transform, has_norms: bool) -> None:
        self.base, self.transform, self.has_norms = base, transform, has_norms
        self.norms = paired_values(base, base) if has_norms else np.zeros(len(base))
        self.loads, self.temporaries = base.loads, max(1, base.temporaries)
        self.index_load = base.index_load

    def prepare(self, columns: Indices) -> tuple[Any, Vector]:
        return self.base.prepare(columns), self.norms[columns]

    def fill(self, rows: Indices, block: tuple[Any, Vector], out: Matrix) -> None:
        self.base.fill(rows, block[0], out)
        self.transform(out, self.norms[rows], block[1])

    def paired(self, rows: Indices, other: _Composed, columns: Indices) -> Vector:
        known = self.has_norms and other is self and np.array_equal(rows, columns)
        values = self.norms[rows] if known else self.base.paired(rows, other.base, columns)
        self.transform(values, self.norms[rows], other.norms[columns])
        return values

    def features(self) -> Any:
        features = self.base.features() if self.transform is _normalize else None
        if features is None:
            return None
        factors = _inverse_roots(self.norms)[:, None]
        return features * factors if isinstance(features, np.ndarray) else features.multiply(factors).tocsr()


class LinearKernelCombination(Kernel):
    """``Σ weights[i] * kernels[i]``. The weights cannot be negative, and are all 1 by default."""

    _spec_type = "linearComb"

    def __init__(self, kernels: Sequence[Kernel], weights: Sequence[float] | None = None) -> None:
        self.kernels, self.weights = kernels, weights

    def _terms(self) -> list[tuple[Kernel, float]]:
        kernels = _checked_kernels(self.kernels)
        weights = [1.0] * len(kernels) if self.weights is None else self.weights
        if np.ndim(weights) != 1 or len(weights) != len(kernels):
            raise InvalidValueError(
                f"weights must have a number for each of the {len(kernels)} kernels: {weights!r}"
            )
        return [(k, _checks.real("each of the weights", w, 0)) for k, w in zip(kernels, weights, strict=True)]

    def _encode(self, samples: Samples, reference: Any) -> Encoding:
        terms = [term for term in self._terms() if term[1]] or self._terms()[:1]
        return SumEncoding(
            _encode_each([kernel for kernel, _ in terms], samples, reference), [w for _, w in terms]
        )

    def _explain(self, x: Any, y: Any) -> Explanation:
        return combined([(kernel._explain(x, y), weight) for kernel, weight in self._terms()])

    def to_spec(self) -> dict[str, Any]:
        return super().to_spec() | {"weights": [weight for _, weight in self._terms()]}  # KeLP needs them


class KernelMultiplication(Kernel):
    """``∏ kernels[i]``"""

    _spec_type = "multiplication"

    def __init__(self, kernels: Sequence[Kernel]) -> None:
        self.kernels = kernels

    def _encode(self, samples: Samples, reference: Any) -> Encoding:
        return ProductEncoding(_encode_each(_checked_kernels(self.kernels), samples, reference))


def weighted_sum(*terms: tuple[Kernel, float]) -> Kernel:
    """One flat combination, for the operators."""
    flat = [
        (part, _checks.real("a kernel's weight", weight, 0) * own)
        for kernel, weight in terms
        for part, own in (kernel._terms() if type(kernel) is LinearKernelCombination else [(kernel, 1)])
    ]
    return LinearKernelCombination([part for part, _ in flat], [weight for _, weight in flat])


def product(*factors: Kernel) -> Kernel:
    groups = (factor.kernels if type(factor) is KernelMultiplication else [factor] for factor in factors)
    return KernelMultiplication([part for group in groups for part in group])


def _checked_kernels(kernels: Any) -> list[Kernel]:
    if not isinstance(kernels, list | tuple) or not kernels:
        raise InvalidValueError(f"kernels must be a list of one or more kernels, not {kernels!r}")
    return [checked_kernel("each of the kernels", kernel) for kernel in kernels]


def _encode_each(kernels: list[Kernel], samples: Samples, reference: _Combined | None) -> list[Encoding]:
    references = [None] * len(kernels) if reference is None else reference.parts
    return [kernel._encode(samples, own) for kernel, own in zip(kernels, references, strict=True)]


class _Combined(Encoding):
    def __init__(self, parts: list[Encoding]) -> None:
        self.parts, self.loads = parts, functools.reduce(np.maximum, [part.loads for part in parts])
        self.index_load = min(part.index_load for part in parts)
        # The neediest part fills `out` before the spare tile exists, so depth alone costs no memory.
        self.order = sorted(range(len(parts)), key=lambda k: -parts[k].temporaries)
        self.temporaries = max(parts[k].temporaries + (rank > 0) for rank, k in enumerate(self.order))

    def prepare(self, columns: Indices) -> list[Any]:
        return [part.prepare(columns) for part in self.parts]

    def _each_paired(self, rows: Indices, other: _Combined, columns: Indices) -> list[Vector]:
        return [
            ours.paired(rows, theirs, columns) for ours, theirs in zip(self.parts, other.parts, strict=True)
        ]


class SumEncoding(_Combined):
    def __init__(self, parts: list[Encoding], weights: list[float]) -> None:
        super().__init__(parts)
        self.weights = weights

    def fill(self, rows: Indices, block: list[Any], out: Matrix) -> None:
        first, *rest = self.order
        self.parts[first].fill(rows, block[first], out)
        if not rest:
            out *= self.weights[first]
            return
        spare = np.empty_like(out)
        for k in rest:
            self.parts[k].fill(rows, block[k], spare)
            tiles.add_scaled(out, self.weights[first] if k == rest[0] else 1, spare, self.weights[k])

    def paired(self, rows: Indices, other: SumEncoding, columns: Indices) -> Vector:
        values = self._each_paired(rows, other, columns)
        return functools.reduce(np.add, [self.weights[k] * values[k] for k in self.order])


class ProductEncoding(_Combined):
    def fill(self, rows: Indices, block: list[Any], out: Matrix) -> None:
        first, *rest = self.order
        self.parts[first].fill(rows, block[first], out)
        spare = np.empty_like(out)
        for k in rest:
            self.parts[k].fill(rows, block[k], spare)
            out *= spare

    def paired(self, rows: Indices, other: ProductEncoding, columns: Indices) -> Vector:
        values = self._each_paired(rows, other, columns)
        return functools.reduce(np.multiply, [values[k] for k in self.order])
