"""GraphHopper's counts (Feragen et al. 2013): M(v)[a, b] shortest paths of b arcs have v at position a.

The shortest paths from a source s form an acyclic graph. In it, σ(v) paths lead from s to v, and below(v)[k]
paths of k arcs start at v.

    σ(v) = Σ σ(u), over the arcs (u, v)              below(v)[k] = Σ below(w)[k − 1], over the arcs (v, w)
    M(v)[d(s, v), d(s, v) + k] += σ(v) below(v)[k]

A row of the table has M[a, b] at b (b + 1) / 2 + a, so the rows of two graphs agree as far as both go.
"""

cimport cython
from libc.string cimport memcpy, memset

from kelpy._core.graphs.graph_rows cimport GraphRows, GraphView
from kelpy._core.support.runtime cimport Arena, i32, i64, reserve, spend, u64
from kelpy._core.support.wide cimport Wide, wide_of, wide_product, wide_sum

import numpy as np

cdef enum:
    BATCH = 64  # the sources of one search for the diameter: the bits of a word
    UNREACHED = 1 << 30  # as a depth

ctypedef fused Count:
    double
    Wide

WIDE = np.dtype([("fraction", np.float64), ("exponent", np.int64)])


def diameters(GraphRows graphs not None):
    """Return the most arcs on a shortest path, for each graph."""
    result = np.empty(graphs.n_graphs, np.int64)
    cdef i64[::1] found = result
    cdef Arena arena = Arena()
    cdef i64 g
    with nogil:
        for g in range(graphs.n_graphs):
            found[g] = diameter_of(graphs.views + g, arena)
    return result


