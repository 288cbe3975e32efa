"""The subset tree kernel. Nodes match when their productions do.

    Δ(x, y) = λ ∏ᵢ (1 + Δ(xᵢ, yᵢ)), over the positions where neither child is a leaf
    Δ(x, y) = λ for two leaves, or 0 without `include_leaves`
"""

# Built twice: see kelpy/_simd.py.

from kelpy._core.trees.forest cimport Child, Forest, size_of
from kelpy._core.support.int_map cimport map_find, pair_key
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.lanes cimport add, all_lanes, gather, load, mul, store
from kelpy._core.support.runtime cimport (
    Arena,
    check_indices,
    check_tile,
    i32,
    i64,
    reserve,
    spend,
)
from kelpy._core.trees.tree_block cimport Group, Quad, Run, TreeBlock, n_positions
from kelpy._core.trees.tree_pair cimport Node, TreePair
from kelpy._core.trees.tree_walk cimport (
    LEAF,
    Walk,
    accumulate,
    finish_node,
    finish_row,
    is_too_large,
    new_vector,
    set_all,
    start_row,
    start_walk,
)

import numpy as np


def productions(Forest forest not None, Interner numbers not None):
    """Return each node's production, numbered as the tuple (children's labels..., label)."""
    result = np.empty(forest.n_nodes, np.int32)
    cdef i32[::1] keys = result
    cdef Arena arena = Arena()
    cdef i32* stack = NULL
    cdef i32* words = NULL  # of one tree's productions, which are then looked up together
    cdef i64* starts = NULL
    cdef i64 tree, first, size, node, top, k
    with nogil:
        for tree in range(forest.n_trees):
            first = forest.starts[tree]
            size = size_of(forest, tree)
            stack = <i32*>reserve(arena, stack, size, sizeof(i32))
            words = <i32*>reserve(arena, words, 2 * size, sizeof(i32))
            starts = <i64*>reserve(arena, starts, size + 1, sizeof(i64))
            starts[0] = 0
            top = 0
            for node in range(size):
                stack[top] = forest.keys[first + node]
                top -= forest.arities[first + node]
                starts[node + 1] = starts[node] + forest.arities[first + node] + 1
                for k in range(forest.arities[first + node] + 1):
                    words[starts[node] + k] = stack[top + k]
                stack[top] = forest.keys[first + node]
                top += 1
            numbers.add_many(words, starts, size, &keys[first])
    return result


def fill(
    Forest forest not None, const i64[::1] rows not None, TreeBlock block not None,
    double[:, ::1] out not None, double lam, bint include_leaves,
):
    """Fill `out` with the rows against the block, or return False if that needs a narrower block."""
    check_indices(rows, forest.n_trees)
    check_tile(out, rows.shape[0], block.n_trees)
    if not block.positional:
        raise ValueError("the subset tree kernel needs a positional block")
    cdef Arena arena = Arena()
    cdef Walk walk
    cdef i64 row, x
    cdef i32 g, size
    with nogil:
        start_walk(&walk, arena, block, lam)
        for row in range(rows.shape[0]):
            start_row(&walk, arena, block, forest, rows[row])
            for x in range(forest.starts[rows[row]], forest.starts[rows[row] + 1]):
                g = -1
                size = 0
                if forest.arities[x] or include_leaves:
                    g = map_find(&block.group_of_key, forest.keys[x])
                if g >= 0 and forest.arities[x]:
                    size = block.groups[g].size
                    inner_node(&walk, arena, block, g, forest.arities[x], forest.parities[x], lam)
                    if is_too_large(&walk, block):
                        with gil:
                            return False
                elif g >= 0:
                    accumulate(&walk, block, g, walk.vectors[0] + LEAF)
                    g = -1  # a leaf adds nothing to its parent's Δ
                finish_node(&walk, forest.parities[x], forest.arities[x], g, size)
            finish_row(&walk, block, &out[row, 0])
    return True


cdef inline int inner_node(
    Walk* walk, Arena arena, TreeBlock block, i32 g, i32 arity, i32 parity, double lam
) except -1 nogil:
    cdef const Group* group = block.groups + g
    cdef double* deltas = new_vector(walk, arena, parity, group.size)
    cdef const Child* children = walk.stack + walk.top - arity
    cdef const double* child
    cdef const Quad* quads = block.quads
    cdef double* four
    cdef const Run* run
    cdef i64 k
    cdef i32 i, found
    set_all(deltas, lam, group.size)
    for i in range(min(arity, n_positions(group))):
        if children[i].group < 0:
            continue
        found = map_find(&block.list_of_groups, pair_key(group.first_position + i, children[i].group))
        if found >= 0:
            child = walk.vectors[1 - parity] + children[i].offset
            run = block.runs + block.lists[found].first_run
            for k in range(run.start, run[1].start):
                four = deltas + quads[k].parent
                store(four, mul(load(four), add(all_lanes(1), gather(child, quads[k].children))))
            spend(arena, run[1].start - run.start)
    accumulate(walk, block, g, deltas)
    return 0


def paired(TreePair pairs not None, double lam, bint include_leaves):
    """Return the kernel's value for each pair."""
    result = np.zeros(pairs.n_pairs)
    cdef double[::1] values = result
    cdef i64 pair
    with nogil:
        for pair in range(pairs.n_pairs):
            pairs.load(pair)
            values[pair] = pair_value(pairs, lam, include_leaves)
    return result


cdef double pair_value(TreePair pair, double lam, bint include_leaves) except? -1 nogil:
    cdef const Node* x
    cdef const Node* y
    cdef double delta, total = 0
    cdef i32 row, k, i, group
    for row in range(pair.n_rows):
        x = pair.rows + row
        group = x.place.group
        if group < 0:
            continue
        for k in range(pair.member_starts[group], pair.member_starts[group + 1]):
            y = pair.columns + pair.members[k]
            delta = lam if x.arity or include_leaves else 0
            for i in range(min(x.arity, y.arity)):
                if x.children[i].group == y.children[i].group and not is_leaf(pair, y.children[i].group):
                    delta *= 1 + pair.deltas[x.children[i].offset + y.children[i].offset]
            pair.deltas[x.place.offset + y.place.offset] = delta
            total += delta
        spend(pair.arena, <i64>(1 + x.arity) * (pair.member_starts[group + 1] - pair.member_starts[group]))
    return total


cdef inline bint is_leaf(TreePair pair, i32 group) noexcept nogil:
    return pair.columns[pair.members[pair.member_starts[group]]].arity == 0
