"""A search of parameters that computes each distinct matrix once."""
