"""A block of column trees, indexed so that one row node meets all of them at once.

Each distinct subtree is stored once. The distinct nodes are grouped by key, so Δ(x, ·) is a dense vector
over the group of x. An edge list holds the (parent, position, child) edges from one group to another:
all that one child of x needs to update that vector. A group is sorted by its nodes' children, so that the
edges of a list come in quads: four neighbouring parents, for SIMD. Occurrences lead back to the trees.
"""

cimport cython
from libc.string cimport memmove, memset

from kelpy._core.support.int_map cimport map_add, map_reset
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.lanes cimport padded
from kelpy._core.support.runtime cimport check_indices, spend
from kelpy._core.trees.tree_edges cimport list_edges

import numpy as np

cdef enum:
    SORTED_CHILDREN = 3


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
            size += forest.starts[trees[t] + 1] - forest.starts[trees[t]]
        if max(size, trees.shape[0]) >= 1 << 30:
            raise MemoryError("a block cannot hold 2**30 nodes: pass smaller trees")
        self.arena, self.positional, self.n_trees = Arena(), positional, trees.shape[0]
        cdef Arena scratch = Arena()
        cdef Interner subtrees = Interner()
        cdef i32* subtree_of = <i32*>scratch.take(size, sizeof(i32))
        cdef Distinct* distinct = <Distinct*>scratch.take(size, sizeof(Distinct))
        with nogil:
            find_distinct(self, scratch, forest, trees, subtrees, subtree_of, distinct)
            rank_nodes(self, scratch, subtrees, distinct)
            lay_out_nodes(self, subtrees, distinct)
            list_occurrences(self, scratch, forest, trees, subtree_of, distinct)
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
    cdef i64 t, node, top, largest = 0
    cdef i32 number
    for t in range(block.n_trees):
        largest = max(largest, forest.starts[trees[t] + 1] - forest.starts[trees[t]])
    cdef i32* stack = <i32*>scratch.take(largest + 1, sizeof(i32))
    map_reset(&block.group_of_key, block.arena, 64)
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
            stack[top] = subtree_of[0] = number
            top += 1
            subtree_of += 1
            spend(scratch, 30)
    block.n_groups = block.group_of_key.size
    return 0


cdef int rank_nodes(TreeBlock block, Arena scratch, Interner subtrees, Distinct* distinct) except -1 nogil:
    """Sort the nodes by falling arity and then by their first children's groups, one counting sort a key."""
    cdef i32 n = block.n_nodes, n_keys = max(block.n_groups, NARROW + 2), k, number, j
    cdef i32* order = <i32*>scratch.take(n, sizeof(i32))
    cdef i32* other = <i32*>scratch.take(n, sizeof(i32))
    cdef i32* keys = <i32*>scratch.take(n, sizeof(i32))
    cdef i32* starts = <i32*>scratch.take(n_keys + 1, sizeof(i32))
    cdef i64 arity
    for number in range(n):
        order[number] = number
    for j in range(SORTED_CHILDREN - 1, -2, -1):
        memset(starts, 0, (n_keys + 1) * sizeof(i32))
        for number in range(n):
            arity = subtrees.starts[number + 1] - subtrees.starts[number] - 1
            if j < 0:
                keys[number] = max(0, NARROW + 1 - arity)
            else:
                keys[number] = distinct[subtrees.words[subtrees.starts[number] + j]].group if j < arity else 0
            starts[keys[number] + 1] += 1
        for k in range(n_keys):
            starts[k + 1] += starts[k]
        for k in range(n):
            other[starts[keys[order[k]]]] = order[k]
            starts[keys[order[k]]] += 1
        order, other = other, order
    block.groups = <Group*>block.arena.zeros(block.n_groups + 1, sizeof(Group))
    for k in range(n):
        distinct[order[k]].rank = block.groups[distinct[order[k]].group].size
        block.groups[distinct[order[k]].group].size += 1
    return 0


