"""A block of column trees, indexed so that one row node meets all of them at once.

Each distinct subtree is stored once. The distinct nodes are grouped by key, so Δ(x, ·) is a dense vector
over the group of x. An edge list holds the (parent, position, child) edges from one group to another:
all that one child of x needs to update that vector. A group is sorted by its nodes' children, so that the
edges of a list come in quads: four neighbouring parents, for SIMD. Occurrences lead back to the trees.
"""

cimport cython
from libc.string cimport memmove, memset

from kelpy._core.support.int_map cimport map_add, map_reset, pair_key
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.lanes cimport padded
from kelpy._core.support.runtime cimport check_indices, spend

import numpy as np

cdef enum:
    SORTED_CHILDREN = 3


cdef struct Distinct:
    i32 group
    i32 rank
    i32 count  # of its occurrences


cdef struct LooseEdge:
    i32 parent  # ranks in their groups
    i32 child
    i32 position
    i32 list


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


cdef int list_edges(TreeBlock block, Arena scratch) except -1 nogil:
    cdef i32 n_children = block.child_starts[block.n_nodes], n_edges = 0
    cdef LooseEdge* loose = <LooseEdge*>scratch.take(n_children, sizeof(LooseEdge))
    cdef i32 g, rank, node, j, arity, widest, n_occurrences, number
    cdef Group* group
    cdef Child* child
    cdef i64 key
    cdef i64* reach = <i64*>scratch.zeros(n_children, sizeof(i64))
    map_reset(&block.list_of_groups, block.arena, block.n_groups)
    for g in range(block.n_groups):
        group, widest = block.groups + g, 0
        for rank in range(0 if block.positional else group.n_wide, group.size):
            node = group.first + rank
            arity = block.child_starts[node + 1] - block.child_starts[node]
            widest = max(widest, arity)
            # A frequent node has no list of occurrences, and is as costly as all the trees.
            n_occurrences = block.occurrence_starts[node + 1] - block.occurrence_starts[node]
            for j in range(arity):
                child = block.children + block.child_starts[node] + j
                if block.positional and block.groups[child.group].n_leaves:
                    continue
                key = pair_key(group.first_position + j if block.positional else g, child.group)
                number = map_add(&block.list_of_groups, block.arena, key)
                loose[n_edges] = LooseEdge(rank, <i32>child.offset, 0 if block.positional else j, number)
                reach[number] += n_occurrences if n_occurrences else 1 << 30
                n_edges += 1
        group[1].first_position = group.first_position + widest + (widest > 0)
    return sort_edges(block, scratch, loose, n_edges, reach)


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


cdef int sort_edges(
    TreeBlock block, Arena scratch, const LooseEdge* loose, i32 n_edges, const i64* reach
) except -1 nogil:
    """Order the edges by list and then by descending position, with two counting sorts."""
    cdef i32 k, j, n_lists = block.list_of_groups.size
    cdef i32* by_position = <i32*>scratch.take(n_edges, sizeof(i32))
    cdef LooseEdge* edges = <LooseEdge*>scratch.take(n_edges, sizeof(LooseEdge))
    cdef i32* position_starts = <i32*>scratch.zeros(NARROW + 1, sizeof(i32))
    cdef i32* list_starts = <i32*>scratch.zeros(n_lists + 1, sizeof(i32))
    for k in range(n_edges):
        position_starts[NARROW - loose[k].position] += 1
        list_starts[loose[k].list + 1] += 1
    for j in range(NARROW):
        position_starts[j + 1] += position_starts[j]
    for j in range(n_lists):
        list_starts[j + 1] += list_starts[j]
    for k in range(n_edges):
        j = NARROW - 1 - loose[k].position
        by_position[position_starts[j]] = k
        position_starts[j] += 1
    for j in range(n_edges):
        k = by_position[j]
        edges[list_starts[loose[k].list]] = loose[k]
        list_starts[loose[k].list] += 1
    return pack_quads(block, edges, n_edges, reach)


cdef int pack_quads(TreeBlock block, const LooseEdge* edges, i32 n_edges, const i64* reach) except -1 nogil:
    cdef i32 k, n_runs = 0, n_quads = 0, n_lists = block.list_of_groups.size
    cdef bint new_list, new_run
    cdef Quad* quad = NULL
    block.lists = <EdgeList*>block.arena.take(n_lists + 1, sizeof(EdgeList))
    block.runs = <Run*>block.arena.take(n_edges + 1, sizeof(Run))
    block.quads = <Quad*>block.arena.take(n_edges, sizeof(Quad))
    for k in range(n_edges):
        new_list = k == 0 or edges[k].list != edges[k - 1].list
        new_run = new_list or edges[k].position != edges[k - 1].position
        if new_list:
            block.lists[edges[k].list] = EdgeList(n_runs, reach[edges[k].list])
        if new_run:
            block.runs[n_runs] = Run(edges[k].position, n_quads)
            n_runs += 1
        if new_run or edges[k].parent >= quad.parent + 4:
            quad = <Quad*>memset(block.quads + n_quads, 0xFF, sizeof(Quad))
            quad.parent = edges[k].parent & ~3
            n_quads += 1
        quad.children[edges[k].parent & 3] = edges[k].child
    block.lists[n_lists].first_run, block.runs[n_runs].start = n_runs, n_quads
    return 0
