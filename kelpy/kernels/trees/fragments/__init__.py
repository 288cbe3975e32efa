"""The subset tree kernel's exact explicit features. docs/algorithms.md explains them."""
