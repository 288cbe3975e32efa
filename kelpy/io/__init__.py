"""Readers: one module for each file format, and one for kernel specs."""
