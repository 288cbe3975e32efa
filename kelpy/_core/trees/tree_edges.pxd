# Builds a block's edge lists from its nodes, and packs them into runs of quads.

from libc.string cimport memset

from kelpy._core.support.int_map cimport EMPTY_BYTE, map_add, map_reset, pair_key
from kelpy._core.support.lanes cimport LANES
from kelpy._core.support.runtime cimport BLOCK_LIMIT, Arena, i32, i64
from kelpy._core.trees.forest cimport Child
from kelpy._core.trees.tree_block cimport NARROW, EdgeList, Group, Quad, Run, TreeBlock, arity_of


cdef struct LooseEdge:
    i32 parent  # ranks in their groups
    i32 child
    i32 position
    i32 list


cdef inline int list_edges(TreeBlock block, Arena scratch) except -1 nogil:
    cdef i32 n_children = block.child_starts[block.n_nodes], n_edges = 0
    cdef LooseEdge* edges = <LooseEdge*>scratch.take(n_children, sizeof(LooseEdge))
    cdef i64* reach = <i64*>scratch.zeros(n_children, sizeof(i64))  # each list's n_occurrences
    cdef i32 g, rank, first_rank, node, j, arity, widest, n_occurrences, number, position
    cdef Group* group
    cdef Child* child
    cdef i64 key
    map_reset(&block.list_of_groups, block.arena, block.n_groups)
    for g in range(block.n_groups):
        group = block.groups + g
        widest = 0
        first_rank = 0 if block.positional else group.n_wide
        for rank in range(first_rank, group.size):
            node = group.first + rank
            arity = arity_of(block, node)
            widest = max(widest, arity)
            n_occurrences = block.occurrence_starts[node + 1] - block.occurrence_starts[node]
            if n_occurrences == 0:  # a frequent node has no list of them, so it counts as more than any has
                n_occurrences = BLOCK_LIMIT
            for j in range(arity):
                child = block.children + block.child_starts[node] + j
                if block.positional:
                    if block.groups[child.group].n_leaves:
                        continue
                    key = pair_key(group.first_position + j, child.group)
                    position = 0  # the key has it, so the list is one run
                else:
                    key = pair_key(g, child.group)
                    position = j
                number = map_add(&block.list_of_groups, block.arena, key)
                edges[n_edges] = LooseEdge(
                    parent=rank, child=<i32>child.offset, position=position, list=number
                )
                reach[number] += n_occurrences
                n_edges += 1
        group[1].first_position = group.first_position
        if widest > 0:
            group[1].first_position += widest + 1
    return pack_quads(block, sort_edges(scratch, edges, n_edges, block.list_of_groups.size), n_edges, reach)


cdef inline LooseEdge* sort_edges(
    Arena scratch, const LooseEdge* loose, i32 n_edges, i32 n_lists
) except NULL nogil:
    """Return the edges by list and then by descending position, with two counting sorts."""
    cdef i32 k, j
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
    return edges


cdef inline int pack_quads(
    TreeBlock block, const LooseEdge* edges, i32 n_edges, const i64* reach
) except -1 nogil:
    cdef i32 k, n_runs = 0, n_quads = 0, n_lists = block.list_of_groups.size
    cdef bint new_list, new_run
    cdef EdgeList* own = NULL
    cdef Quad* quad = NULL
    block.lists = <EdgeList*>block.arena.take(n_lists + 1, sizeof(EdgeList))
    block.runs = <Run*>block.arena.take(n_edges + 1, sizeof(Run))
    block.quads = <Quad*>block.arena.take(n_edges, sizeof(Quad))
    for k in range(n_edges):
        new_list = k == 0 or edges[k].list != edges[k - 1].list
        new_run = new_list or edges[k].position != edges[k - 1].position
        if new_list:
            own = block.lists + edges[k].list
            own[0] = EdgeList(first_run=n_runs, n_edges=0, n_occurrences=reach[edges[k].list], n_earlier=0)
        own.n_edges += 1
        if new_run:
            block.runs[n_runs] = Run(position=edges[k].position, start=n_quads)
            n_runs += 1
        if new_run or edges[k].parent >= quad.parent + LANES:
            quad = block.quads + n_quads
            memset(quad, EMPTY_BYTE, sizeof(Quad))
            quad.parent = edges[k].parent - edges[k].parent % LANES
            n_quads += 1
            own.n_earlier += edges[k].position
        quad.children[edges[k].parent - quad.parent] = edges[k].child
    block.lists[n_lists].first_run = n_runs
    block.runs[n_runs].start = n_quads
    return 0
