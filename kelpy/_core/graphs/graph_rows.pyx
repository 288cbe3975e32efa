"""A collection of graphs as flat arrays, checked once so that the searches can trust them."""

cimport cython

from kelpy._core.support.runtime cimport check_starts


@cython.final
cdef class GraphRows:
    def __cinit__(self, starts, arc_starts, targets, labels, arc_labels=None, weights=None):
        cdef const i64[::1] start_view = starts, arc_start_view = arc_starts
        cdef const i32[::1] target_view = targets, label_view = labels, arc_label_view = arc_labels
        cdef const double[::1] weight_view = weights
        check_starts(start_view, len(labels))
        check_starts(arc_start_view, len(targets))
        if len(arc_starts) != len(labels) + 1 or (len(labels) and labels.min() < 0):
            raise ValueError("every node needs its arcs, and a label that is not negative")
        for values in arc_labels, weights:
            if values is not None and len(values) != len(targets):
                raise ValueError("every arc needs a label or weight, if any has")
        if weights is not None and not (weights > 0).all():
            raise ValueError("weights must be positive")
        self.arrays = starts, arc_starts, targets, labels, arc_labels, weights
        self.n_graphs = len(starts) - 1
        self.n_nodes = len(labels)
        self.starts = &start_view[0]
        self.arc_starts = &arc_start_view[0]
        self.targets = &target_view[0]
        self.labels = &label_view[0]
        if arc_labels is not None:
            self.arc_labels = &arc_label_view[0]
        if weights is not None:
            self.weights = &weight_view[0]
        check_targets(self)

    def __reduce__(self):
        return GraphRows, self.arrays

    cdef int check_range(self, i64 first, i64 stop) except -1:
        if not 0 <= first <= stop <= self.n_graphs:
            raise IndexError(f"the graphs {first}..{stop} are outside 0..{self.n_graphs}")
        return 0


cdef int check_targets(GraphRows graphs) except -1:
    cdef i64 g, arc, size
    for g in range(graphs.n_graphs):
        size = graphs.starts[g + 1] - graphs.starts[g]
        for arc in range(graphs.arc_starts[graphs.starts[g]], graphs.arc_starts[graphs.starts[g + 1]]):
            if not 0 <= graphs.targets[arc] < size:
                raise ValueError(f"an arc of graph {g} leads outside it")
    return 0
