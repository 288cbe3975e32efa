"""Products of kernels."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from kelpy._parameters import parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.kernels.algebra.combination import KERNELS, Combination, encode_each
from kelpy.kernels.base import Kernel
from kelpy.kernels.parameters import registered


@registered("KernelMultiplication", spec="multiplication")
class KernelMultiplication(Kernel[list[Any]]):
    """A product of kernels, under which two samples are alike only if every part finds them so.

    ``K(x, y) = ∏ kernels[i](x, y)``

    The operator makes one, as in ``a * b``.

    Parameters
    ----------
    kernels : list of Kernel
        The parts. They get the same samples, and each may name its own representation.

    Examples
    --------
    >>> import kelpy
    >>> kernel = kelpy.KernelMultiplication([kelpy.SubTreeKernel(lam=1), kelpy.LinearKernel()])
    >>> example = {"tree": "(N cat)", "words": {"cat": 3}}
    >>> kernel.value(example, example)
    18.0
    """

    kernels: Sequence[Kernel[Any]] = parameter(KERNELS, kw_only=False, key="toCombine")

    _is_pointwise = True

    def _encode(self, samples: Samples, codebook: list[Any] | None) -> ProductEncoding:
        return ProductEncoding(encode_each(self.kernels, samples, codebook))


def product(*factors: Kernel[Any]) -> KernelMultiplication:
    """One flat product, for the operator."""
    kernels: list[Kernel[Any]] = []
    for factor in factors:
        kernels += factor.kernels if type(factor) is KernelMultiplication else [factor]
    return KernelMultiplication(kernels)


class ProductEncoding(Combination):
    def fill(self, rows: Indices, block: list[Any], out: Matrix) -> None:
        first, *rest = self.order
        self.parts[first].fill(rows, block[first], out)
        spare = np.empty_like(out)
        for k in rest:
            self.parts[k].fill(rows, block[k], spare)
            out *= spare

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = self.each_paired(rows, other, columns)
        return functools.reduce(np.multiply, [values[k] for k in self.order])

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        return functools.reduce(operator.mul, self.each_wide(rows, other, columns))
