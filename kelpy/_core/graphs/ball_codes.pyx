"""The codes of the balls around nodes (Costa and De Grave 2010). B is the nodes within r of v.

    name(u)    = (d(v, u), the sorted (d(u, w), label w) for w in B)
    code(v, r) = (name(v), the sorted (name(a), name(b), edge label) for each arc within B)

A code has about |B|² words, too many to keep for every ball. So each ball first gets a *sketch*: a hash of
some of what its code says. Balls with different sketches have different codes. Only those with equal sketches
have their codes spelled out, and compared word for word.

The ball of the radius r around the node v has the number v * n_radii + r.
"""

cimport cython

from kelpy._core.graphs.adjacency cimport NO_ARC, Adjacency, Ball, Link, Links, open_ball, search, size_within
from kelpy._core.graphs.packed_pair cimport high_of, low_of, pack, room_to_sort, sorted_keys
from kelpy._core.support.int_map cimport spread
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend, u64

import numpy as np

cdef extern from *:
    """
    #ifdef __GNUC__
    #define kelpy_lowest_source(bits) __builtin_ctzll(bits)
    #else
    static int kelpy_lowest_source(uint64_t bits) {
        int place = 0;
        while (!(bits >> place & 1)) place++;
        return place;
    }
    #endif
    """
    int lowest_source "kelpy_lowest_source"(u64 bits) noexcept nogil

cdef enum:
    BATCH = 64  # the sources of one breadth-first search: the bits of a word
    NEXT_DISTANCE = -1  # in a name, it stands between the labels of one distance and those of the next


cdef inline u64 mix(u64 mixed, u64 word) noexcept nogil:
    """It is not linear in either, so that sums of its results tell multisets apart."""
    mixed = spread(spread(mixed + 1) ^ word)
    return spread(mixed ^ mixed >> 32) ^ mixed >> 29


def sketches(Adjacency graphs not None, i64 first, i64 stop, i64 n_radii):
    """Return the sketch of each ball around the nodes first..stop."""
    if not 0 <= first <= stop <= graphs.n_nodes or n_radii < 1:
        raise ValueError(f"there are no nodes from {first} to {stop} with {n_radii} radii")
    result = np.empty((stop - first, n_radii), np.uint64)
    cdef u64[:, ::1] found = result
    cdef Arena arena = Arena()
    cdef u64* keys = <u64*>arena.take(graphs.most_nodes, sizeof(u64))
    cdef const Links* graph
    cdef Ball ball
    cdef i64 node, radius, steps
    with nogil:
        open_ball(&ball, arena, graphs.most_nodes)
        for node in range(first, stop):
            graph = graphs.graphs + graphs.owners[node]
            steps = search(&ball, graph, node - graph.first_node, n_radii - 1)
            for radius in range(n_radii):
                found[node - first, radius] = mix(sketch(&ball, graph, radius, keys), radius)
                spend(arena, LOOKUP_STEPS * steps)
    return result.ravel()


cdef inline u64 sketch(const Ball* ball, const Links* graph, i64 radius, u64* keys) noexcept nogil:
    """A node's key is from the start of its name: its depth, its label, and its neighbours' within B."""
    cdef i64 k, at, size = size_within(ball, radius)
    cdef i32 node
    cdef Link link
    cdef u64 around, counts, total = 0
    for k in range(size):
        node = ball.nodes[k]
        around = 0
        for at in range(graph.starts[node], graph.starts[node + 1]):
            link = graph.links[at]
            counts = (ball.depths[link.target] <= radius) & (link.target != node)
            around += counts * mix(0, graph.labels[link.target])
        keys[node] = mix(around, pack(ball.depths[node], graph.labels[node]))
    for k in range(size):
        node = ball.nodes[k]
        for at in range(graph.starts[node], graph.starts[node + 1]):
            link = graph.links[at]
            if ball.depths[link.target] <= radius and link.label != NO_ARC:
                total += mix(keys[node] + link.label, keys[link.target])
    return total + keys[ball.nodes[0]]


