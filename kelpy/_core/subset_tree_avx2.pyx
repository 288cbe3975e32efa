# The same source, compiled with AVX2. kelpy._simd chooses between the two.
include "subset_tree.pyx"
