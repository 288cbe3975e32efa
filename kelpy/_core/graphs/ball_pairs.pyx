"""The neighbourhood pairs kernel's features (Costa and De Grave 2010), from the balls' codes.

    count[δ, a, b] = the number of ordered pairs (u, v) with d(u, v) = δ, code(u, r) = a and code(v, r) = b

The counts of one (r, δ) are a *block*, and are divided by their norm. Since count[δ, a, b] = count[δ, b, a],
only a ≤ b is listed, and times √2 where a < b.
"""

cimport cython
from libc.math cimport sqrt

from kelpy._core.graphs.adjacency cimport Adjacency, Ball, Links, open_ball, search
from kelpy._core.support.int_map cimport IntMap, map_add, map_reset, pair_key
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend

import numpy as np

cdef enum:
    FEATURE_WORDS = 3  # (δ, a, b)
    FIRST_PAIRS = 32  # for each ball, that a graph's table has room for before it grows


cdef struct Head:
    # What the pairs that start alike share.
    i32 distance
    i32 code
    i64 block


cdef struct Pair:
    i32 head
    i32 code  # of its second ball
    double count


cdef struct Entry:
    i32 words[FEATURE_WORDS]
    double value


@cython.final
cdef class Counter:
    """Counts the pairs of one graph at a time, and adds them to `entries`."""

    cdef Arena arena
    cdef const i32[:, ::1] codes
    cdef const unsigned char[::1] is_wanted
    cdef i64 n_radii, distance
    cdef Ball ball

    cdef IntMap head_numbers, pair_numbers
    cdef Head* heads
    cdef Pair* pairs
    cdef double* squares  # of each block's counts, added up

    cdef Entry* entries
    cdef i64 n_entries

    def __cinit__(
        self, const i32[:, ::1] codes, const unsigned char[::1] is_wanted, i64 distance, i64 most_nodes
    ):
        self.arena = Arena()
        self.codes = codes
        self.is_wanted = is_wanted
        self.n_radii = codes.shape[1]
        self.distance = distance
        open_ball(&self.ball, self.arena, most_nodes)

    cdef int count(self, const Links* graph) except -1 nogil:
        cdef i32 node, depth
        cdef i64 radius
        map_reset(&self.head_numbers, self.arena, graph.n_nodes)
        map_reset(&self.pair_numbers, self.arena, FIRST_PAIRS * <i64>graph.n_nodes)
        for node in range(graph.n_nodes):
            spend(self.arena, search(&self.ball, graph, node, self.distance))
            for radius in range(self.n_radii):
                for depth in range(self.ball.depth + 1):
                    self.count_shell(&self.codes[graph.first_node, radius], radius, depth)
                spend(self.arena, LOOKUP_STEPS * <i64>self.ball.ends[self.ball.depth])
        return 0

    cdef inline int count_shell(self, const i32* codes, i64 radius, i32 depth) except -1 nogil:
        """The pairs of the ball's centre with its nodes at one depth. A node's code is `n_radii` items on."""
        cdef i32 own = codes[self.ball.nodes[0] * self.n_radii]
        cdef i32 head = map_add(&self.head_numbers, self.arena, pair_key(depth, own))
        self.heads = <Head*>reserve(self.arena, self.heads, self.head_numbers.size, sizeof(Head))
        self.heads[head] = Head(distance=depth, code=own, block=depth * self.n_radii + radius)
        cdef i64 k, first = self.ball.ends[depth - 1] if depth else 0, stop = self.ball.ends[depth]
        cdef i32 other, pair, n_before
        cdef i64 most_pairs = self.pair_numbers.size + stop - first
        self.pairs = <Pair*>reserve(self.arena, self.pairs, most_pairs, sizeof(Pair))
        for k in range(first, stop):
            other = codes[self.ball.nodes[k] * self.n_radii]
            if other < own:
                continue
            n_before = self.pair_numbers.size
            pair = map_add(&self.pair_numbers, self.arena, pair_key(head, other))
            if pair == n_before:
                self.pairs[pair] = Pair(head=head, code=other, count=0)
            self.pairs[pair].count += 1
        return 0

    cdef double finish_row(self, const Links* graph) except -1 nogil:
        """Return the sum of the squares of the values that are not wanted."""
        cdef i64 k, n_pairs = self.pair_numbers.size
        cdef i64 n_blocks = self.n_radii * (min(self.distance, graph.n_nodes) + 1)
        cdef const Head* head
        cdef Pair* pair
        cdef Entry* entry
        cdef double private = 0
        self.squares = <double*>reserve(self.arena, self.squares, n_blocks, sizeof(double))
        self.entries = <Entry*>reserve(self.arena, self.entries, self.n_entries + n_pairs, sizeof(Entry))
        for k in range(n_blocks):
            self.squares[k] = 0
        for k in range(n_pairs):
            pair = self.pairs + k
            self.squares[self.heads[pair.head].block] += square_of(pair, self.heads + pair.head)
        for k in range(n_pairs):
            pair = self.pairs + k
            head = self.heads + pair.head
            if not (self.is_wanted[head.code] and self.is_wanted[pair.code]):
                private += square_of(pair, head) / self.squares[head.block]
                continue
            entry = self.entries + self.n_entries
            entry.words[:] = [head.distance, head.code, pair.code]
            entry.value = sqrt(square_of(pair, head) / self.squares[head.block])
            self.n_entries += 1
        return private


cdef inline double square_of(const Pair* pair, const Head* head) noexcept nogil:
    """With that of the reversed pair, if it is another."""
    return pair.count * pair.count * (1 if pair.code == head.code else 2)


def features(
    Adjacency graphs not None, i64 first, i64 stop, const i32[:, ::1] codes not None,
    const unsigned char[::1] is_wanted not None, i64 distance,
):
    """Return the rows of the graphs first..stop: their starts, each entry's (δ, a, b), and its value.

    `codes` has a row for each node, and a column for each radius. Entries with a code that is not wanted are
    left out, and a fourth array has the sum of their squares for each graph.
    """
    if not 0 <= first <= stop <= graphs.n_graphs or distance < 0:
        raise ValueError(f"there are no graphs from {first} to {stop} with a distance of {distance}")
    if codes.shape[0] != graphs.n_nodes:
        raise ValueError("every node needs its codes")
    cdef i64 g, k, node
    cdef const Links* graph
    for g in range(first, stop):
        graph = graphs.graphs + g
        for node in range(graph.first_node, graph.first_node + graph.n_nodes):
            for k in range(codes.shape[1]):
                if not 0 <= codes[node, k] < is_wanted.shape[0]:
                    raise IndexError(f"there is no code {codes[node, k]}")
    cdef Counter counter = Counter(codes, is_wanted, distance, graphs.most_nodes)
    starts = np.zeros(stop - first + 1, np.int64)
    private = np.empty(stop - first)
    cdef i64[::1] start_view = starts
    cdef double[::1] private_view = private
    with nogil:
        for g in range(first, stop):
            counter.count(graphs.graphs + g)
            private_view[g - first] = counter.finish_row(graphs.graphs + g)
            start_view[g - first + 1] = counter.n_entries
    words = np.empty((counter.n_entries, FEATURE_WORDS), np.int32)
    values = np.empty(counter.n_entries)
    cdef i32[:, ::1] word_view = words
    cdef double[::1] value_view = values
    cdef i64 word
    with nogil:
        for k in range(counter.n_entries):
            value_view[k] = counter.entries[k].value
            for word in range(FEATURE_WORDS):
                word_view[k, word] = counter.entries[k].words[word]
    return starts, words, values, private
