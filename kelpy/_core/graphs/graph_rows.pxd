from kelpy._core.support.runtime cimport Arena, i32, i64


cdef struct GraphView:
    i32 first_node  # among the nodes of all the rows' graphs
    i32 n_nodes
    i32 n_arcs
    i32 most_degree
    const i32* degrees
    const i32* arcs  # node v has the arcs arcs[v] .. arcs[v + 1]
    const i32* targets
    const i32* labels
    const i32* arc_labels  # or NULL
    const double* weights  # or NULL


cdef class GraphRows:
    cdef tuple owners  # of what the pointers see
    cdef Arena arena
    cdef GraphView* views
    cdef i64 n_graphs
    cdef i64 n_nodes
    cdef i64 n_arcs
    cdef bint has_arc_labels
