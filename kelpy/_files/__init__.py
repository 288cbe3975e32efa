"""Bytes to and from the disk, for the layers above. Nothing here knows a structure or a kernel."""
