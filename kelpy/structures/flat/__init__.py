"""Whole collections as flat arrays, which is what the compiled core computes on."""
