"""Reads files of samples, and writes results as text."""
