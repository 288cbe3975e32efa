"""Compositions and combinations of kernels. They work tile by tile, and in place where they can."""

from kelpy.kernels.algebra.composition import (
    KernelMultiplication,
    LinearKernelCombination,
    NormalizationKernel,
    PolynomialKernel,
    RbfKernel,
    product,
    weighted_sum,
)

__all__ = [
    "KernelMultiplication",
    "LinearKernelCombination",
    "NormalizationKernel",
    "PolynomialKernel",
    "RbfKernel",
    "product",
    "weighted_sum",
]
