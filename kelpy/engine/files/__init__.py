"""A Gram matrix as a file, which an interrupted call resumes."""
