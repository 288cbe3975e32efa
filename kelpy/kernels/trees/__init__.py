"""The tree kernels. Each is the sum of Δ(x, y) over all the nodes x and y of the two trees."""

from kelpy.kernels.trees.base import (
    PartialTreeKernel,
    SmoothedPartialTreeKernel,
    SubSetTreeKernel,
    SubTreeKernel,
)

__all__ = ["PartialTreeKernel", "SmoothedPartialTreeKernel", "SubSetTreeKernel", "SubTreeKernel"]
