"""A forest's distinct subtrees, each stored once, with its Δ against itself under the subset tree kernel.

    Δ(x, x) = λ ∏ᵢ (1 + Δ(xᵢ, xᵢ)), over the children that are not leaves

A tree that nests one production in itself very often, as a long polynomial does, can share more classes of
fragments with itself than a whole corpus has. Such trees may be set apart. The other trees' subtrees are
the *anchors*, and a class is kept only if it has one.
"""

cimport cython
from libc.string cimport memset

from kelpy._core.support.int_map cimport EMPTY_BYTE
from kelpy._core.support.runtime cimport INTERN_STEPS, LOOKUP_STEPS, check_indices, prefetch, reserve, spend
from kelpy._core.trees.forest cimport size_of

import numpy as np

cdef enum:
    UNSEEN = -1
    MOST_SUBTREES = 2147483646
    LOOK_AHEAD = 16  # nodes


cdef struct Production:
    i32 arity
    i32 lowest  # its subtree whose children are all leaves. There is only one, so it needs no hashing


@cython.final
cdef class Subtrees:
    """The forest's keys must be its productions. With a `base`, it continues that one's numbers."""

    def __cinit__(self, Forest forest not None, double lam, bint include_leaves, Subtrees base=None):
        self.arena = Arena()
        self.base = base
        self.tuples = Interner(None if base is None else base.tuples)
        self.first = 0 if base is None else base.count
        self.lam = lam
        self.leaf_delta = lam if include_leaves else 0
        self.nodes = <Node*>self.arena.take(0, sizeof(Node))
        self.edges = <Edge*>self.arena.take(0, sizeof(Edge))
        self.numbers = np.empty(forest.n_nodes, np.int32)
        cdef i32[::1] numbers = self.numbers
        cdef Arena scratch = Arena()
        with nogil:
            number_nodes(self, scratch, forest, &numbers[0])
            self.is_anchor = <unsigned char*>self.arena.take(self.count, 1)
            memset(self.is_anchor, True, self.count)
            self.production_starts = <i64*>self.arena.take(<i64>self.n_productions + 1, sizeof(i64))
            self.by_production = <i32*>self.arena.take(self.count, sizeof(i32))
            sort_by_production(self)
        self.numbers.flags.writeable = False
        self.forest = forest

    def __len__(self):
        return self.first + self.count

    def nestings(self, const i64[::1] trees not None):
        """Return how many nodes in each of these trees have their parent's production."""
        check_indices(trees, self.forest.n_trees)
        result = np.zeros(trees.shape[0], np.int64)
        cdef i64[::1] counts = result
        cdef const i32[::1] numbers = self.numbers
        cdef Arena arena = Arena()
        cdef const Node* node
        cdef const Edge* edges
        cdef i64 k, at
        cdef i32 position
        with nogil:
            for k in range(trees.shape[0]):
                for at in range(self.forest.starts[trees[k]], self.forest.starts[trees[k] + 1]):
                    node = node_of(self, numbers[at])
                    edges = edges_of(self, numbers[at])
                    for position in range(node.arity):
                        if edges[position].production == node.production:
                            counts[k] += 1
                spend(arena, LOOKUP_STEPS * size_of(self.forest, trees[k]))
        return result

    def set_apart(self, const i64[::1] trees not None):
        """Leave only the other trees' subtrees as anchors. Call it before any search."""
        check_indices(trees, self.forest.n_trees)
        if self.base is not None:
            raise ValueError("queries cannot be set apart")
        cdef const i32[::1] numbers = self.numbers
        cdef Arena arena = Arena()
        cdef unsigned char* is_apart = <unsigned char*>arena.zeros(self.forest.n_trees, 1)
        cdef i64 k, tree, at
        with nogil:
            for k in range(trees.shape[0]):
                is_apart[trees[k]] = True
            memset(self.is_anchor, False, self.count)
            for tree in range(self.forest.n_trees):
                if not is_apart[tree]:
                    for at in range(self.forest.starts[tree], self.forest.starts[tree + 1]):
                        self.is_anchor[numbers[at]] = True
            sort_by_production(self)

    def production_sizes(self):
        """Return how many of its own subtrees each production has."""
        return np.diff(<i64[:self.n_productions + 1]>self.production_starts)

    def common_fragment(self, const i32[::1] members not None, i64 most_nodes):
        """Return the productions of the largest fragment that these subtrees share, parents first.

        A child at which the fragment stops gives -1. The list is cut short after `most_nodes` items.
        """
        cdef i64 k
        for k in range(members.shape[0]):
            if not 0 <= members[k] < len(self):
                raise IndexError(f"no subtree has the number {members[k]}")
        if members.shape[0] == 0 or not 0 < most_nodes <= 1000:
            raise ValueError("a fragment needs a member, and from 1 to 1000 nodes")
        cdef list productions = []
        list_fragment(self, Arena(), &members[0], members.shape[0], productions, most_nodes)
        return productions