cdef struct Node:
    u64 seen  # the sources that have reached it
    u64 frontier  # those that did at the last level
    u64 arriving  # those that do at this one
    i32 name


@cython.final
cdef class Speller:
    """Numbers codes: equal ones, and only those, get equal numbers."""

    cdef Arena arena
    cdef Interner names, arc_starts, codes

    cdef const Links* graph
    cdef Ball ball  # it reaches beyond B, as far as a shortest path between two nodes of B can stray
    cdef i64 size, depth  # of B
    cdef Node* nodes
    cdef i64* label_keys
    cdef const i64* by_label  # pack(label, node) for the nodes of B, sorted
    cdef i64* arc_keys
    cdef i32* words

    def __cinit__(self, i64 most_nodes):
        self.arena = Arena()
        self.nodes = <Node*>self.arena.zeros(most_nodes, sizeof(Node))
        open_ball(&self.ball, self.arena, most_nodes)
        self.names = Interner()
        self.arc_starts = Interner()
        self.codes = Interner()

    cdef i32 number(self, const Links* graph, i32 centre, i64 radius) except -1 nogil:
        cdef i64 k, batch
        cdef i64 steps = search(&self.ball, graph, centre, max(radius, 2 * radius - 1))
        self.graph = graph
        self.size = size_within(&self.ball, radius)
        self.depth = min(radius, self.ball.depth)
        self.label_keys = <i64*>reserve(self.arena, self.label_keys, room_to_sort(self.size), sizeof(i64))
        for k in range(self.size):
            self.label_keys[k] = pack(graph.labels[self.ball.nodes[k]], self.ball.nodes[k])
        self.by_label = sorted_keys(self.label_keys, self.size)
        for batch in range((self.size + BATCH - 1) // BATCH):
            self.name_nodes(self.ball.nodes + BATCH * batch, min(BATCH, self.size - BATCH * batch))
            spend(self.arena, 2 * self.depth * steps + LOOKUP_STEPS * min(BATCH, self.size) * self.size)
        return self.number_arcs(radius)

    cdef int name_nodes(self, const i32* sources, i64 n_sources) except -1 nogil:
        """Search from them all at once. Each level adds its labels, in order, to the sources' names."""
        cdef i64 k, level, room = self.size + 2 * self.depth + 2
        cdef u64 everyone = ~(<u64>0) >> (BATCH - n_sources)
        cdef i32* name
        cdef i32* ends[BATCH]  # of the names so far
        self.words = <i32*>reserve(self.arena, self.words, n_sources * room, sizeof(i32))
        for k in range(self.ball.ends[self.ball.depth]):
            self.nodes[self.ball.nodes[k]].seen = 0
            self.nodes[self.ball.nodes[k]].arriving = 0
        for k in range(n_sources):
            self.nodes[sources[k]].arriving = <u64>1 << k
            self.words[k * room] = self.ball.depths[sources[k]]
            ends[k] = self.words + k * room + 1
        for level in range(2 * self.depth + 1):
            if level == 2 * self.depth:  # no two nodes of B lie further apart
                for k in range(self.size):
                    self.nodes[self.ball.nodes[k]].arriving = everyone
            elif level:
                self.follow_links(level)
            if self.take_arrivals(level, ends) == everyone:
                break
            for k in range(n_sources):
                ends[k][0] = NEXT_DISTANCE
                ends[k] += 1
        for k in range(n_sources):
            name = self.words + k * room
            while ends[k] > name + 1 and (ends[k] - 1)[0] == NEXT_DISTANCE:
                ends[k] -= 1  # only other sources needed these levels
            self.nodes[sources[k]].name = self.names.add(name, ends[k] - name)
        return 0

    cdef inline i64 n_useful(self, i64 level) noexcept nogil:
        """How many nodes a path can reach by this level, and yet be back in B before the last one."""
        return size_within(&self.ball, self.depth + min(level, max(0, 2 * self.depth - 1 - level)))

    cdef inline void follow_links(self, i64 level) noexcept nogil:
        cdef const Links* graph = self.graph
        cdef i64 k, at
        cdef i32 node
        cdef u64 frontier
        for k in range(self.n_useful(level - 1)):
            node = self.ball.nodes[k]
            frontier = self.nodes[node].frontier
            if frontier:
                for at in range(graph.starts[node], graph.starts[node + 1]):
                    self.nodes[graph.links[at].target].arriving |= frontier

    cdef inline u64 take_arrivals(self, i64 level, i32** ends) noexcept nogil:
        """Return the sources that have now reached all of B."""
        cdef i64 k
        cdef int source
        cdef Node* node
        cdef u64 new, finished = ~(<u64>0)
        for k in range(self.n_useful(level)):
            node = self.nodes + self.ball.nodes[k]
            node.frontier = node.arriving & ~node.seen
            node.seen |= node.arriving
        for k in range(self.size):
            node = self.nodes + low_of(self.by_label[k])
            finished &= node.seen
            new = node.frontier
            while new:
                source = lowest_source(new)
                ends[source][0] = high_of(self.by_label[k])
                ends[source] += 1
                new &= new - 1
        return finished

    cdef i32 number_arcs(self, i64 radius) except -1 nogil:
        """An arc is two words: the number of its source's name with its own label, and its target's name."""
        cdef const Links* graph = self.graph
        cdef i64 k, at, n_arcs = 0, most = 0
        cdef i32 node, start = -1
        cdef i32 start_words[2]
        cdef Link link
        for k in range(self.size):
            most += graph.starts[self.ball.nodes[k] + 1] - graph.starts[self.ball.nodes[k]]
        self.arc_keys = <i64*>reserve(self.arena, self.arc_keys, room_to_sort(most), sizeof(i64))
        for k in range(self.size):
            node = self.ball.nodes[k]
            start_words[:] = [self.nodes[node].name, NO_ARC]
            for at in range(graph.starts[node], graph.starts[node + 1]):
                link = graph.links[at]
                if self.ball.depths[link.target] > radius or link.label == NO_ARC:
                    continue
                if link.label != start_words[1]:
                    start_words[1] = link.label
                    start = self.arc_starts.add(start_words, 2)
                self.arc_keys[n_arcs] = pack(start, self.nodes[link.target].name)
                n_arcs += 1
        cdef const i64* arcs = sorted_keys(self.arc_keys, n_arcs)
        self.words = <i32*>reserve(self.arena, self.words, 2 * n_arcs + 2, sizeof(i32))
        self.words[0] = radius
        self.words[1] = self.nodes[self.ball.nodes[0]].name
        for k in range(n_arcs):
            self.words[2 * k + 2] = high_of(arcs[k])
            self.words[2 * k + 3] = low_of(arcs[k])
        spend(self.arena, LOOKUP_STEPS * (most + 1))
        return self.codes.add(self.words, 2 * n_arcs + 2)


def first_equals(
    Adjacency known not None, Adjacency graphs not None, const i64[::1] balls not None, i64 n_radii
):
    """Return, for each ball, the place of the first one with its radius and its code.

    The balls of `graphs` are numbered on from those of `known`.
    """
    cdef i64 k, node, n = balls.shape[0]
    for k in range(n):
        if n_radii < 1 or balls[k] < 0 or balls[k] // n_radii >= known.n_nodes + graphs.n_nodes:
            raise IndexError(f"there is no ball {balls[k]} with {n_radii} radii")
    result = np.empty(n, np.int64)
    cdef i64[::1] equals = result
    cdef Speller speller = Speller(max(known.most_nodes, graphs.most_nodes))
    cdef i64* firsts = <i64*>speller.arena.take(n, sizeof(i64))  # of each code
    cdef const Links* graph
    cdef i32 code, n_codes = 0
    with nogil:
        for k in range(n):
            node = balls[k] // n_radii
            if node < known.n_nodes:
                graph = known.graphs + known.owners[node]
            else:
                node -= known.n_nodes
                graph = graphs.graphs + graphs.owners[node]
            code = speller.number(graph, node - graph.first_node, balls[k] % n_radii)
            if code == n_codes:
                firsts[code] = k
                n_codes += 1
            equals[k] = firsts[code]
    return result
