"""The tree kernels. Each is the sum of Δ(x, y) over all the nodes x and y of the two trees."""

from kelpy.kernels.trees.partial_tree import PartialTreeKernel
from kelpy.kernels.trees.smoothed.kernel import SmoothedPartialTreeKernel
from kelpy.kernels.trees.subset_tree import SubSetTreeKernel
from kelpy.kernels.trees.subtree import SubTreeKernel

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = ["PartialTreeKernel", "SmoothedPartialTreeKernel", "SubSetTreeKernel", "SubTreeKernel"]
