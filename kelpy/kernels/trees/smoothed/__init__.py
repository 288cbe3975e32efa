"""The smoothed partial tree kernel, and the similarities between nodes that it takes."""
