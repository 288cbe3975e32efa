# The same source, compiled with AVX2. kelpy._simd chooses between the two.
include "partial_tree.pyx"
