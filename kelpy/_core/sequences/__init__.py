"""The sequence kernel's dynamic programs."""
