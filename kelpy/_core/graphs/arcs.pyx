"""Turns a list of edges into each node's sorted arcs, with the repeats merged."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport INT32_MAX

from kelpy._core.graphs.packed_pair cimport high_of, low_of, pack, room_to_sort, sorted_keys
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend


class LabelClash(ValueError):
    """Its arguments are the ends of a repeated edge, and two labels that it has."""


cdef struct Sorted:
    # An arc is pack(its target, its number). The edges' own arcs are numbered first, and then their reverses.
    i64* arcs
    i32* starts  # of each node's arcs
    i64 n_nodes
    i64 n_edges


def merged_arcs(
    const i64[:, ::1] ends not None, i64 n_nodes, bint directed, tuple labels, const double[::1] weights
):
    """Return the degrees and the targets as bytes of int32, the labels, and the weights as bytes of float64.

    Each of the last two is None if the edges have none. A repeated edge has its lowest weight.
    """
    cdef i64 n_edges = ends.shape[0], n_arcs = n_edges if directed else 2 * n_edges
    if ends.shape[1] != 2 or n_nodes < 0:
        raise ValueError("every edge needs two ends, among some nodes")
    if (labels is not None and len(labels) != n_edges) or (weights is not None and len(weights) != n_edges):
        raise ValueError("every edge needs a label or weight, if any has one")
    if max(n_nodes, n_arcs) >= INT32_MAX:
        raise MemoryError("a graph cannot have over 2**31 nodes or arcs")
    cdef Arena arena = Arena()
    cdef Sorted found = Sorted(
        arcs=<i64*>arena.take(n_arcs, sizeof(i64)),
        starts=<i32*>arena.zeros(n_nodes + 1, sizeof(i32)),
        n_nodes=n_nodes,
        n_edges=n_edges,
    )
    cdef i32* degrees = <i32*>arena.take(n_nodes, sizeof(i32))
    cdef i32* targets = <i32*>arena.take(n_arcs, sizeof(i32))
    cdef i64 n_merged
    with nogil:
        group_by_source(&found, &ends[0, 0], directed, arena)
        sort_by_target(&found, arena)
        n_merged = merge_targets(&found, degrees, targets)
    return (
        PyBytes_FromStringAndSize(<char*>degrees, n_nodes * sizeof(i32)),
        PyBytes_FromStringAndSize(<char*>targets, n_merged * sizeof(i32)),
        None if labels is None else merged_labels(&found, labels),
        None if weights is None else merged_weights(&found, &weights[0], arena),
    )


cdef int group_by_source(Sorted* found, const i64* ends, bint directed, Arena arena) except -1 nogil:
    cdef i32* bounds = found.starts  # each is a node's degree, then its arcs' end, and at last their start
    cdef i64 k, edge, source, side, n_sides = 1 if directed else 2
    for k in range(2 * found.n_edges):
        if not 0 <= ends[k] < found.n_nodes:
            with gil:
                raise IndexError(f"there is no node {ends[k]}")
    for side in range(n_sides):
        for edge in range(found.n_edges):
            bounds[ends[2 * edge + side]] += 1
    for k in range(found.n_nodes):
        bounds[k + 1] += bounds[k]
    for side in range(n_sides - 1, -1, -1):
        for edge in range(found.n_edges - 1, -1, -1):
            source = ends[2 * edge + side]
            bounds[source] -= 1
            found.arcs[bounds[source]] = pack(ends[2 * edge + 1 - side], side * found.n_edges + edge)
            spend(arena, LOOKUP_STEPS)
    return 0


cdef int sort_by_target(Sorted* found, Arena arena) except -1 nogil:
    cdef i64* keys = NULL
    cdef i64* arcs
    cdef const i64* in_order
    cdef i64 node, k, degree
    for node in range(found.n_nodes):
        arcs = found.arcs + found.starts[node]
        degree = found.starts[node + 1] - found.starts[node]
        keys = <i64*>reserve(arena, keys, room_to_sort(degree), sizeof(i64))
        for k in range(degree):
            keys[k] = arcs[k]
        in_order = sorted_keys(keys, degree)
        for k in range(degree):
            arcs[k] = in_order[k]
        spend(arena, LOOKUP_STEPS * degree)
    return 0


cdef inline bint is_repeat(const Sorted* found, i64 node, i64 at) noexcept nogil:
    return at > found.starts[node] and high_of(found.arcs[at]) == high_of(found.arcs[at - 1])


cdef inline i64 edge_of(const Sorted* found, i64 at) noexcept nogil:
    cdef i64 number = low_of(found.arcs[at])
    return number if number < found.n_edges else number - found.n_edges


cdef i64 merge_targets(const Sorted* found, i32* degrees, i32* targets) noexcept nogil:
    """Return the number of distinct arcs."""
    cdef i64 node, at, first, n_merged = 0
    for node in range(found.n_nodes):
        first = n_merged
        for at in range(found.starts[node], found.starts[node + 1]):
            if not is_repeat(found, node, at):
                targets[n_merged] = high_of(found.arcs[at])
                n_merged += 1
        degrees[node] = n_merged - first
    return n_merged


cdef tuple merged_labels(const Sorted* found, tuple labels):
    cdef list merged = []
    cdef i64 node, at
    last = None
    for node in range(found.n_nodes):
        for at in range(found.starts[node], found.starts[node + 1]):
            label = labels[edge_of(found, at)]
            if not is_repeat(found, node, at):
                merged.append(label)
            elif label is not last and label != last:
                raise LabelClash((node, high_of(found.arcs[at])), last, label)
            last = label
    return tuple(merged)


cdef bytes merged_weights(const Sorted* found, const double* weights, Arena arena):
    cdef double* merged = <double*>arena.take(found.starts[found.n_nodes], sizeof(double))
    cdef i64 node, at, n_merged = 0
    for node in range(found.n_nodes):
        for at in range(found.starts[node], found.starts[node + 1]):
            if is_repeat(found, node, at):
                merged[n_merged - 1] = min(merged[n_merged - 1], weights[edge_of(found, at)])
            else:
                merged[n_merged] = weights[edge_of(found, at)]
                n_merged += 1
    return PyBytes_FromStringAndSize(<char*>merged, n_merged * sizeof(double))
