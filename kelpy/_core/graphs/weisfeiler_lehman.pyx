"""Weisfeiler-Lehman relabelling (Shervashidze et al. 2011), and each graph's counts of the labels.

    label₀(v) = the number of the tuple (FIRST_ROUND, v's own label)
    label′(v) = the number of the tuple (label(v), sorted labels of v's out-neighbours)

With edge labels, each neighbour is the two words (label, edge's label). Tuples are compared by their whole
content, so two different neighbourhoods never share a label.

A `Part` holds some of the graphs. In each round it lists its nodes' distinct tuples, and those are then
numbered: by an Interner, part after part, or by `merge`, shard beside shard. If private labels are not
wanted, one that a single graph has gets a negative number, and counts only toward that graph's own value.
A node that is alone with its label stays so, and *retires* from later rounds. In large graphs, most do.
"""

cimport cython
from libc.stdint cimport INT32_MAX
from libc.string cimport memset

from kelpy._core.graphs.graph_rows cimport GraphRows, GraphView
from kelpy._core.graphs.packed_pair cimport high_of, low_of, pack, room_to_sort, sorted_keys
from kelpy._core.graphs.tuple_set cimport (
    BATCH,
    LOCAL,
    WANTED,
    Draft,
    TupleSet,
    add_drafts,
    close_set,
    collect_numbers,
    deal,
    drafted,
    end_of,
    merge_shard,
    mix,
    open_set,
)
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend, u64

cdef enum:
    FIRST_WORD = -1  # of the tuples of round 0
    FIRST_PRIVATE = -2  # a private label counts down from this, by the first node that has it
    N_DEGREES = 16  # that are told apart in sorting the nodes

FIRST_ROUND = FIRST_WORD


cdef struct Row:
    i32 n_active  # of the graph's nodes
    i64 n_counts
    double private  # the sum of the squared counts of its private labels


cdef struct Count:
    i32 graph
    i32 label
    i32 n_nodes


