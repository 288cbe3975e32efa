"""The graph kernels' searches."""
