"""The kernels on sequences."""

from kelpy.kernels.sequences.relation import RelationKernel
from kelpy.kernels.sequences.subsequence import SequenceKernel

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = ["RelationKernel", "SequenceKernel"]