cdef i64 diameter_of(const GraphView* graph, Arena arena) except -1 nogil:
    cdef i64 node, batch, level, most = 0, n = graph.n_nodes
    cdef u64* seen = <u64*>arena.take(2 * n, sizeof(u64))  # the sources that have reached each node
    cdef u64* before = seen + n
    for batch in range((n + BATCH - 1) // BATCH):
        memset(seen, 0, 2 * n * sizeof(u64))
        for node in range(BATCH * batch, min(n, BATCH * (batch + 1))):
            seen[node] = <u64>1 << (node % BATCH)
        level = 0
        while advance(graph, seen, before):
            level += 1
            spend(arena, n + graph.n_arcs)
        most = max(most, level)
    arena.release(seen)
    return most


cdef inline bint advance(const GraphView* graph, u64* seen, u64* before) noexcept nogil:
    """Take every source one arc further. Return whether any reached a new node."""
    cdef i64 node, arc
    cdef u64 new = 0
    memcpy(before, seen, graph.n_nodes * sizeof(u64))
    for node in range(graph.n_nodes):
        if before[node]:
            for arc in range(graph.arcs[node], graph.arcs[node + 1]):
                seen[graph.targets[arc]] |= before[node]
    for node in range(graph.n_nodes):
        new |= seen[node] ^ before[node]
    return new != 0


cdef inline void put(Count* count, double value) noexcept nogil:
    if Count is double:
        count[0] = value
    else:
        count[0] = wide_of(value)


cdef inline Count plus(Count a, Count b) noexcept nogil:
    if Count is double:
        return a + b
    else:
        return wide_sum(a, b)


cdef inline Count times(Count a, Count b) noexcept nogil:
    if Count is double:
        return a * b
    else:
        return wide_product(a, b)


cdef inline void add_multiple(Count* sums, Count factor, const Count* counts, i64 n) noexcept nogil:
    cdef i64 k
    for k in range(n):
        sums[k] = plus(sums[k], times(factor, counts[k]))


cdef struct Place:
    # A node of the acyclic graph, in the order of the search.
    i32 node
    i32 depth
    i32 first_child
    i32 height  # the length of its `below`
    i64 below  # where that starts


@cython.final
cdef class Paths:
    """The shortest paths from one source at a time."""

    cdef Arena arena
    cdef const GraphView* graph
    cdef i64 n_lengths
    cdef const double[:, ::1] vectors
    cdef bint has_vectors

    cdef i64 n_places
    cdef Place* places
    cdef i32* depths  # of each node
    cdef i32* place_of  # each node
    cdef i32* children  # as nodes during the search, and then as places
    cdef void* sigmas  # of each place
    cdef void* belows

    cdef int open(self, const GraphView* graph, i64 n_lengths) except -1:
        cdef i64 node, n = graph.n_nodes
        self.arena = Arena()
        self.graph = graph
        self.n_lengths = n_lengths
        self.places = <Place*>self.arena.take(n + 1, sizeof(Place))
        self.depths = <i32*>self.arena.take(n, sizeof(i32))
        self.place_of = <i32*>self.arena.take(n, sizeof(i32))
        self.children = <i32*>self.arena.take(<i64>graph.n_arcs + 1, sizeof(i32))
        self.sigmas = self.arena.take(n, sizeof(Wide))
        for node in range(n):
            self.depths[node] = UNREACHED
        return 0

    cdef i64 search(self, i32 source) except -1 nogil:
        """Lay out the acyclic graph, and return the room that all its `below`s take."""
        cdef const GraphView* graph = self.graph
        cdef Place* places = self.places
        cdef i32* depths = self.depths
        cdef i32 arc, node, target, depth, height, k = 0, n_places = 1, n_children = 0
        cdef i64 room = 0
        places[0].node = source
        depths[source] = 0
        while k < n_places:
            node = places[k].node
            depth = depths[node]
            places[k].depth = depth
            places[k].first_child = n_children
            self.place_of[node] = k
            for arc in range(graph.arcs[node], graph.arcs[node + 1]):
                target = graph.targets[arc]
                # Both are always written, and only sometimes kept: branches would mispredict.
                places[n_places].node = target
                n_places += depths[target] == UNREACHED
                self.children[n_children] = target
                n_children += depths[target] > depth
                depths[target] = min(depths[target], depth + 1)
            k += 1
        places[n_places].first_child = n_children
        self.n_places = n_places
        if places[n_places - 1].depth >= self.n_lengths:
            with gil:
                raise ValueError("the graph has a shortest path that is longer than its diameter")
        for k in range(n_places - 1, -1, -1):
            depths[places[k].node] = UNREACHED
            height = 0
            for arc in range(places[k].first_child, places[k + 1].first_child):
                self.children[arc] = self.place_of[self.children[arc]]
                height = max(height, places[self.children[arc]].height)
            places[k].height = height + 1
            places[k].below = room
            room += height + 1
        return room


cdef int count_paths(Paths paths, Count* table, i64 n_rows) except -1 nogil:
    """Until the end, a row has M[a, b] by a and then by b, so that each `below` is added in one stretch."""
    cdef i64 row, room, width = paths.n_lengths * (paths.n_lengths + 1) // 2
    cdef i32 source
    for source in range(paths.graph.n_nodes):
        room = paths.search(source)
        paths.belows = reserve(paths.arena, paths.belows, room, sizeof(Count))
        memset(paths.belows, 0, room * sizeof(Count))
        count_downwards(paths, <Count*>paths.sigmas)
        count_upwards(paths, table, width)
    cdef Count* spare = <Count*>paths.arena.take(width, sizeof(Count))
    for row in range(n_rows):
        order_by_length(table + row * width, spare, paths.n_lengths)
        spend(paths.arena, width)
    return 0


cdef inline void count_downwards(Paths paths, Count* sigmas) noexcept nogil:
    cdef i64 k, arc
    memset(sigmas, 0, paths.n_places * sizeof(Count))
    put(sigmas, 1)
    for k in range(paths.n_places):
        for arc in range(paths.places[k].first_child, paths.places[k + 1].first_child):
            sigmas[paths.children[arc]] = plus(sigmas[paths.children[arc]], sigmas[k])


cdef inline int count_upwards(Paths paths, Count* table, i64 width) except -1 nogil:
    cdef Count* belows = <Count*>paths.belows
    cdef Count* sigmas = <Count*>paths.sigmas
    cdef Count* below
    cdef Count* cells
    cdef Count weight
    cdef const Place* place
    cdef const Place* child
    cdef i64 k, arc, j, n_passes
    for k in range(paths.n_places - 1, -1, -1):
        place = paths.places + k
        below = belows + place.below
        put(below, 1)
        for arc in range(place.first_child, place[1].first_child):
            child = paths.places + paths.children[arc]
            for j in range(child.height):
                below[j + 1] = plus(below[j + 1], belows[child.below + j])
        n_passes = paths.graph.degrees[place.node] + 1
        cells = table + start_of_position(place.depth, paths.n_lengths)
        if paths.has_vectors:
            n_passes += paths.vectors.shape[1]
            for j in range(paths.vectors.shape[1]):
                if paths.vectors[place.node, j] != 0:
                    put(&weight, paths.vectors[place.node, j])
                    add_multiple(cells + j * width, times(weight, sigmas[k]), below, place.height)
        else:
            add_multiple(cells + place.node * width, sigmas[k], below, place.height)
        spend(paths.arena, n_passes * place.height)
    return 0


cdef inline i64 start_of_position(i64 position, i64 n_lengths) noexcept nogil:
    return position * n_lengths - position * (position - 1) // 2


cdef inline void order_by_length(Count* row, Count* spare, i64 n_lengths) noexcept nogil:
    cdef i64 position, length, at = 0
    memcpy(spare, row, start_of_position(n_lengths, n_lengths) * sizeof(Count))
    for position in range(n_lengths):
        for length in range(position, n_lengths):
            row[length * (length + 1) // 2 + position] = spare[at]
            at += 1


def table(GraphRows graphs not None, i64 graph, i64 diameter, const double[:, ::1] vectors, bint wide):
    """Return a row M(v) for each node; or with `vectors`, a row Σ vectors[v, j] M(v) for each j.

    Its items are floats, which may overflow; or if `wide`, a fraction and an exponent each.
    """
    if not 0 <= graph < graphs.n_graphs:
        raise IndexError(f"there is no graph {graph}")
    cdef const GraphView* view = graphs.views + graph
    if not 0 <= diameter <= view.n_nodes or (vectors is not None and vectors.shape[0] != view.n_nodes):
        raise ValueError("the diameter and the vectors must fit the graph's nodes")
    cdef Paths paths = Paths()
    paths.open(view, diameter + 1)
    paths.vectors = vectors
    paths.has_vectors = vectors is not None
    cdef i64 n_rows = vectors.shape[1] if paths.has_vectors else view.n_nodes
    result = np.zeros((n_rows, (diameter + 1) * (diameter + 2) // 2), WIDE if wide else np.float64)
    cdef unsigned char[::1] raw = result.reshape(-1).view(np.uint8)
    with nogil:
        if wide:
            count_paths(paths, <Wide*>&raw[0], n_rows)
        else:
            count_paths(paths, <double*>&raw[0], n_rows)
    return result
