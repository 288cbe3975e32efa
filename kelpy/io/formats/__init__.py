"""One reader for each file format. Each is a function `read`, whose keyword arguments are its options."""