cdef int lay_out_nodes(TreeBlock block, Interner subtrees, const Distinct* distinct) except -1 nogil:
    cdef Group* groups = block.groups
    cdef i32 number, g, node, j, arity
    cdef const i32* words
    cdef Child* children
    for g in range(block.n_groups):
        groups[g + 1].first = groups[g].first + groups[g].size
        groups[g + 1].sums = groups[g].sums + padded(groups[g].size)
        block.largest_group = max(block.largest_group, groups[g].size)

    block.kinds = <i32*>block.arena.take(block.n_nodes, sizeof(i32))
    block.child_starts = <i32*>block.arena.zeros(block.n_nodes + 1, sizeof(i32))
    for number in range(block.n_nodes):
        arity = subtrees.starts[number + 1] - subtrees.starts[number] - 1
        block.child_starts[groups[distinct[number].group].first + distinct[number].rank + 1] = arity
        groups[distinct[number].group].n_leaves += arity == 0
        groups[distinct[number].group].n_wide += arity > NARROW
    for node in range(block.n_nodes):
        block.child_starts[node + 1] += block.child_starts[node]
    block.children = <Child*>block.arena.take(block.child_starts[block.n_nodes], sizeof(Child))
    for number in range(block.n_nodes):
        node = groups[distinct[number].group].first + distinct[number].rank
        words, children = subtrees.words + subtrees.starts[number], block.children + block.child_starts[node]
        arity = block.child_starts[node + 1] - block.child_starts[node]
        block.kinds[node] = words[arity]
        for j in range(arity):
            children[j].group, children[j].offset = distinct[words[j]].group, distinct[words[j]].rank
    return 0


cdef int list_occurrences(
    TreeBlock block, Arena scratch, Forest forest, const i64[::1] trees, const i32* subtree_of,
    const Distinct* distinct,
) except -1 nogil:
    """Adding a dense row of counts beats scattering, for a node or group that many trees have."""
    cdef i32 many = max(8, block.n_trees // 4), n_frequent = 0, n_rows = 0
    cdef i32 number, g, node, t, k, total
    cdef Group* group
    cdef i32* starts = <i32*>block.arena.zeros(block.n_nodes + 2, sizeof(i32))
    cdef i32* count = <i32*>scratch.take(block.n_nodes, sizeof(i32))
    cdef i32* row_of = <i32*>scratch.take(block.n_nodes, sizeof(i32))
    for number in range(block.n_nodes):
        count[block.groups[distinct[number].group].first + distinct[number].rank] = distinct[number].count
        n_frequent += distinct[number].count >= many
    block.frequent = <Occurrence*>block.arena.take(n_frequent, sizeof(Occurrence))
    n_frequent = 0
    for g in range(block.n_groups):
        group, total = block.groups + g, 0
        for node in range(group.first, group.first + group.size):
            total += count[node]
            starts[node + 2], row_of[node] = starts[node + 1], -1
            if count[node] >= many:
                block.frequent[n_frequent] = Occurrence(node - group.first, n_rows)
                row_of[node] = n_rows
                n_frequent += 1
                n_rows += 1
            else:
                starts[node + 2] += count[node]
        group[1].first_frequent, group.counts = n_frequent, -1
        if total >= many and group.size > 1 and not block.positional:
            group.counts = n_rows
            n_rows += 1

    block.occurrence_starts = starts
    block.occurrences = <Occurrence*>block.arena.take(starts[block.n_nodes + 1], sizeof(Occurrence))
    block.counts = <double*>block.arena.zeros(n_rows * padded(block.n_trees), sizeof(double))
    for t in range(block.n_trees):
        for k in range(forest.starts[trees[t] + 1] - forest.starts[trees[t]]):
            group = block.groups + distinct[subtree_of[k]].group
            node = group.first + distinct[subtree_of[k]].rank
            if group.counts >= 0:
                block.counts[group.counts * padded(block.n_trees) + t] += 1
            if row_of[node] >= 0:
                block.counts[row_of[node] * padded(block.n_trees) + t] += 1
            else:
                block.occurrences[starts[node + 1]] = Occurrence(node - group.first, t)
                starts[node + 1] += 1
        subtree_of += forest.starts[trees[t] + 1] - forest.starts[trees[t]]
    return 0


cdef int measure_planes(TreeBlock block) except -1 nogil:
    """The nodes with a child at some position come first in their group, so a short plane covers them."""
    cdef const Group* group
    cdef const i32* starts
    cdef i64* planes
    cdef i64 g, j, n
    block.planes = <i64*>block.arena.zeros(block.groups[block.n_groups].first_position, sizeof(i64))
    for g in range(block.n_groups):
        group = block.groups + g
        planes, starts, n = block.planes + group.first_position, block.child_starts + group.first, group.size
        for j in range(group[1].first_position - group.first_position - 1):
            while starts[n] - starts[n - 1] <= j:
                n -= 1
            planes[j + 1] = planes[j] + padded(n)
            block.most_planes = max(block.most_planes, planes[j + 1])
    return 0
