"""The shortest-path kernel's features (Borgwardt and Kriegel 2005), over the pairs u ≠ v with a path.

    match:    φ[label u, label v, d] = the number of pairs at the distance d
    product:  φ[label u, label v] = Σ d(u, v)

No table of distances is kept. Without weights, a breadth-first search advances 64 sources at once, one in
each bit of a word; with them, Dijkstra's search takes one source at a time. In a feature's tuple, a distance
is nine significant digits and a power of ten.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from kelpy._core.graphs.distance cimport Distance, rounded, whole_distance
from kelpy._core.graphs.graph_rows cimport GraphRows
from kelpy._core.graphs.node_heap cimport Queued, pop, push
from kelpy._core.graphs.packed_pair cimport high_of, low_of, pack, sort_keys
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport INTERN_STEPS, Arena, i32, i64, reserve, spend, u64

import numpy as np

cdef enum:
    BATCH = 64  # the sources of one breadth-first search: the bits of a word

    # A feature's tuple is (source's label, target's label, digits, exponent), or the labels alone.
    MATCH_WORDS = 4
    PRODUCT_WORDS = 2


class PathOverflow(OverflowError):
    """A path's length does not fit float64, in the graph that has the number `graph`."""

    def __init__(self, graph):
        super().__init__(graph)
        self.graph = graph


cdef struct Node:
    u64 seen  # the sources that have reached it
    u64 frontier  # those that did at the last level
    u64 arriving  # those that do at this one
    double distance  # in Dijkstra's search
    i32 label  # as its graph numbers them


@cython.final
cdef class PathRows:
    """Adds up the paths that a search finds, into one sparse row for each graph."""

    cdef Arena arena
    cdef Interner tuples  # numbers the features
    cdef bint product
    cdef i32* features
    cdef double* values
    cdef i64 n_values
    cdef i64 row_start  # of the current row, among those
    cdef i64* places  # of each feature's last value

    def __cinit__(self, bint product):
        self.arena = Arena()
        self.tuples = Interner()
        self.product = product

    cdef int add(self, i32 source, i32 target, Distance distance, double n_pairs) except -1 nogil:
        """Count `n_pairs` paths from the label `source` to the label `target`."""
        cdef i32 words[MATCH_WORDS]
        words[:] = [source, target, distance.digits, distance.exponent]
        cdef i32 n_known = self.tuples.count
        cdef i32 feature = self.tuples.add(words, PRODUCT_WORDS if self.product else MATCH_WORDS)
        self.places = <i64*>reserve(self.arena, self.places, n_known + 1, sizeof(i64))
        if feature == n_known or self.places[feature] < self.row_start:
            self.features = <i32*>reserve(self.arena, self.features, self.n_values + 1, sizeof(i32))
            self.values = <double*>reserve(self.arena, self.values, self.n_values + 1, sizeof(double))
            self.features[self.n_values] = feature
            self.values[self.n_values] = 0
            self.places[feature] = self.n_values
            self.n_values += 1
        self.values[self.places[feature]] += n_pairs * distance.value if self.product else n_pairs
        return spend(self.arena, INTERN_STEPS)

    cdef i64 finish_row(self) noexcept nogil:
        """Return where the next row starts."""
        self.row_start = self.n_values
        return self.row_start

    cdef tuple arrays(self):
        """Return the features and the values of all the rows."""
        numbers = np.empty(self.n_values, np.int32)
        values = np.empty(self.n_values)
        cdef i32[::1] number_view = numbers
        cdef double[::1] value_view = values
        if self.n_values:
            memcpy(&number_view[0], self.features, self.n_values * sizeof(i32))
            memcpy(&value_view[0], self.values, self.n_values * sizeof(double))
        return numbers, values


