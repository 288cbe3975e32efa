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
from kelpy._core.graphs.graph_rows cimport GraphRows, GraphView
from kelpy._core.graphs.node_heap cimport Queued, pop, push
from kelpy._core.graphs.packed_pair cimport high_of, low_of, pack, room_to_sort, sorted_keys
from kelpy._core.support.int_map cimport spread
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport INTERN_STEPS, LOOKUP_STEPS, Arena, i32, i64, reserve, spend, u64

import numpy as np

cdef enum:
    BATCH = 64  # the sources of one breadth-first search: the bits of a word

    # A feature's tuple is (source's label, target's label, digits, exponent), or the labels alone.
    MATCH_WORDS = 4
    PRODUCT_WORDS = 2

    MOST_RECENT_BITS = 14  # the table of recent features then still fits the second cache
    MOST_MASKS_TRIED = 8  # trying so many labels costs about as much as picking out those that are there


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


cdef struct Recent:
    i64 ends  # pack(source's label, target's label)
    i64 length  # pack(digits, exponent), or 0 where there is no feature
    i32 feature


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
    cdef Recent* recent  # features, by a quick hash, which spare most of them a search of `tuples`
    cdef i32 recent_bits

    def __cinit__(self, bint product, i64 n_nodes):
        self.arena = Arena()
        self.tuples = Interner()
        self.product = product
        self.recent_bits = 1
        while self.recent_bits < MOST_RECENT_BITS and 1 << self.recent_bits < 4 * n_nodes:
            self.recent_bits += 1
        self.recent = <Recent*>self.arena.zeros(1 << self.recent_bits, sizeof(Recent))

    cdef inline int add(self, i32 source, i32 target, Distance distance, double n_pairs) except -1 nogil:
        """Count `n_pairs` paths from the label `source` to the label `target`. Room must have been made."""
        cdef i64 ends = pack(source, target)
        cdef i64 length = 1 if self.product else pack(distance.digits, distance.exponent)
        cdef Recent* recent = self.recent + (spread(spread(ends) + length) >> (64 - self.recent_bits))
        if recent.ends != ends or recent.length != length:
            recent[0] = Recent(ends=ends, length=length, feature=self.feature_of(source, target, distance))
        self.increase(recent.feature, n_pairs * distance.value if self.product else n_pairs)
        return 0

    cdef i32 feature_of(self, i32 source, i32 target, Distance distance) except -1 nogil:
        cdef i32 words[MATCH_WORDS]
        words[:] = [source, target, distance.digits, distance.exponent]
        cdef i32 n_known = self.tuples.count
        cdef i32 feature = self.tuples.add(words, PRODUCT_WORDS if self.product else MATCH_WORDS)
        if feature == n_known:
            self.places = <i64*>reserve(self.arena, self.places, n_known + 1, sizeof(i64))
            self.places[feature] = -1
        spend(self.arena, INTERN_STEPS)
        return feature

    cdef inline int make_room(self, i64 n_more) except -1 nogil:
        self.features = <i32*>reserve(self.arena, self.features, self.n_values + n_more, sizeof(i32))
        self.values = <double*>reserve(self.arena, self.values, self.n_values + n_more, sizeof(double))
        return 0

    cdef inline void increase(self, i32 feature, double amount) noexcept nogil:
        if self.places[feature] >= self.row_start:
            self.values[self.places[feature]] += amount
            return
        self.features[self.n_values] = feature
        self.values[self.n_values] = amount
        self.places[feature] = self.n_values
        self.n_values += 1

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

    cdef const GraphView* graph
    cdef i64 n_nodes, n_labels
    cdef Node* nodes
    cdef i64* keys  # to sort in
    cdef const i64* by_label  # pack(label, node), sorted
    cdef i32* labels  # the distinct ones
    cdef i32* reached  # the nodes that the current search must reset
    cdef i32* current  # the nodes of one level
    cdef i32* following  # and of the next
    cdef i64* counts  # [target's label][source's label in its batch]; all 0 between levels
    cdef i64* touched  # the counts that are not 0
    cdef i32 mask_of[BATCH]  # each source's label in its batch
    cdef Queued* heap

    def __cinit__(self, GraphRows graphs, PathRows rows):
        self.arena = Arena()
        self.graphs = graphs
        self.rows = rows

    cdef int run(self, i64 graph, i32 share, i32 n_shares) except -1 nogil:
        """Search from one share of the graph's sources. Shares do not change the features' order."""
        self.load(graph)
        cdef bint is_weighted = self.is_weighted()
        cdef i64 step = 1 if is_weighted else BATCH
        cdef i64 k, source, n_searches = (self.n_nodes + step - 1) // step
        if not is_weighted:
            self.prepare_levels()
        for k in range(n_searches * share // n_shares, n_searches * (share + 1) // n_shares):
            source = k * step
            if is_weighted:
                self.dijkstra(source)
            else:
                self.breadth_first(self.by_label + source, min(BATCH, self.n_nodes - source))
        return 0

    cdef int load(self, i64 graph) except -1 nogil:
        """Sort the graph's nodes by label, number its labels, and mark every node as unreached."""
        self.graph = self.graphs.views + graph
        cdef i64 k, n = self.graph.n_nodes
        self.n_nodes = n
        self.n_labels = 0
        self.nodes = <Node*>reserve(self.arena, self.nodes, n, sizeof(Node))
        self.keys = <i64*>reserve(self.arena, self.keys, room_to_sort(n), sizeof(i64))
        self.labels = <i32*>reserve(self.arena, self.labels, n, sizeof(i32))
        self.reached = <i32*>reserve(self.arena, self.reached, n, sizeof(i32))
        for k in range(n):
            self.keys[k] = pack(self.graph.labels[k], k)
        self.by_label = sorted_keys(self.keys, n)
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
        if self.graph.weights != NULL:
            for arc in range(self.graph.n_arcs):
                if self.graph.weights[arc] != 1:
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
            self.mask_of[k] = nodes[v].label - first_label
            masks[self.mask_of[k]] |= <u64>1 << k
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
        cdef const i32* arcs = self.graph.arcs
        cdef const i32* targets = self.graph.targets
        cdef const i32* current = self.current
        cdef i32* following = self.following
        cdef i64 k, arc, n_following = 0, n_arcs = 0
        cdef u64 frontier, new
        cdef Node* node
        for k in range(n_current):
            frontier = nodes[current[k]].frontier
            for arc in range(arcs[current[k]], arcs[current[k] + 1]):
                node = nodes + targets[arc]
                new = frontier & ~node.seen
                # Always written, and kept only at the first arrival: a branch would mispredict.
                following[n_following] = targets[arc]
                n_following += (new != 0) & (node.arriving == 0)
                node.arriving |= new
            n_arcs += arcs[current[k] + 1] - arcs[current[k]]
        spend(self.arena, n_arcs + LOOKUP_STEPS * n_current)
        return n_following

    cdef int count_level(
        self, i64 n_current, const u64* masks, i32 n_masks, i32 first_label, Distance distance
    ) except -1 nogil:
        """Add the paths that end at the nodes of `current`, once for each pair of labels."""
        cdef i64* counts = self.counts
        cdef i64* touched = self.touched
        cdef i64 k, source, at, n_touched = 0
        cdef u64 sources
        for k in range(n_current):
            sources = self.nodes[self.current[k]].frontier
            at = BATCH * <i64>self.nodes[self.current[k]].label
            if n_masks <= MOST_MASKS_TRIED:
                for source in range(n_masks):
                    n_touched += tally(counts, touched + n_touched, at + source, sources & masks[source])
                continue
            while sources:
                source = self.mask_of[lowest_bit(sources)]
                n_touched += tally(counts, touched + n_touched, at + source, sources & masks[source])
                sources &= ~masks[source]
        self.rows.make_room(n_touched)
        for k in range(n_touched):
            at = self.touched[k]
            source = first_label + at % BATCH
            self.rows.add(self.labels[source], self.labels[at // BATCH], distance, counts[at])
            counts[at] = 0
        return 0

    cdef int dijkstra(self, i64 source) except -1 nogil:
        cdef Node* nodes = self.nodes
        cdef i32 source_label = self.labels[nodes[source].label]
        cdef i64 k, arc, target, n_queued = 1, n_reached = 0
        cdef Queued nearest
        cdef double distance, last_distance = 0
        cdef Distance length  # the last distance, rounded
        cdef const i32* arcs = self.graph.arcs
        self.heap = <Queued*>reserve(self.arena, self.heap, <i64>self.graph.n_arcs + 1, sizeof(Queued))
        self.heap[0] = Queued(distance=0, node=source)
        nodes[source].distance = 0
        self.rows.make_room(self.n_nodes)
        while n_queued:
            nearest = pop(self.heap, n_queued)
            n_queued -= 1
            if nearest.distance > nodes[nearest.node].distance:
                continue
            self.reached[n_reached] = nearest.node
            n_reached += 1
            if nearest.node != source:
                if nearest.distance != last_distance:
                    last_distance = nearest.distance
                    length = rounded(last_distance)
                self.rows.add(source_label, self.labels[nodes[nearest.node].label], length, 1)
            for arc in range(arcs[nearest.node], arcs[nearest.node + 1]):
                target = self.graph.targets[arc]
                distance = nearest.distance + self.graph.weights[arc]
                if distance < nodes[target].distance:
                    nodes[target].distance = distance
                    push(self.heap, n_queued, Queued(distance, target))
                    n_queued += 1
                elif nodes[target].distance == INFINITY:
                    with gil:
                        raise PathOverflow(self.graph - self.graphs.views)
            spend(self.arena, self.graph.degrees[nearest.node])
        for k in range(n_reached):
            nodes[self.reached[k]].distance = INFINITY
        return 0


cdef inline i64 tally(i64* counts, i64* next_touched, i64 at, u64 sources) noexcept nogil:
    """Add the sources to one count. Return 1 if they are its first, so that `next_touched` is to be kept."""
    cdef i64 is_first = (counts[at] == 0) & (sources != 0)
    next_touched[0] = at  # always written: a branch would mispredict
    counts[at] += count_bits(sources)
    return is_first


cdef inline i64 lowest_bit(u64 bits) noexcept nogil:
    return count_bits(~bits & (bits - 1))


cdef inline i64 count_bits(u64 bits) noexcept nogil:
    """Sums neighbouring bits, then pairs, then nibbles, then bytes: the portable build has no POPCNT."""
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


def features(GraphRows graphs not None, bint product, i32 share, i32 n_shares):
    """Return the graphs' CSR rows, and a new Interner with their features' tuples.

    The rows count the paths from one share of each graph's nodes.
    """
    if not 0 <= share < n_shares:
        raise ValueError(f"there is no share {share} of {n_shares}")
    cdef PathRows rows = PathRows(product, graphs.n_nodes)
    cdef Search search = Search(graphs, rows)
    starts = np.zeros(graphs.n_graphs + 1, np.int64)
    cdef i64[::1] start_view = starts
    cdef i64 graph
    with nogil:
        for graph in range(graphs.n_graphs):
            search.run(graph, share, n_shares)
            start_view[graph + 1] = rows.finish_row()
    numbers, values = rows.arrays()
    return (starts, numbers, values), rows.tuples
