"""Tiles, threads, progress and outputs, written once for every kernel. `encoding.py` has the contract."""
