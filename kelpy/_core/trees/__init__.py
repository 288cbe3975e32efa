"""The tree kernels' dynamic programs."""
