"""The kernels on graphs."""

from kelpy.kernels.graphs.base import ShortestPathKernel, WeisfeilerLehmanKernel, WLSubtreeMapper

__all__ = ["ShortestPathKernel", "WLSubtreeMapper", "WeisfeilerLehmanKernel"]
