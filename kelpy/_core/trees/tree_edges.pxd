# Builds a block's edge lists from its nodes, and packs them into runs of quads.

from libc.string cimport memset

from kelpy._core.support.int_map cimport map_add, map_reset, pair_key
from kelpy._core.support.runtime cimport Arena, i32, i64
from kelpy._core.trees.forest cimport Child
from kelpy._core.trees.tree_block cimport NARROW, EdgeList, Group, Quad, Run, TreeBlock


cdef struct LooseEdge:
    i32 parent  # ranks in their groups
    i32 child
    i32 position
    i32 list


cdef inline int list_edges(TreeBlock block, Arena scratch) except -1 nogil:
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


cdef inline int sort_edges(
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


cdef inline int pack_quads(TreeBlock block, const LooseEdge* edges, i32 n_edges, const i64* reach) except -1 nogil:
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