@cython.final
cdef class Search:
    """Finds the shortest paths of one graph at a time, and adds them to `rows`."""

    cdef Arena arena
    cdef GraphRows graphs
    cdef PathRows rows

    cdef i64 graph, n_nodes, n_labels
    cdef const i64* arcs
    cdef Node* nodes
    cdef i64* by_label  # pack(label, node), sorted
    cdef i32* labels  # the distinct ones
    cdef i32* reached  # the nodes that the current search must reset
    cdef i32* current  # the nodes of one level
    cdef i32* following  # and of the next
    cdef i64* counts  # [target's label][source's label in its batch]; all 0 between levels
    cdef i64* touched  # the counts that are not 0
    cdef Queued* heap

    def __cinit__(self, GraphRows graphs, PathRows rows):
        self.arena = Arena()
        self.graphs = graphs
        self.rows = rows

    cdef int run(self, i64 graph) except -1 nogil:
        cdef i64 source
        self.load(graph)
        if self.is_weighted():
            for source in range(self.n_nodes):
                self.dijkstra(source)
        else:
            self.prepare_levels()
            source = 0
            while source < self.n_nodes:
                self.breadth_first(self.by_label + source, min(BATCH, self.n_nodes - source))
                source += BATCH
        return 0

    cdef int load(self, i64 graph) except -1 nogil:
        """Sort the graph's nodes by label, number its labels, and mark every node as unreached."""
        cdef i64 k, first = self.graphs.starts[graph], n = self.graphs.starts[graph + 1] - first
        self.graph = graph
        self.n_nodes = n
        self.n_labels = 0
        self.arcs = self.graphs.arc_starts + first
        self.nodes = <Node*>reserve(self.arena, self.nodes, n, sizeof(Node))
        self.by_label = <i64*>reserve(self.arena, self.by_label, n, sizeof(i64))
        self.labels = <i32*>reserve(self.arena, self.labels, n, sizeof(i32))
        self.reached = <i32*>reserve(self.arena, self.reached, n, sizeof(i32))
        for k in range(n):
            self.by_label[k] = pack(self.graphs.labels[first + k], k)
        sort_keys(self.by_label, n)
        for k in range(n):
            if k == 0 or high_of(self.by_label[k]) != high_of(self.by_label[k - 1]):
                self.labels[self.n_labels] = high_of(self.by_label[k])
                self.n_labels += 1
            self.nodes[low_of(self.by_label[k])] = Node(
                seen=0, frontier=0, arriving=0, distance=INFINITY, label=self.n_labels - 1
            )
        return 0

    cdef bint is_weighted(self) noexcept nogil:
        cdef i64 arc
        if self.graphs.weights != NULL:
            for arc in range(self.arcs[0], self.arcs[self.n_nodes]):
                if self.graphs.weights[arc] != 1:
                    return True
        return False

    cdef int prepare_levels(self) except -1 nogil:
        """`following` and `touched` have one spare item, for the write that is not kept."""
        cdef i64 k, n_counts = BATCH * self.n_labels
        self.current = <i32*>reserve(self.arena, self.current, self.n_nodes, sizeof(i32))
        self.following = <i32*>reserve(self.arena, self.following, self.n_nodes + 1, sizeof(i32))
        self.counts = <i64*>reserve(self.arena, self.counts, n_counts, sizeof(i64))
        self.touched = <i64*>reserve(self.arena, self.touched, n_counts + 1, sizeof(i64))
        for k in range(n_counts):
            self.counts[k] = 0
        return 0

    cdef int breadth_first(self, const i64* sources, i64 n_sources) except -1 nogil:
        """Search from a stretch of `by_label`, whose labels are therefore consecutive."""
        cdef Node* nodes = self.nodes
        cdef u64 masks[BATCH]  # for each of those labels, the sources that have it
        cdef i64 k, v, n_reached = n_sources, n_current = n_sources, level = 0
        cdef i32 first_label = nodes[low_of(sources[0])].label
        cdef i32 n_masks = nodes[low_of(sources[n_sources - 1])].label - first_label + 1
        cdef Node* node
        for k in range(n_masks):
            masks[k] = 0
        for k in range(n_sources):
            v = low_of(sources[k])
            self.reached[k] = self.current[k] = v
            nodes[v].seen = nodes[v].frontier = <u64>1 << k
            masks[nodes[v].label - first_label] |= <u64>1 << k
        while n_current:
            level += 1
            n_current = self.follow_arcs(n_current)
            for k in range(n_current):
                v = self.following[k]
                self.current[k] = v
                node = nodes + v
                if node.seen == 0:
                    self.reached[n_reached] = v
                    n_reached += 1
                node.seen |= node.arriving
                node.frontier = node.arriving
                node.arriving = 0
            self.count_level(n_current, masks, n_masks, first_label, whole_distance(level))
        for k in range(n_reached):
            nodes[self.reached[k]].seen = 0
        return 0

    cdef inline i64 follow_arcs(self, i64 n_current) except -1 nogil:
        """List in `following` the nodes at which a source arrives from `current`, and return their number."""
        cdef Node* nodes = self.nodes
        cdef const i32* targets = self.graphs.targets
        cdef const i32* current = self.current
        cdef i32* following = self.following
        cdef i64 k, arc, n_following = 0
        cdef u64 frontier, new
        cdef Node* node
        for k in range(n_current):
            frontier = nodes[current[k]].frontier
            for arc in range(self.arcs[current[k]], self.arcs[current[k] + 1]):
                node = nodes + targets[arc]
                new = frontier & ~node.seen
                # Always written, and kept only at the first arrival: a branch would mispredict.
                following[n_following] = targets[arc]
                n_following += (new != 0) & (node.arriving == 0)
                node.arriving |= new
            spend(self.arena, self.arcs[current[k] + 1] - self.arcs[current[k]])
        return n_following

    cdef int count_level(
        self, i64 n_current, const u64* masks, i32 n_masks, i32 first_label, Distance distance
    ) except -1 nogil:
        """Add the paths that end at the nodes of `current`, once for each pair of labels."""
        cdef i64* counts = self.counts
        cdef i64 k, source, at, n_pairs, n_touched = 0
        cdef const Node* node
        for k in range(n_current):
            node = self.nodes + self.current[k]
            for source in range(n_masks):
                at = BATCH * <i64>node.label + source
                n_pairs = count_bits(node.frontier & masks[source])
                # Always written, and kept only at the first count: a branch would mispredict.
                self.touched[n_touched] = at
                n_touched += (counts[at] == 0) & (n_pairs != 0)
                counts[at] += n_pairs
        for k in range(n_touched):
            at = self.touched[k]
            source = first_label + at % BATCH
            self.rows.add(self.labels[source], self.labels[at // BATCH], distance, counts[at])
            counts[at] = 0
        return 0

    cdef int dijkstra(self, i64 source) except -1 nogil:
        cdef Node* nodes = self.nodes
        cdef i32 source_label = self.labels[nodes[source].label], target_label
        cdef i64 k, arc, target, n_queued = 1, n_reached = 0
        cdef Queued nearest
        cdef double distance
        self.heap = <Queued*>reserve(
            self.arena, self.heap, self.arcs[self.n_nodes] - self.arcs[0] + 1, sizeof(Queued)
        )
        self.heap[0] = Queued(distance=0, node=source)
        nodes[source].distance = 0
        while n_queued:
            nearest = pop(self.heap, n_queued)
            n_queued -= 1
            if nearest.distance > nodes[nearest.node].distance:
                continue
            self.reached[n_reached] = nearest.node
            n_reached += 1
            if nearest.node != source:
                target_label = self.labels[nodes[nearest.node].label]
                self.rows.add(source_label, target_label, rounded(nearest.distance), 1)
            for arc in range(self.arcs[nearest.node], self.arcs[nearest.node + 1]):
                target = self.graphs.targets[arc]
                distance = nearest.distance + self.graphs.weights[arc]
                if distance < nodes[target].distance:
                    nodes[target].distance = distance
                    push(self.heap, n_queued, Queued(distance, target))
                    n_queued += 1
                elif nodes[target].distance == INFINITY:
                    with gil:
                        raise PathOverflow(self.graph)
            spend(self.arena, self.arcs[nearest.node + 1] - self.arcs[nearest.node])
        for k in range(n_reached):
            nodes[self.reached[k]].distance = INFINITY
        return 0


cdef inline i64 count_bits(u64 bits) noexcept nogil:
    """Sums neighbouring bits, then pairs, then nibbles, then bytes: the portable build has no POPCNT."""
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


def features(GraphRows graphs not None, i64 first, i64 stop, bint product):
    """Return the CSR rows of the graphs first..stop, and a new Interner with their features' tuples."""
    graphs.check_range(first, stop)
    cdef PathRows rows = PathRows(product)
    cdef Search search = Search(graphs, rows)
    starts = np.zeros(stop - first + 1, np.int64)
    cdef i64[::1] start_view = starts
    cdef i64 graph
    with nogil:
        for graph in range(first, stop):
            search.run(graph)
            start_view[graph - first + 1] = rows.finish_row()
    numbers, values = rows.arrays()
    return (starts, numbers, values), rows.tuples
