"""What the smoothed partial tree kernel adds to the walk."""
