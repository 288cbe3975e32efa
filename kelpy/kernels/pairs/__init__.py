"""The kernels on pairs and sets."""

from kelpy.kernels.pairs.alignment import BestPairwiseAlignmentKernel
from kelpy.kernels.pairs.preference import PreferenceKernel
from kelpy.kernels.pairs.products import PairwiseProductKernel, UncrossedPairwiseProductKernel
from kelpy.kernels.pairs.sums import PairwiseSumKernel, UncrossedPairwiseSumKernel

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = [
    "BestPairwiseAlignmentKernel",
    "PairwiseProductKernel",
    "PairwiseSumKernel",
    "PreferenceKernel",
    "UncrossedPairwiseProductKernel",
    "UncrossedPairwiseSumKernel",
]
