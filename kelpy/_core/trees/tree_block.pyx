"""A block of column trees, indexed so that one row node meets all of them at once.

Each distinct subtree is stored once. The distinct nodes are grouped by key, so Δ(x, ·) is a dense vector
over the group of x. An edge list holds the (parent, position, child) edges from one group to another:
all that one child of x needs to update that vector. A group is sorted by its nodes' children, so that the
edges of a list come in quads: four neighbouring parents, for SIMD. Occurrences lead back to the trees.
docs/algorithms.md has a worked example.
"""

cimport cython
from libc.string cimport memmove, memset

from kelpy._core.support.int_map cimport map_add, map_reset
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.lanes cimport padded
from kelpy._core.support.runtime cimport BLOCK_LIMIT, INTERN_STEPS, check_indices, spend
from kelpy._core.trees.forest cimport size_of
from kelpy._core.trees.tree_edges cimport list_edges

import numpy as np

cdef enum:
    SORTED_CHILDREN = 3  # a group is sorted by this many first children; each costs a pass over the nodes
    USUAL_GROUPS = 64  # a guess, for the first size of the table of keys

    # Adding a dense row of counts beats scattering, for a node or group that occurs once for every
    # FREQUENT_SHARE trees, and at least FEWEST_FREQUENT times.
    FREQUENT_SHARE = 4
    FEWEST_FREQUENT = 8


cdef struct Distinct:
    i32 group
    i32 rank
    i32 count  # of its occurrences


@cython.final
cdef class TreeBlock:
    """`positional` lists an edge under its position too, and leaves out the edges to leaves."""

    def __cinit__(self, Forest forest not None, const i64[::1] trees not None, bint positional):
        check_indices(trees, forest.n_trees)
        cdef i64 t, size = 0
        for t in range(trees.shape[0]):
            size += size_of(forest, trees[t])
        if max(size, trees.shape[0]) >= BLOCK_LIMIT:
            raise MemoryError("a block cannot hold 2**30 nodes: pass smaller trees")
        self.arena = Arena()
        self.positional = positional
        self.n_trees = trees.shape[0]
        self.n_places = size
        self.node_at = <i32*>self.arena.take(size, sizeof(i32))
        cdef Arena scratch = Arena()
        cdef Interner subtrees = Interner()
        cdef i32* subtree_of = <i32*>scratch.take(size, sizeof(i32))  # for each node of each tree
        cdef Distinct* distinct = <Distinct*>scratch.take(size, sizeof(Distinct))
        cdef const i32* row_of
        with nogil:
            find_distinct(self, scratch, forest, trees, subtrees, subtree_of, distinct)
            rank_nodes(self, scratch, subtrees, distinct)
            lay_out_groups(self)
            lay_out_nodes(self, subtrees, distinct)
            row_of = lay_out_occurrences(self, scratch, distinct)
            list_occurrences(self, forest, trees, subtree_of, distinct, row_of)
            list_edges(self, scratch)
            if not positional:
                measure_planes(self)

    def node_kinds(self):
        """Return the kind of each distinct node."""
        result = np.empty(self.n_nodes, np.int32)
        cdef i32[::1] kinds = result
        memmove(&kinds[0], self.kinds, self.n_nodes * sizeof(i32))
        return result


cdef int find_distinct(
    TreeBlock block, Arena scratch, Forest forest, const i64[::1] trees, Interner subtrees,
    i32* subtree_of, Distinct* distinct,
) except -1 nogil:
    """Number the subtrees as tuples (children..., kind), and the keys as groups."""
    cdef i64 t, node, top, at = 0, largest = 0
    cdef i32 number
    for t in range(block.n_trees):
        largest = max(largest, size_of(forest, trees[t]))
    cdef i32* stack = <i32*>scratch.take(largest + 1, sizeof(i32))
    map_reset(&block.group_of_key, block.arena, USUAL_GROUPS)
    for t in range(block.n_trees):
        top = 0
        for node in range(forest.starts[trees[t]], forest.starts[trees[t] + 1]):
            stack[top] = forest.kinds[node]
            top -= forest.arities[node]
            number = subtrees.add(stack + top, forest.arities[node] + 1)
            if number == block.n_nodes:
                distinct[number].group = map_add(&block.group_of_key, block.arena, forest.keys[node])
                distinct[number].count = 0
                block.n_nodes += 1
            distinct[number].count += 1
            stack[top] = number
            top += 1
            subtree_of[at] = number
            at += 1
            spend(scratch, INTERN_STEPS)
    block.n_groups = block.group_of_key.size
    return 0


