from kelpy._core.support.runtime cimport i32, i64


cdef class Forest:
    cdef tuple arrays  # owns what the pointers see
    cdef object parity_array  # likewise
    cdef i64 n_trees
    cdef i64 n_nodes
    cdef const i64* starts  # tree t has the nodes starts[t] .. starts[t + 1], children before parents
    cdef const i32* arities
    cdef const i32* keys  # Δ is 0 between nodes whose keys differ
    cdef const i32* kinds  # nodes of one kind, over the same children, have the same Δ with any other
    cdef const unsigned char* parities  # of each node's depth
    cdef i32 widest  # the largest arity


cdef struct Child:
    i32 group  # of the column nodes with its key; -1 if there are none
    i64 offset  # Δ(row child, column child) is at the sum of their two offsets


cdef inline i64 size_of(Forest forest, i64 tree) noexcept nogil:
    return forest.starts[tree + 1] - forest.starts[tree]
