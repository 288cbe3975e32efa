"""Some graphs as the searches read them: in place, and checked once so that they can be trusted."""

cimport cython
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.tuple cimport PyTuple_GET_SIZE
from libc.stdint cimport INT32_MAX
from libc.string cimport memset

from kelpy._core.support.int_map cimport spread
from kelpy._core.support.runtime cimport spend, u64

import numpy as np

cdef enum:  # the fields of Arcs
    DEGREES
    TARGETS
    LABELS
    WEIGHTS
    N_FIELDS

cdef enum:
    RECENT_BITS = 11
    N_RECENT = 1 << RECENT_BITS


@cython.final
cdef class GraphRows:
    """Each graph is given by its `Arcs`, of kelpy/structures/flat/arcs.py. Their labels lie end to end."""

    def __cinit__(self, list arcs not None, const i32[::1] labels not None, const i32[::1] arc_labels):
        cdef tuple kept = tuple(arcs)
        self.owners = kept, labels, arc_labels
        self.arena = Arena()
        self.n_graphs = len(kept)
        self.has_arc_labels = arc_labels is not None
        self.views = <GraphView*>self.arena.zeros(self.n_graphs, sizeof(GraphView))
        cdef i64 g
        for g in range(self.n_graphs):
            point_at(self.views + g, kept[g])
            self.n_nodes += self.views[g].n_nodes
            self.n_arcs += self.views[g].n_arcs
        if self.n_nodes >= INT32_MAX:
            raise MemoryError("the graphs have over 2**31 nodes: pass fewer at a time")
        if labels.shape[0] != self.n_nodes or (self.has_arc_labels and arc_labels.shape[0] != self.n_arcs):
            raise ValueError("every node needs a label, and so does every arc if any has one")
        with nogil:
            lay_out(self, &labels[0], &arc_labels[0] if self.has_arc_labels else NULL)


cdef int point_at(GraphView* view, arcs) except -1:
    if not isinstance(arcs, tuple) or PyTuple_GET_SIZE(arcs) != N_FIELDS:  # only a tuple cannot change
        raise TypeError("expected a graph's Arcs")
    cdef PyObject** fields = PySequence_Fast_ITEMS(arcs)
    cdef bytes degrees = <object>fields[DEGREES], targets = <object>fields[TARGETS]
    cdef bytes weights = <object>fields[WEIGHTS]
    view.n_nodes = count_numbers(degrees)
    view.n_arcs = count_numbers(targets)
    view.degrees = <const i32*><const char*>degrees
    view.targets = <const i32*><const char*>targets
    if weights is not None:
        if len(weights) != view.n_arcs * <i64>sizeof(double):
            raise ValueError("every arc of a graph needs a weight, if any has one")
        view.weights = <const double*><const char*>weights
    return 0


cdef i32 count_numbers(bytes numbers) except -1:
    cdef i64 count = len(numbers) // sizeof(i32)
    if count >= INT32_MAX:
        raise MemoryError("a graph has over 2**31 nodes or arcs")
    return count


cdef int lay_out(GraphRows rows, const i32* labels, const i32* arc_labels) except -1 nogil:
    cdef i32* arcs = <i32*>rows.arena.take(rows.n_nodes + rows.n_graphs, sizeof(i32))
    cdef GraphView* view
    cdef i64 g, first_node = 0, first_arc = 0
    for g in range(rows.n_graphs):
        view = rows.views + g
        view.first_node = first_node
        view.labels = labels + first_node
        if arc_labels != NULL:
            view.arc_labels = arc_labels + first_arc
        if not (add_up_degrees(view, arcs + first_node + g) and has_sound_arcs(view)):
            with gil:
                raise ValueError(f"graph {g} has a wrong degree, target or weight")
        first_node += view.n_nodes
        first_arc += view.n_arcs
        spend(rows.arena, <i64>view.n_nodes + view.n_arcs)
    return 0


cdef inline bint add_up_degrees(GraphView* view, i32* arcs) noexcept nogil:
    """Set the view's `arcs` and `most_degree`, and return whether the degrees fit its targets."""
    cdef i64 node, total = 0
    cdef i32 most = 0
    arcs[0] = 0
    for node in range(view.n_nodes):
        total += <unsigned int>view.degrees[node]  # a negative one becomes too large
        arcs[node + 1] = <i32>total
        most = max(most, view.degrees[node])
    view.most_degree = most
    view.arcs = arcs
    return total == view.n_arcs


cdef inline bint has_sound_arcs(const GraphView* view) noexcept nogil:
    cdef i32 arc, n_wrong = 0
    for arc in range(view.n_arcs):
        n_wrong += <unsigned int>view.targets[arc] >= <unsigned int>view.n_nodes
    if n_wrong or view.weights == NULL:
        return n_wrong == 0
    for arc in range(view.n_arcs):
        n_wrong += not view.weights[arc] > 0
    return n_wrong == 0


def number_labels(list groups not None, number_of):
    """Return the labels' numbers, and each group's start. A label that recurs is known by its address."""
    cdef tuple kept = tuple(groups)  # so that no address is used again
    starts = np.empty(len(kept) + 1, np.int64)
    cdef i64[::1] start_view = starts
    cdef i64 k, at = 0
    start_view[0] = 0
    for k in range(len(kept)):
        start_view[k + 1] = start_view[k] + len(<tuple?>kept[k])
    numbers = np.empty(start_view[len(kept)], np.int32)
    cdef i32[::1] number_view = numbers
    cdef PyObject* recent[N_RECENT]
    cdef i32 recent_numbers[N_RECENT]
    cdef PyObject** labels
    cdef i64 slot
    memset(recent, 0, sizeof(recent))
    for group in kept:
        labels = PySequence_Fast_ITEMS(group)
        for k in range(len(<tuple>group)):
            slot = spread(<u64><size_t>labels[k]) >> (64 - RECENT_BITS)
            if recent[slot] != labels[k]:
                recent_numbers[slot] = number_of(<object>labels[k])
                recent[slot] = labels[k]
            number_view[at] = recent_numbers[slot]
            at += 1
    return numbers, starts