cdef inline const i32* children_of(Interner subtrees, i32 number) noexcept nogil:
    """A subtree's tuple: its children's numbers, and then its kind."""
    return subtrees.words + subtrees.starts[number]


cdef inline i32 n_children(Interner subtrees, i32 number) noexcept nogil:
    return subtrees.starts[number + 1] - subtrees.starts[number] - 1


cdef inline i32 node_of(TreeBlock block, const Distinct* subtree) noexcept nogil:
    return block.groups[subtree.group].first + subtree.rank


cdef int rank_nodes(TreeBlock block, Arena scratch, Interner subtrees, Distinct* distinct) except -1 nogil:
    """Rank each group's nodes by falling arity, and then by their first children's groups."""
    cdef i32 k, number, j, n = block.n_nodes
    cdef i32 n_bins = max(block.n_groups, NARROW + 2)
    cdef i32* order = <i32*>scratch.take(n, sizeof(i32))
    cdef i32* spare = <i32*>scratch.take(n, sizeof(i32))
    cdef i32* bins = <i32*>scratch.take(n, sizeof(i32))
    cdef i32* starts = <i32*>scratch.take(n_bins + 1, sizeof(i32))
    for number in range(n):
        order[number] = number
    # The sorts are stable, so the last one counts most.
    for j in range(SORTED_CHILDREN - 1, -1, -1):
        for number in range(n):
            if j < n_children(subtrees, number):
                bins[number] = distinct[children_of(subtrees, number)[j]].group
            else:
                bins[number] = 0
        sort_by_bin(spare, order, n, bins, starts, n_bins)
        order, spare = spare, order
    for number in range(n):
        bins[number] = max(0, NARROW + 1 - n_children(subtrees, number))  # the wide nodes share bin 0
    sort_by_bin(spare, order, n, bins, starts, n_bins)
    order = spare

    block.groups = <Group*>block.arena.zeros(block.n_groups + 1, sizeof(Group))
    for k in range(n):
        distinct[order[k]].rank = block.groups[distinct[order[k]].group].size
        block.groups[distinct[order[k]].group].size += 1
    return 0


cdef void sort_by_bin(
    i32* out, const i32* order, i32 n, const i32* bins, i32* starts, i32 n_bins
) noexcept nogil:
    """A stable counting sort of `order`, which holds each of 0..n once. `starts` is scratch space."""
    cdef i32 k
    memset(starts, 0, (n_bins + 1) * sizeof(i32))
    for k in range(n):
        starts[bins[k] + 1] += 1
    for k in range(n_bins):
        starts[k + 1] += starts[k]
    for k in range(n):
        out[starts[bins[order[k]]]] = order[k]
        starts[bins[order[k]]] += 1


cdef void lay_out_groups(TreeBlock block) noexcept nogil:
    cdef Group* groups = block.groups
    cdef i32 g
    for g in range(block.n_groups):
        groups[g + 1].first = groups[g].first + groups[g].size
        groups[g + 1].sums = groups[g].sums + padded(groups[g].size)
        block.largest_group = max(block.largest_group, groups[g].size)


cdef int lay_out_nodes(TreeBlock block, Interner subtrees, const Distinct* distinct) except -1 nogil:
    """Store each node's kind and children, group by group."""
    cdef i32 number, node, j, arity
    cdef const i32* words
    cdef Child* children
    block.kinds = <i32*>block.arena.take(block.n_nodes, sizeof(i32))
    block.child_starts = <i32*>block.arena.zeros(block.n_nodes + 1, sizeof(i32))
    for number in range(block.n_nodes):
        arity = n_children(subtrees, number)
        block.child_starts[node_of(block, distinct + number) + 1] = arity
        if arity == 0:
            block.groups[distinct[number].group].n_leaves += 1
        elif arity > NARROW:
            block.groups[distinct[number].group].n_wide += 1
    for node in range(block.n_nodes):
        block.child_starts[node + 1] += block.child_starts[node]
    block.children = <Child*>block.arena.take(block.child_starts[block.n_nodes], sizeof(Child))
    for number in range(block.n_nodes):
        node = node_of(block, distinct + number)
        words = children_of(subtrees, number)
        children = block.children + block.child_starts[node]
        arity = arity_of(block, node)
        block.kinds[node] = words[arity]
        for j in range(arity):
            children[j] = Child(group=distinct[words[j]].group, offset=distinct[words[j]].rank)
    return 0


