"""The kernels that compare windows of a fixed length, on DNA and proteins."""
