"""One round of Weisfeiler-Lehman relabelling (Shervashidze et al. 2011).

    label′(v) = the number of the tuple (label(v), sorted labels of v's out-neighbours)

With edge labels, each neighbour is the two words (label, edge's label). An Interner then numbers the tuples
by their whole content, so two different neighbourhoods never share a label.
"""

from kelpy._core.graphs.graph_rows cimport GraphRows
from kelpy._core.graphs.packed_pair cimport high_of, low_of, pack, sort_keys
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend

import numpy as np

cdef enum:
    MOST_RANKED = 24  # up to this many keys, comparing all the pairs is faster than qsort


def neighbourhoods(GraphRows graphs not None, i64 first, i64 stop, const i32[::1] labels not None):
    """Return the tuple of each node of the graphs first..stop, as `Interner.add_all` takes them.

    A node with a negative label gets none.
    """
    graphs.check_range(first, stop)
    if labels.shape[0] != graphs.n_nodes:
        raise ValueError("every node needs a label")
    cdef const i64* arcs = graphs.arc_starts
    cdef i64 first_node = graphs.starts[first], n = graphs.starts[stop] - first_node
    cdef bint labelled_arcs = graphs.arc_labels != NULL
    cdef i64 width = 2 if labelled_arcs else 1  # words for a neighbour
    cdef i64 n_arcs = arcs[first_node + n] - arcs[first_node]
    words = np.empty(n + width * n_arcs, np.int32)
    starts = np.zeros(n + 1, np.int64)
    cdef i32[::1] word_view = words
    cdef i64[::1] start_view = starts
    cdef Arena arena = Arena()
    cdef i64* keys = NULL  # a node's neighbours, and then the same in order
    cdef const i32* own
    cdef i32 arc_label
    cdef i64 g, node, k, degree, at = 0, n_tuples = 0
    with nogil:
        for g in range(first, stop):
            own = &labels[graphs.starts[g]]
            for node in range(graphs.starts[g], graphs.starts[g + 1]):
                if labels[node] < 0:
                    continue
                degree = arcs[node + 1] - arcs[node]
                keys = <i64*>reserve(arena, keys, 2 * degree, sizeof(i64))
                for k in range(degree):
                    arc_label = graphs.arc_labels[arcs[node] + k] if labelled_arcs else 0
                    keys[k] = pack(own[graphs.targets[arcs[node] + k]], arc_label)
                sort_behind(keys, degree)
                write_tuple(&word_view[at], labels[node], keys + degree, degree, labelled_arcs)
                at += 1 + width * degree
                n_tuples += 1
                start_view[n_tuples] = at
                spend(arena, LOOKUP_STEPS * (degree + 1))
    return words[:at], starts[:n_tuples + 1]


cdef inline void write_tuple(
    i32* words, i32 label, const i64* neighbours, i64 degree, bint labelled_arcs
) noexcept nogil:
    cdef i64 k
    words[0] = label
    for k in range(degree):
        if labelled_arcs:
            words[1 + 2 * k] = high_of(neighbours[k])
            words[2 + 2 * k] = low_of(neighbours[k])
        else:
            words[1 + k] = high_of(neighbours[k])


cdef inline void sort_behind(i64* keys, i64 n) noexcept nogil:
    """Put the n keys, sorted, right after themselves."""
    cdef i64 k, other, rank
    if n > MOST_RANKED:
        for k in range(n):
            keys[n + k] = keys[k]
        sort_keys(keys + n, n)
        return
    for k in range(n):
        rank = 0
        for other in range(n):
            # Counts the smaller keys and the earlier equal ones, without a branch that would mispredict.
            rank += keys[other] < keys[k] + (other < k)
        keys[n + rank] = keys[k]
