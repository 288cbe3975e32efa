"""A block of column trees, indexed so that one row node meets all of them at once.

Each distinct subtree is stored once. The distinct nodes are grouped by key, so Δ(x, ·) is a dense vector
over the group of x. An edge list holds the (parent, position, child) edges from one group to another:
all that one child of x needs to update that vector. Occurrences lead from the nodes back to the trees.
"""

cimport cython
from libc.string cimport memmove

from kelpy._core.int_map cimport map_add, map_reset, pair_key
from kelpy._core.interner cimport Interner
from kelpy._core.runtime cimport check_indices, spend

import numpy as np


cdef struct Distinct:
    i32 group
    i32 rank
    i32 count  # of its occurrences


cdef struct LooseEdge:
    Edge edge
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
            lay_out_nodes(self, subtrees, distinct)
            list_occurrences(self, scratch, forest, trees, subtree_of, distinct)
            list_edges(self, scratch)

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


cdef int lay_out_nodes(TreeBlock block, Interner subtrees, Distinct* distinct) except -1 nogil:
    cdef Group* groups = <Group*>block.arena.zeros(block.n_groups + 1, sizeof(Group))
    cdef i32 number, g, node, j, arity
    cdef const i32* words
    cdef Child* children
    block.groups = groups
    for number in range(block.n_nodes):
        distinct[number].rank = groups[distinct[number].group].size
        groups[distinct[number].group].size += 1
    for g in range(block.n_groups):
        groups[g + 1].first = groups[g].first + groups[g].size
        block.largest_group = max(block.largest_group, groups[g].size)

    block.kinds = <i32*>block.arena.take(block.n_nodes, sizeof(i32))
    block.child_starts = <i32*>block.arena.zeros(block.n_nodes + 1, sizeof(i32))
    for number in range(block.n_nodes):
        arity = subtrees.starts[number + 1] - subtrees.starts[number] - 1
        block.child_starts[groups[distinct[number].group].first + distinct[number].rank + 1] = arity
        groups[distinct[number].group].n_leaves += arity == 0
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
    block.counts = <double*>block.arena.zeros(<i64>n_rows * block.n_trees, sizeof(double))
    for t in range(block.n_trees):
        for k in range(forest.starts[trees[t] + 1] - forest.starts[trees[t]]):
            group = block.groups + distinct[subtree_of[k]].group
            node = group.first + distinct[subtree_of[k]].rank
            if group.counts >= 0:
                block.counts[<i64>group.counts * block.n_trees + t] += 1
            if row_of[node] >= 0:
                block.counts[<i64>row_of[node] * block.n_trees + t] += 1
            else:
                block.occurrences[starts[node + 1]] = Occurrence(node - group.first, t)
                starts[node + 1] += 1
        subtree_of += forest.starts[trees[t] + 1] - forest.starts[trees[t]]
    return 0


cdef int list_edges(TreeBlock block, Arena scratch) except -1 nogil:
    cdef i32 n_children = block.child_starts[block.n_nodes], n_edges = 0, n_wide = 0
    cdef LooseEdge* loose = <LooseEdge*>scratch.take(n_children, sizeof(LooseEdge))
    cdef i32 g, rank, node, j, arity, widest, n_occurrences
    cdef Group* group
    cdef Child* child
    cdef i64 key
    cdef i64* reach = <i64*>scratch.zeros(n_children, sizeof(i64))
    block.wide = <i32*>block.arena.take(n_children // NARROW, sizeof(i32))
    map_reset(&block.list_of_groups, block.arena, block.n_groups)
    for g in range(block.n_groups):
        group, widest = block.groups + g, 0
        for rank in range(group.size):
            node = group.first + rank
            arity = block.child_starts[node + 1] - block.child_starts[node]
            widest = max(widest, arity)
            if arity > NARROW and not block.positional:
                block.wide[n_wide] = rank
                n_wide += 1
                continue
            # A frequent node has no list of occurrences, and is as costly as all the trees.
            n_occurrences = block.occurrence_starts[node + 1] - block.occurrence_starts[node]
            for j in range(arity):
                child = block.children + block.child_starts[node] + j
                if block.positional and block.groups[child.group].n_leaves:
                    continue
                key = pair_key(group.first_position + j if block.positional else g, child.group)
                loose[n_edges].edge = Edge(rank, <i32>child.offset, group.n_slots + j)
                loose[n_edges].position = 0 if block.positional else j
                loose[n_edges].list = map_add(&block.list_of_groups, block.arena, key)
                reach[loose[n_edges].list] += n_occurrences if n_occurrences else 1 << 30
                n_edges += 1
            group.n_slots += arity
        block.most_slots = max(block.most_slots, group.n_slots)
        group[1].first_wide, group[1].first_position = n_wide, group.first_position + widest
    return sort_edges(block, scratch, loose, n_edges, reach)


cdef int sort_edges(
    TreeBlock block, Arena scratch, const LooseEdge* loose, i32 n_edges, const i64* reach
) except -1 nogil:
    """Order the edges by list and then by descending position, with two counting sorts."""
    cdef i32 k, j, at, n_runs = 0, n_lists = block.list_of_groups.size
    cdef i32* by_position = <i32*>scratch.take(n_edges, sizeof(i32))
    cdef i32* positions = <i32*>scratch.take(n_edges, sizeof(i32))
    cdef i32* position_starts = <i32*>scratch.zeros(NARROW + 1, sizeof(i32))
    cdef i32* list_starts = <i32*>scratch.zeros(n_lists + 2, sizeof(i32))
    for k in range(n_edges):
        position_starts[NARROW - loose[k].position] += 1
        list_starts[loose[k].list + 2] += 1
    for j in range(NARROW):
        position_starts[j + 1] += position_starts[j]
    for j in range(n_lists):
        list_starts[j + 2] += list_starts[j + 1]
    for k in range(n_edges):
        j = NARROW - 1 - loose[k].position
        by_position[position_starts[j]] = k
        position_starts[j] += 1
    block.edges = <Edge*>block.arena.take(n_edges, sizeof(Edge))
    for j in range(n_edges):
        k = by_position[j]
        at = list_starts[loose[k].list + 1]
        block.edges[at], positions[at] = loose[k].edge, loose[k].position
        list_starts[loose[k].list + 1] += 1

    block.lists = <EdgeList*>block.arena.take(n_lists + 1, sizeof(EdgeList))
    block.runs = <Run*>block.arena.take(n_edges + 1, sizeof(Run))
    for j in range(n_lists):
        block.lists[j] = EdgeList(n_runs, list_starts[j + 1] - list_starts[j], reach[j])
        for k in range(list_starts[j], list_starts[j + 1]):
            if k == list_starts[j] or positions[k] != positions[k - 1]:
                block.runs[n_runs] = Run(positions[k], k)
                n_runs += 1
    block.lists[n_lists].first_run, block.runs[n_runs].start = n_runs, n_edges
    return 0