cdef int list_fragment(
    Subtrees subtrees, Arena arena, const i32* members, i64 n, list productions, i64 most_nodes
) except -1:
    """It recurses at most `most_nodes` deep."""
    cdef const Node* node = node_of(subtrees, members[0])
    cdef i64 k
    for k in range(1, n):
        if node_of(subtrees, members[k]).production != node.production:
            productions.append(-1)
            return 0
    productions.append(node.production)
    cdef i32* children = <i32*>arena.take(n, sizeof(i32))
    cdef i32 position
    for position in range(node.arity):
        if len(productions) >= most_nodes:
            break
        for k in range(n):
            children[k] = edges_of(subtrees, members[k])[position].child
        list_fragment(subtrees, arena, children, n, productions, most_nodes)
    arena.release(children)
    return 0


cdef int number_nodes(Subtrees subtrees, Arena scratch, Forest forest, i32* numbers) except -1 nogil:
    cdef Production* productions = production_table(subtrees, scratch, forest)
    cdef Production* production
    cdef i32* stack = NULL
    cdef i64 tree, node, top, k
    cdef i32 arity
    cdef bint is_lowest
    for tree in range(forest.n_trees):
        stack = <i32*>reserve(scratch, stack, size_of(forest, tree) + 1, sizeof(i32))
        top = 0
        for node in range(forest.starts[tree], forest.starts[tree + 1]):
            prefetch(productions + forest.keys[min(node + LOOK_AHEAD, forest.n_nodes - 1)])
            arity = forest.arities[node]
            production = productions + forest.keys[node]
            if production.arity != arity:
                set_arity(subtrees, production, forest.keys[node], arity)
            is_lowest = True
            for k in range(node - arity, node):  # these are its children, if they are all leaves
                if forest.arities[k]:
                    is_lowest = False
                    break
            stack[top] = forest.keys[node]
            top -= arity
            if is_lowest and production.lowest != UNSEEN:
                numbers[node] = production.lowest
                prefetch(node_of(subtrees, production.lowest))  # for its parent
            else:
                numbers[node] = add_subtree(subtrees, stack + top, arity)
                if is_lowest:
                    production.lowest = numbers[node]
            stack[top] = numbers[node]
            top += 1
            spend(scratch, INTERN_STEPS)
    return 0


cdef Production* production_table(Subtrees subtrees, Arena scratch, Forest forest) except NULL nogil:
    cdef i64 node, n = 0
    for node in range(forest.n_nodes):
        n = max(n, <i64>forest.keys[node] + 1)
    cdef Production* table = <Production*>scratch.take(n, sizeof(Production))
    memset(table, EMPTY_BYTE, n * sizeof(Production))
    subtrees.n_productions = min(n, MOST_SUBTREES)
    return table


cdef int set_arity(Subtrees subtrees, Production* production, i32 key, i32 arity) except -1 nogil:
    """Whatever reads the edges relies on a production having one arity, in the base too."""
    cdef bint agrees = production.arity == UNSEEN and key < subtrees.n_productions
    cdef i64 start
    if subtrees.base is not None and key < subtrees.base.n_productions:
        start = subtrees.base.production_starts[key]
        if start < subtrees.base.production_starts[key + 1]:
            agrees = agrees and subtrees.base.nodes[subtrees.base.by_production[start]].arity == arity
    if not agrees:
        with gil:
            raise ValueError("the keys must be productions, each with one arity")
    production.arity = arity
    return 0


