"""The tree kernels for values beyond float64."""