@cython.final
cdef class Part:
    """`first_node` counts the nodes of the parts before it.

    With shards, its tuples are for `merge`. Without, they come in the nodes' order, for `number_with`.
    """

    cdef Arena arena
    cdef GraphRows graphs
    cdef i64 first_node
    cdef i32 n_shards
    cdef bint with_private
    cdef i64 n_rounds  # that are finished
    cdef bint is_in_round
    cdef TupleSet tuples
    cdef i64* keys  # to sort one node's neighbours in
    cdef Row* rows
    cdef Count* counts
    cdef readonly i64 n_counts

    # Each has a stretch for each graph, from its first node on.
    cdef i32* labels
    cdef i32* active  # the nodes that have not retired
    cdef i32* indices  # of those nodes' tuples

    def __cinit__(self, GraphRows graphs not None, i64 first_node, i32 n_shards, bint with_private):
        if n_shards < 0 or first_node < 0:
            raise ValueError("the numbers of shards and of earlier nodes cannot be negative")
        if first_node >= INT32_MAX + FIRST_PRIVATE - graphs.n_nodes:
            raise MemoryError("the graphs have over 2**31 nodes: pass fewer at a time")
        self.arena = Arena()
        self.graphs = graphs
        self.first_node = first_node
        self.n_shards = n_shards
        self.with_private = with_private
        self.rows = <Row*>self.arena.take(graphs.n_graphs, sizeof(Row))
        self.labels = <i32*>self.arena.take(graphs.n_nodes, sizeof(i32))
        self.active = <i32*>self.arena.take(graphs.n_nodes, sizeof(i32))
        self.indices = <i32*>self.arena.take(graphs.n_nodes, sizeof(i32))
        cdef const GraphView* graph
        cdef i64 g
        with nogil:
            for g in range(graphs.n_graphs):
                graph = graphs.views + g
                self.rows[g] = Row(n_active=graph.n_nodes, n_counts=0, private=0)
                sort_by_degree(graph, N_DEGREES - 1 if n_shards else 0, self.active + graph.first_node)

    def begin_round(self, Interner known=None):
        """List the nodes' tuples. Those that `known` has take its numbers, and the rest go into shards."""
        if self.is_in_round:
            raise ValueError("a round cannot begin within another")
        cdef Interner beyond = None if known is None else Interner(known)
        cdef i64 g, k, width = 2 if self.graphs.has_arc_labels else 1  # words for a neighbour
        cdef i64 n_active = 0
        with nogil:
            for g in range(self.graphs.n_graphs):
                n_active += self.rows[g].n_active
            open_set(&self.tuples, self.arena, n_active, 2 * n_active + width * self.graphs.n_arcs)
            for g in range(self.graphs.n_graphs):
                self.list_tuples(g)
            close_set(&self.tuples, self.arena)
            if beyond is not None:
                beyond.add_many(self.tuples.words, self.tuples.starts, self.tuples.size, self.tuples.numbers)
                for k in range(self.tuples.size):
                    if self.tuples.numbers[k] >= beyond.first:
                        self.tuples.numbers[k] = WANTED
            if self.n_shards:
                deal(&self.tuples, self.arena, self.n_shards)
        self.is_in_round = True

    cdef int list_tuples(self, i64 g) except -1 nogil:
        cdef const GraphView* graph = self.graphs.views + g
        cdef const i32* active = self.active + graph.first_node
        cdef i32* indices = self.indices + graph.first_node
        cdef i32 n_before = self.tuples.size
        cdef i64 k, batch, done = 0, n_active = self.rows[g].n_active
        cdef Draft drafts[BATCH]
        self.keys = <i64*>reserve(self.arena, self.keys, room_to_sort(graph.most_degree), sizeof(i64))
        while done < n_active:
            batch = min(BATCH, n_active - done)
            spend(self.arena, LOOKUP_STEPS * self.write_drafts(graph, active + done, batch, drafts))
            add_drafts(&self.tuples, drafts, batch, indices + done)
            done += batch
        for k in range(n_active):
            self.tuples.numbers[indices[k]] = WANTED if self.with_private | (indices[k] < n_before) else LOCAL
        return 0

    cdef inline i64 write_drafts(
        self, const GraphView* graph, const i32* nodes, i64 n, Draft* drafts
    ) noexcept nogil:
        """Return the number of words."""
        cdef const i32* labels = self.labels + graph.first_node
        cdef i32* words = end_of(&self.tuples)
        cdef i64 k
        for k in range(n):
            if self.n_rounds == 0:
                drafts[k] = draft_own_label(&self.tuples, words, graph.labels[nodes[k]])
            else:
                drafts[k] = draft_neighbourhood(&self.tuples, words, graph, labels, nodes[k], self.keys)
            words += drafts[k].length
        return words - end_of(&self.tuples)

    def number_with(self, Interner features not None):
        """Add the round's tuples to `features`, in the order in which the nodes have them."""
        self.require_round()
        with nogil:
            features.add_many(self.tuples.words, self.tuples.starts, self.tuples.size, self.tuples.numbers)

    def finish_round(self, const i64[::1] first_numbers=None):
        """Relabel the nodes, and count. After `merge`, pass the number from which each shard continues."""
        self.require_round()
        if self.n_shards != (0 if first_numbers is None else first_numbers.shape[0]):
            raise ValueError("every shard needs a first number")
        cdef i32* tally = <i32*>self.arena.zeros(self.tuples.size, sizeof(i32))
        cdef i64 g
        self.is_in_round = False
        with nogil:
            if self.n_shards:
                collect_numbers(&self.tuples, &first_numbers[0])
            for g in range(self.graphs.n_graphs):
                self.relabel(g, tally)
        self.arena.release(tally)
        self.n_rounds += 1

    cdef int require_round(self) except -1:
        if not self.is_in_round:
            raise ValueError("no round has begun")
        return 0

    cdef int relabel(self, i64 g, i32* tally) except -1 nogil:
        """`tally` has a 0 for each tuple, and is left so."""
        cdef const GraphView* graph = self.graphs.views + g
        cdef Row* row = self.rows + g
        cdef i32* labels = self.labels + graph.first_node
        cdef i32* active = self.active + graph.first_node
        cdef const i32* indices = self.indices + graph.first_node
        cdef i32* numbers = self.tuples.numbers
        self.counts = <Count*>reserve(self.arena, self.counts, self.n_counts + row.n_active, sizeof(Count))
        cdef Count* counts = self.counts + self.n_counts
        cdef i32 k, node, label, n_nodes, n_counts = 0, n_active = 0
        cdef i64 private = graph.n_nodes - row.n_active
        for k in range(row.n_active):
            tally[indices[k]] += 1
        for k in range(row.n_active):
            node = active[k]
            label = numbers[indices[k]]
            n_nodes = tally[indices[k]]  # 0 after the label's first node
            tally[indices[k]] = 0
            if label == LOCAL:
                label = FIRST_PRIVATE - (self.first_node + graph.first_node + node)
                numbers[indices[k]] = label
                private += <i64>n_nodes * n_nodes
            labels[node] = label
            # Both are always written, and only sometimes kept: branches would mispredict.
            counts[n_counts] = Count(graph=g, label=label, n_nodes=n_nodes)
            n_counts += (label >= 0) & (n_nodes > 0)
            active[n_active] = node
            n_active += (label >= 0) | (n_nodes != 1)
        spend(self.arena, LOOKUP_STEPS * (<i64>row.n_active + 1))
        row.n_active = n_active
        row.n_counts += n_counts
        row.private += private
        self.n_counts += n_counts
        return 0

    def write(
        self, i64 first, i64[::1] starts not None, i32[::1] features not None, double[::1] values not None,
        double[::1] private not None,
    ):
        """Put its rows into CSR arrays, from the entry `first` on. `starts` and `private` are its graphs'."""
        cdef i64 g, k, end = first
        if not starts.shape[0] == private.shape[0] == self.graphs.n_graphs:
            raise ValueError("every graph needs a start and a private value")
        if features.shape[0] != values.shape[0] or not 0 <= first <= values.shape[0] - self.n_counts:
            raise ValueError("every count needs room for a feature and a value")
        cdef const Count* count
        with nogil:
            for g in range(self.graphs.n_graphs):
                end += self.rows[g].n_counts
                starts[g] = end
                private[g] = self.rows[g].private
            for k in range(self.n_counts - 1, -1, -1):  # each row fills from its end down to its start
                count = self.counts + k
                starts[count.graph] -= 1
                features[starts[count.graph]] = count.label
                values[starts[count.graph]] = count.n_nodes


