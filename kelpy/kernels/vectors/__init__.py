"""The kernels on vectors."""

from kelpy.kernels.vectors.linear import LinearKernel

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = ["LinearKernel"]
