"""Compositions and combinations of kernels. They work tile by tile, and in place where they can."""

from kelpy.kernels.algebra.normalization import NormalizationKernel
from kelpy.kernels.algebra.polynomial import PolynomialKernel
from kelpy.kernels.algebra.products import KernelMultiplication
from kelpy.kernels.algebra.rbf import RbfKernel
from kelpy.kernels.algebra.sums import LinearKernelCombination

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = [
    "KernelMultiplication",
    "LinearKernelCombination",
    "NormalizationKernel",
    "PolynomialKernel",
    "RbfKernel",
]
