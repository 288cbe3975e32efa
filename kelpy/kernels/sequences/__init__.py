"""The kernels on sequences."""

from kelpy.kernels.sequences.subsequence import RelationKernel, SequenceKernel

__all__ = ["RelationKernel", "SequenceKernel"]
