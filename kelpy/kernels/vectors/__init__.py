"""The kernels on vectors."""

from kelpy.kernels.vectors.linear import LinearKernel

__all__ = ["LinearKernel"]
