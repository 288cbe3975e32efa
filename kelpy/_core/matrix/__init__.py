"""Passes over tiles, sparse rows and vectors."""