cdef inline i32 add_subtree(Subtrees subtrees, const i32* words, i32 arity) except -1 nogil:
    """The number of the tuple (children..., production).

    Most are found through a child that is in the cache, where a large hash table would miss it.
    """
    cdef i32 k, parent = UNSEEN, newest = UNSEEN
    for k in range(arity):
        newest = max(newest, words[k])
    if arity:
        parent = node_of(subtrees, newest).first_parent
    if parent != UNSEEN and is_tuple_of(subtrees, parent, words, arity):
        return parent
    if parent == UNSEEN and newest >= subtrees.first:
        parent = new_subtree(subtrees, words, arity)
        subtrees.nodes[newest - subtrees.first].first_parent = parent
        return parent

    cdef i32 n_known = subtrees.tuples.count
    cdef i32 number = subtrees.tuples.add(words, arity + 1)
    if number < subtrees.tuples.first:
        return subtrees.base.of_tuple[number]
    number -= subtrees.tuples.first
    if number == n_known:
        subtrees.of_tuple = <i32*>reserve(subtrees.arena, subtrees.of_tuple, n_known + 1, sizeof(i32))
        subtrees.of_tuple[number] = new_subtree(subtrees, words, arity)
    return subtrees.of_tuple[number]


cdef inline bint is_tuple_of(Subtrees subtrees, i32 number, const i32* words, i32 arity) noexcept nogil:
    if node_of(subtrees, number).production != words[arity]:
        return False
    cdef const Edge* edges = edges_of(subtrees, number)
    cdef i32 k
    for k in range(arity):
        if edges[k].child != words[k]:
            return False
    return True


cdef inline i32 new_subtree(Subtrees subtrees, const i32* words, i32 arity) except -1 nogil:
    if subtrees.first + subtrees.count >= MOST_SUBTREES:
        with gil:
            raise MemoryError("the trees have over 2**31 distinct subtrees: pass fewer at a time")
    subtrees.nodes = <Node*>reserve(subtrees.arena, subtrees.nodes, subtrees.count + 1, sizeof(Node))
    subtrees.edges = <Edge*>reserve(subtrees.arena, subtrees.edges, subtrees.n_edges + arity, sizeof(Edge))
    cdef Edge* edges = subtrees.edges + subtrees.n_edges
    cdef double delta = subtrees.lam if arity else subtrees.leaf_delta
    cdef const Node* child
    cdef i32 k
    for k in range(arity):
        child = node_of(subtrees, words[k])
        if child.arity:
            edges[k] = Edge(child=words[k], production=child.production, own_delta=child.own_delta)
            delta *= 1 + child.own_delta
        else:
            edges[k] = Edge(child=words[k], production=LEAF, own_delta=0)
    subtrees.nodes[subtrees.count] = Node(
        first_edge=subtrees.n_edges,
        own_delta=delta,
        production=words[arity],
        arity=arity,
        first_parent=UNSEEN,
    )
    subtrees.count += 1
    subtrees.n_edges += arity
    return subtrees.first + subtrees.count - 1


cdef void sort_by_production(Subtrees subtrees) noexcept nogil:
    """A counting sort, which fills each production's range from its end."""
    cdef i64* starts = subtrees.production_starts
    cdef i32 k, production, are_anchors
    memset(starts, 0, (<i64>subtrees.n_productions + 1) * sizeof(i64))
    for k in range(subtrees.count):
        starts[subtrees.nodes[k].production] += 1
    for production in range(subtrees.n_productions):
        starts[production + 1] += starts[production]
    for are_anchors in range(2):
        for k in range(subtrees.count - 1, -1, -1):
            if subtrees.is_anchor[k] == are_anchors:
                production = subtrees.nodes[k].production
                starts[production] -= 1
                subtrees.by_production[starts[production]] = subtrees.first + k
