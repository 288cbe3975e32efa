"""Explicit features: the calls that offer them, and what finding them takes for any kernel."""