cdef inline void sort_by_degree(const GraphView* graph, i32 highest, i32* nodes) noexcept nogil:
    """Degrees over `highest` count as that. In this order, the loops over neighbours seldom mispredict."""
    cdef i32 places[N_DEGREES + 1]
    cdef i32 node, degree
    memset(places, 0, sizeof(places))
    for node in range(graph.n_nodes):
        places[min(graph.degrees[node], highest) + 1] += 1
    for degree in range(highest):
        places[degree + 1] += places[degree]
    for node in range(graph.n_nodes):
        degree = min(graph.degrees[node], highest)
        nodes[places[degree]] = node
        places[degree] += 1


cdef inline Draft draft_own_label(const TupleSet* tuples, i32* words, i32 label) noexcept nogil:
    words[0] = FIRST_WORD
    words[1] = label
    return drafted(tuples, 2, mix(0, <unsigned int>label))


cdef inline Draft draft_neighbourhood(
    const TupleSet* tuples, i32* words, const GraphView* graph, const i32* labels, i32 node, i64* keys
) noexcept nogil:
    cdef i64 k, first = graph.arcs[node], degree = graph.degrees[node]
    cdef const i32* targets = graph.targets + first
    cdef const i64* neighbours
    cdef u64 mixed = mix(0, <unsigned int>labels[node])
    words[0] = labels[node]
    if graph.arc_labels == NULL:
        for k in range(degree):
            keys[k] = labels[targets[k]]
        neighbours = sorted_keys(keys, degree)
        for k in range(degree):
            words[1 + k] = <i32>neighbours[k]
            mixed = mix(mixed, neighbours[k])
        return drafted(tuples, 1 + degree, mixed)
    for k in range(degree):
        keys[k] = pack(labels[targets[k]], graph.arc_labels[first + k])
    neighbours = sorted_keys(keys, degree)
    for k in range(degree):
        words[1 + 2 * k] = high_of(neighbours[k])
        words[2 + 2 * k] = low_of(neighbours[k])
        mixed = mix(mixed, neighbours[k])
    return drafted(tuples, 1 + 2 * degree, mixed)


def merge(list parts not None, i32 first, i32 stop):
    """Number the parts' tuples from 0 in each of the shards first..stop. Return how many each has."""
    if not 0 <= first < stop or not parts:
        raise ValueError("a merge needs some parts and some shards")
    cdef tuple kept = tuple(parts)
    cdef Arena arena = Arena()
    cdef i64 k, n_parts = len(kept)
    cdef TupleSet** sets = <TupleSet**>arena.take(n_parts, sizeof(TupleSet*))
    cdef Part part
    for k in range(n_parts):
        part = kept[k]
        if part is None or not (part.is_in_round and stop <= part.n_shards):
            raise ValueError(f"part {k} has no shard {stop - 1}")
        sets[k] = &part.tuples
    cdef i32* sizes = <i32*>arena.take(stop - first, sizeof(i32))
    with nogil:
        for k in range(stop - first):
            sizes[k] = merge_shard(sets, n_parts, first + k, arena)
    return [sizes[k] for k in range(stop - first)]
