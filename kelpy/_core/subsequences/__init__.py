"""Exact explicit features for the kernels that sum over subsequences: of tokens, or of a node's children."""
