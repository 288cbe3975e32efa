"""The kernels on pairs and sets."""

from kelpy.kernels.pairs.formulas import (
    BestPairwiseAlignmentKernel,
    PairwiseProductKernel,
    PairwiseSumKernel,
    PreferenceKernel,
    UncrossedPairwiseProductKernel,
    UncrossedPairwiseSumKernel,
)

__all__ = [
    "BestPairwiseAlignmentKernel",
    "PairwiseProductKernel",
    "PairwiseSumKernel",
    "PreferenceKernel",
    "UncrossedPairwiseProductKernel",
    "UncrossedPairwiseSumKernel",
]
