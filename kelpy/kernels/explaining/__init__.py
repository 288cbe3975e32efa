"""Splits a kernel's value, or a model's score, for each family of kernels. The kernels' hooks lead here."""