cdef i32* lay_out_occurrences(TreeBlock block, Arena scratch, const Distinct* distinct) except NULL nogil:
    """Give each node room for its occurrences, or a row of counts. Return each node's row, or -1.

    A node's start is left one place late, in occurrence_starts[node + 1]. `list_occurrences` moves it on
    with each occurrence, until it is the start of the next node.
    """
    cdef i32 many = max(FEWEST_FREQUENT, block.n_trees // FREQUENT_SHARE)
    cdef i32 number, g, node, total, n_frequent = 0, n_rows = 0, n_listed = 0
    cdef Group* group
    cdef i32* count = <i32*>scratch.take(block.n_nodes, sizeof(i32))
    cdef i32* row_of = <i32*>scratch.take(block.n_nodes, sizeof(i32))
    for number in range(block.n_nodes):
        count[node_of(block, distinct + number)] = distinct[number].count
        if distinct[number].count >= many:
            n_frequent += 1
    block.frequent = <Frequent*>block.arena.take(n_frequent, sizeof(Frequent))
    block.occurrence_starts = <i32*>block.arena.zeros(block.n_nodes + 1, sizeof(i32))
    n_frequent = 0
    for g in range(block.n_groups):
        group = block.groups + g
        total = 0
        for node in range(group.first, group.first + group.size):
            total += count[node]
            block.occurrence_starts[node + 1] = n_listed
            if count[node] >= many:
                block.frequent[n_frequent] = Frequent(rank=node - group.first, counts=n_rows)
                row_of[node] = n_rows
                n_frequent += 1
                n_rows += 1
            else:
                row_of[node] = -1
                n_listed += count[node]
        group[1].first_frequent = n_frequent
        group.counts = -1
        if total >= many and group.size > 1 and not block.positional:
            group.counts = n_rows
            n_rows += 1
    block.occurrences = <Occurrence*>block.arena.take(n_listed, sizeof(Occurrence))
    block.counts = <double*>block.arena.zeros(n_rows * padded(block.n_trees), sizeof(double))
    return row_of


cdef void list_occurrences(
    TreeBlock block, Forest forest, const i64[::1] trees, const i32* subtree_of, const Distinct* distinct,
    const i32* row_of,
) noexcept nogil:
    cdef i32* ends = block.occurrence_starts + 1  # of each node's occurrences so far
    cdef const Distinct* subtree
    cdef const Group* group
    cdef i32* node_at = block.node_at
    cdef i32 node, t, k
    for t in range(block.n_trees):
        for k in range(size_of(forest, trees[t])):
            subtree = distinct + subtree_of[k]
            group = block.groups + subtree.group
            node = node_at[k] = node_of(block, subtree)
            if group.counts >= 0:
                block.counts[group.counts * padded(block.n_trees) + t] += 1
            if row_of[node] >= 0:
                block.counts[row_of[node] * padded(block.n_trees) + t] += 1
            else:
                block.occurrences[ends[node]] = Occurrence(rank=subtree.rank, tree=t)
                ends[node] += 1
        subtree_of += size_of(forest, trees[t])
        node_at += size_of(forest, trees[t])


cdef int measure_planes(TreeBlock block) except -1 nogil:
    """The nodes with a child at some position come first in their group, so a short plane covers them."""
    cdef const Group* group
    cdef i64* planes
    cdef i32 g, j, n
    block.planes = <i64*>block.arena.zeros(block.groups[block.n_groups].first_position, sizeof(i64))
    for g in range(block.n_groups):
        group = block.groups + g
        planes = block.planes + group.first_position
        n = group.size
        for j in range(n_positions(group)):
            while arity_of(block, group.first + n - 1) <= j:
                n -= 1
            planes[j + 1] = planes[j] + padded(n)
            block.most_planes = max(block.most_planes, planes[j + 1])
    return 0
