"""The kernels: each is its parameters, and a way to encode samples for the engine."""
