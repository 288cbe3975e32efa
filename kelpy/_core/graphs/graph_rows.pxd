from kelpy._core.support.runtime cimport i32, i64


cdef class GraphRows:
    cdef tuple arrays  # owns what the pointers see
    cdef i64 n_graphs
    cdef i64 n_nodes
    cdef const i64* starts  # graph g has the nodes starts[g] .. starts[g + 1]
    cdef const i64* arc_starts  # node v has the arcs arc_starts[v] .. arc_starts[v + 1]
    cdef const i32* targets  # each counted from its graph's first node
    cdef const i32* labels
    cdef const i32* arc_labels  # or NULL
    cdef const double* weights  # or NULL

    cdef int check_range(self, i64 first, i64 stop) except -1
