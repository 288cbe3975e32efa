"""The shortest-path kernel's features (Borgwardt and Kriegel 2005), over the pairs u ≠ v with a path.

    match:    φ[label u, label v, d] = the number of pairs at the distance d
    product:  φ[label u, label v] = Σ d(u, v)

No table of distances is kept. Without weights, a breadth-first search advances 64 sources at once, one in
each bit of a word; with them, Dijkstra's search takes one source at a time. In a feature's tuple, a distance
is nine significant digits and a power of ten.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from kelpy._core.graphs.distance cimport Distance, rounded, whole_distance
from kelpy._core.graphs.graph_rows cimport GraphRows
from kelpy._core.graphs.node_heap cimport Queued, pop, push
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport Arena, i32, i64, reserve, spend, u64

import numpy as np


class PathOverflow(OverflowError):
    """Its argument is the graph in which a path's length does not fit float64."""


cdef struct Node:
    u64 seen  # the sources that have reached it
    u64 frontier  # those that did at the last level
    u64 arriving  # those that do at this one
    double distance  # in Dijkstra's search
    i32 label  # as its graph numbers them


@cython.final
cdef class Search:
    cdef Arena arena
    cdef GraphRows graphs
    cdef Interner kinds
    cdef bint product
    cdef i32* features  # the rows so far
    cdef double* values
    cdef i64 n_values, row_start
    cdef i64* places  # of each feature's last value

    cdef i64 graph, n_nodes, n_labels
    cdef const i64* arcs
    cdef Node* nodes
    cdef i64* by_label  # label << 32 | node, sorted
    cdef i32* labels  # the distinct ones
    cdef i32* lists  # three lists of nodes
    cdef i64* counts  # by the target's label and the source's run; all 0 between levels
    cdef i64* touched
    cdef Queued* heap

    def __cinit__(self, GraphRows graphs, Interner kinds, bint product):
        self.arena, self.graphs, self.kinds, self.product = Arena(), graphs, kinds, product

    cdef int add(self, i32 source, i32 target, Distance distance, double n_pairs) except -1 nogil:
        cdef i32 words[4]
        words[:] = [source, target, distance.digits, distance.exponent]
        cdef i32 known = self.kinds.count, feature = self.kinds.add(words, 2 if self.product else 4)
        self.places = <i64*>reserve(self.arena, self.places, known + 1, sizeof(i64))
        if feature == known or self.places[feature] < self.row_start:
            self.features = <i32*>reserve(self.arena, self.features, self.n_values + 1, sizeof(i32))
            self.values = <double*>reserve(self.arena, self.values, self.n_values + 1, sizeof(double))
            self.features[self.n_values], self.values[self.n_values] = feature, 0
            self.places[feature] = self.n_values
            self.n_values += 1
        self.values[self.places[feature]] += n_pairs * distance.value if self.product else n_pairs
        return spend(self.arena, 30)

    cdef int run(self, i64 graph) except -1 nogil:
        cdef i64 k, first = self.graphs.starts[graph], n = self.graphs.starts[graph + 1] - first
        self.graph, self.row_start, self.n_nodes, self.n_labels = graph, self.n_values, n, 0
        self.arcs = self.graphs.arc_starts + first
        self.nodes = <Node*>reserve(self.arena, self.nodes, n, sizeof(Node))
        self.by_label = <i64*>reserve(self.arena, self.by_label, n, sizeof(i64))
        self.labels = <i32*>reserve(self.arena, self.labels, n, sizeof(i32))
        self.lists = <i32*>reserve(self.arena, self.lists, 3 * n + 1, sizeof(i32))
        for k in range(n):
            self.by_label[k] = <i64>self.graphs.labels[first + k] << 32 | k
        qsort(self.by_label, n, sizeof(i64), compare)
        for k in range(n):
            if k == 0 or self.by_label[k] >> 32 != self.by_label[k - 1] >> 32:
                self.labels[self.n_labels] = self.by_label[k] >> 32
                self.n_labels += 1
            self.nodes[<i32>self.by_label[k]] = Node(0, 0, 0, INFINITY, self.n_labels - 1)
        if self.is_weighted():
            for k in range(n):
                self.dijkstra(k)
            return 0
        cdef i64 n_counts = 64 * self.n_labels
        self.counts = <i64*>reserve(self.arena, self.counts, n_counts, sizeof(i64))
        self.touched = <i64*>reserve(self.arena, self.touched, n_counts + 1, sizeof(i64))
        for k in range(n_counts):
            self.counts[k] = 0
        for k in range(0, n, 64):
            self.breadth_first(self.by_label + k, min(64, n - k))
        return 0

    cdef bint is_weighted(self) noexcept nogil:
        cdef i64 arc
        if self.graphs.weights != NULL:
            for arc in range(self.arcs[0], self.arcs[self.n_nodes]):
                if self.graphs.weights[arc] != 1:
                    return True
        return False

    cdef int breadth_first(self, const i64* sources, i64 n_sources) except -1 nogil:
        cdef Node* nodes = self.nodes
        cdef const i32* targets = self.graphs.targets
        cdef i32* reached = self.lists
        cdef i32* current = reached + self.n_nodes
        cdef i32* following = current + self.n_nodes
        cdef u64 runs[64]  # the sources that have one label
        cdef i64 k, v, arc, n_following, n_reached = n_sources, n_current = n_sources, level = 0
        cdef i32 first_label = nodes[<i32>sources[0]].label
        cdef i32 n_runs = nodes[<i32>sources[n_sources - 1]].label - first_label + 1
        cdef u64 frontier, new
        cdef Node* node
        for k in range(n_runs):
            runs[k] = 0
        for k in range(n_sources):
            reached[k] = current[k] = v = <i32>sources[k]
            nodes[v].seen = nodes[v].frontier = <u64>1 << k
            runs[nodes[v].label - first_label] |= <u64>1 << k
        while n_current:
            level, n_following = level + 1, 0
            for k in range(n_current):
                frontier = nodes[current[k]].frontier
                for arc in range(self.arcs[current[k]], self.arcs[current[k] + 1]):
                    node = nodes + targets[arc]
                    new = frontier & ~node.seen
                    following[n_following] = targets[arc]  # kept only if new: a branch would mispredict
                    n_following += (new != 0) & (node.arriving == 0)
                    node.arriving |= new
                spend(self.arena, self.arcs[current[k] + 1] - self.arcs[current[k]])
            for k in range(n_following):
                current[k], node = following[k], nodes + following[k]
                if node.seen == 0:
                    reached[n_reached] = following[k]
                    n_reached += 1
                node.seen, node.frontier, node.arriving = node.seen | node.arriving, node.arriving, 0
            n_current = n_following
            self.count_level(current, n_current, runs, n_runs, first_label, whole_distance(level))
        for k in range(n_reached):
            nodes[reached[k]].seen = 0
        return 0

    cdef int count_level(
        self, const i32* reached, i64 n_reached, const u64* runs, i32 n_runs, i32 first_label,
        Distance distance,
    ) except -1 nogil:
        cdef i64* counts = self.counts
        cdef i64 k, run, at, n_pairs, n_touched = 0
        cdef const Node* node
        for k in range(n_reached):
            node = self.nodes + reached[k]
            for run in range(n_runs):
                at, n_pairs = 64 * <i64>node.label + run, count_bits(node.frontier & runs[run])
                self.touched[n_touched] = at
                n_touched += (counts[at] == 0) & (n_pairs != 0)
                counts[at] += n_pairs
        for k in range(n_touched):
            at = self.touched[k]
            self.add(self.labels[first_label + at % 64], self.labels[at // 64], distance, counts[at])
            counts[at] = 0
        return 0

    cdef int dijkstra(self, i64 source) except -1 nogil:
        cdef Node* nodes = self.nodes
        cdef i64 arc, target, n_queued = 1, n_reached = 0
        cdef Queued nearest
        cdef double distance
        self.heap = <Queued*>reserve(
            self.arena, self.heap, self.arcs[self.n_nodes] - self.arcs[0] + 1, sizeof(Queued)
        )
        self.heap[0], nodes[source].distance = Queued(0, source), 0
        while n_queued:
            nearest, n_queued = pop(self.heap, n_queued), n_queued - 1
            if nearest.distance > nodes[nearest.node].distance:
                continue
            self.lists[n_reached] = nearest.node
            n_reached += 1
            if nearest.node != source:
                target = self.labels[nodes[nearest.node].label]
                self.add(self.labels[nodes[source].label], target, rounded(nearest.distance), 1)
            for arc in range(self.arcs[nearest.node], self.arcs[nearest.node + 1]):
                target, distance = self.graphs.targets[arc], nearest.distance + self.graphs.weights[arc]
                if distance < nodes[target].distance:
                    nodes[target].distance = distance
                    push(self.heap, n_queued, Queued(distance, target))
                    n_queued += 1
                elif nodes[target].distance == INFINITY:
                    with gil:
                        raise PathOverflow(self.graph)
            spend(self.arena, self.arcs[nearest.node + 1] - self.arcs[nearest.node])
        for arc in range(n_reached):
            nodes[self.lists[arc]].distance = INFINITY
        return 0


cdef inline i64 count_bits(u64 bits) noexcept nogil:
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


cdef int compare(const void* a, const void* b) noexcept nogil:
    return ((<const i64*>a)[0] > (<const i64*>b)[0]) - ((<const i64*>a)[0] < (<const i64*>b)[0])


def features(GraphRows graphs not None, i64 first, i64 stop, bint product):
    """Return the CSR rows of the graphs first..stop, and a new Interner with their features' tuples."""
    graphs.check_range(first, stop)
    cdef Search search = Search(graphs, Interner(), product)
    starts = np.zeros(stop - first + 1, np.int64)
    cdef i64[::1] start_view = starts
    cdef i64 graph
    with nogil:
        for graph in range(first, stop):
            search.run(graph)
            start_view[graph - first + 1] = search.n_values
    numbers, values = np.empty(search.n_values, np.int32), np.empty(search.n_values)
    cdef i32[::1] number_view = numbers
    cdef double[::1] value_view = values
    if search.n_values:
        memcpy(&number_view[0], search.features, search.n_values * sizeof(i32))
        memcpy(&value_view[0], search.values, search.n_values * sizeof(double))
    return (starts, numbers, values), search.kinds
