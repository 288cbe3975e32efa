"""The subset tree kernel's exact explicit features. docs/architecture.md explains them."""
