"""One round of Weisfeiler-Lehman relabelling (Shervashidze et al. 2011).

    label′(v) = the number of the tuple (label(v), sorted labels of v's out-neighbours)

With edge labels, each neighbour is the two words (label, edge's label). An Interner then numbers the tuples
by their whole content, so two different neighbourhoods never share a label.
"""

from libc.stdlib cimport qsort

from kelpy._core.graphs.graph_rows cimport GraphRows
from kelpy._core.support.runtime cimport Arena, i32, i64, reserve, spend

import numpy as np


def neighbourhoods(GraphRows graphs not None, i64 first, i64 stop, const i32[::1] labels not None):
    """Return the tuple of each node of the graphs first..stop, as `Interner.add_all` takes them.

    A node with a negative label gets none.
    """
    graphs.check_range(first, stop)
    if labels.shape[0] != graphs.n_nodes:
        raise ValueError("every node needs a label")
    cdef const i64* arcs = graphs.arc_starts
    cdef i64 first_node = graphs.starts[first], n = graphs.starts[stop] - first_node
    cdef i64 width = 1 if graphs.arc_labels == NULL else 2
    cdef i64 n_arcs = arcs[first_node + n] - arcs[first_node]
    result = np.empty(n + width * n_arcs, np.int32), np.zeros(n + 1, np.int64)
    cdef i32[::1] words = result[0]
    cdef i64[::1] starts = result[1]
    cdef Arena arena = Arena()
    cdef i64* keys = NULL
    cdef const i32* own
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
                    keys[k] = <i64>own[graphs.targets[arcs[node] + k]] * 0x100000000LL
                    if width == 2:
                        keys[k] |= <unsigned int>graphs.arc_labels[arcs[node] + k]
                sort_behind(keys, degree)
                words[at] = labels[node]
                for k in range(degree):
                    words[at + 1 + width * k] = keys[degree + k] >> 32
                    if width == 2:
                        words[at + 2 + 2 * k] = <i32>keys[degree + k]
                n_tuples += 1
                starts[n_tuples] = at = at + 1 + width * degree
                spend(arena, 10 * degree + 10)
    return result[0][:at], result[1][:n_tuples + 1]


cdef inline void sort_behind(i64* keys, i64 n) noexcept nogil:
    """Put the n keys, sorted, right after themselves."""
    cdef i64 k, other, rank
    if n > 24:
        for k in range(n):
            keys[n + k] = keys[k]
        qsort(keys + n, n, sizeof(i64), compare)
        return
    for k in range(n):  # counting ranks has no branch that depends on the keys
        rank = 0
        for other in range(n):
            rank += keys[other] < keys[k] + (other < k)
        keys[n + rank] = keys[k]


cdef int compare(const void* a, const void* b) noexcept nogil:
    return ((<const i64*>a)[0] > (<const i64*>b)[0]) - ((<const i64*>a)[0] < (<const i64*>b)[0])
