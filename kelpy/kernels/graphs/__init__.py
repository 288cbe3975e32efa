"""The kernels on graphs."""

from kelpy.kernels.graphs.mapper import WLSubtreeMapper
from kelpy.kernels.graphs.shortest_path import ShortestPathKernel
from kelpy.kernels.graphs.weisfeiler_lehman import WeisfeilerLehmanKernel

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = ["ShortestPathKernel", "WLSubtreeMapper", "WeisfeilerLehmanKernel"]
