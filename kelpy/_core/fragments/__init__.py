"""The subset tree kernel's fragments, as explicit features."""
