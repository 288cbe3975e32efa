"""What every compiled module shares: memory, interruption, hash tables and SIMD lanes."""
