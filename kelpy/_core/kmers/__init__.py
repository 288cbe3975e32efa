"""The loops of the k-mer kernels."""
