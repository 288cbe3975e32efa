"""What users store: specs, model files and pickles, and the stable names in them."""
