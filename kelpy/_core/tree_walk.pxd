# The state of one row tree's bottom-up walk against a block, which the tree kernels share.

from kelpy._core.forest cimport Child, Forest
from kelpy._core.runtime cimport Arena, i32, i64, reserve, spend
from kelpy._core.tree_block cimport Group, Occurrence, TreeBlock


cdef struct Walk:
    Child* stack  # nodes whose parent is still to come, with the offsets of their Δ vectors
    i64 top
    double* vectors[2]  # one stack for each parity of depth, so a parent never overwrites its children
    i64 used[2]
    i64 floor  # below this offset, both stacks hold the Δ of a leaf, which all row leaves share
    double* sums  # for each column node, the sum of Δ over the row's nodes so far
    unsigned char* is_touched  # for each group: whether its part of `sums` is in use
    i32* touched
    i32 n_touched


cdef inline int start_walk(Walk* walk, Arena arena, TreeBlock block, double leaf) except -1 nogil:
    cdef i32 parity
    walk.stack, walk.n_touched, walk.floor = NULL, 0, block.largest_group
    for parity in range(2):
        walk.vectors[parity] = <double*>arena.take(4 * walk.floor, sizeof(double))
        set_all(walk.vectors[parity], leaf, walk.floor)
    walk.sums = <double*>arena.take(block.n_nodes, sizeof(double))
    walk.is_touched = <unsigned char*>arena.zeros(block.n_groups, 1)
    walk.touched = <i32*>arena.take(block.n_groups, sizeof(i32))
    return 0


cdef inline int start_row(Walk* walk, Arena arena, Forest forest, i64 tree) except -1 nogil:
    cdef i64 size = forest.starts[tree + 1] - forest.starts[tree]
    walk.stack = <Child*>reserve(arena, walk.stack, size, sizeof(Child))
    walk.top, walk.used[0], walk.used[1] = 0, walk.floor, walk.floor
    return 0


cdef inline bint is_too_large(const Walk* walk, TreeBlock block) noexcept nogil:
    """Whether the walk holds over 128 MB, which a narrower block would lower."""
    return walk.used[0] + walk.used[1] > 1 << 24 and block.n_trees > 1


cdef inline double* new_vector(Walk* walk, Arena arena, i32 parity, i32 size) except NULL nogil:
    """Room for the current node's Δ vector. `finish_node` keeps it for the parent."""
    walk.vectors[parity] = <double*>reserve(
        arena, walk.vectors[parity], walk.used[parity] + size, sizeof(double)
    )
    spend(arena, size + 10)
    return walk.vectors[parity] + walk.used[parity]


cdef inline void finish_node(Walk* walk, i32 parity, i32 arity, i32 group, i32 size) noexcept nogil:
    """Replace the node's children on the stack by the node. A `size` of 0 means the shared leaf vector."""
    cdef i64 k
    for k in range(walk.top - arity, walk.top):
        if walk.stack[k].offset:
            walk.used[1 - parity] = walk.stack[k].offset
            break
    walk.top -= arity - 1
    walk.stack[walk.top - 1] = Child(group, walk.used[parity] if size else 0)
    walk.used[parity] += size


cdef inline void accumulate(Walk* walk, TreeBlock block, i32 g, const double* deltas) noexcept nogil:
    cdef double* sums = walk.sums + block.groups[g].first
    cdef i64 k, size = block.groups[g].size
    if walk.is_touched[g]:
        for k in range(size):
            sums[k] += deltas[k]
        return
    for k in range(size):
        sums[k] = deltas[k]
    walk.is_touched[g], walk.touched[walk.n_touched] = True, g
    walk.n_touched += 1


cdef inline void scatter(Walk* walk, TreeBlock block, double* out) noexcept nogil:
    """Add the sums to the trees in which their nodes occur, and clear them."""
    cdef const Group* group
    cdef const double* sums
    cdef const Occurrence* occurrences = block.occurrences
    cdef i64 k, last
    while walk.n_touched:
        walk.n_touched -= 1
        walk.is_touched[walk.touched[walk.n_touched]] = False
        group = block.groups + walk.touched[walk.n_touched]
        sums, last = walk.sums + group.first, block.occurrence_starts[group.first + group.size]
        for k in range(block.occurrence_starts[group.first], last):
            out[occurrences[k].tree] += sums[occurrences[k].rank]
        for k in range(group.first_frequent, group[1].first_frequent):
            add_counts(block, block.frequent[k].tree, sums[block.frequent[k].rank], out)


cdef inline void add_counts(TreeBlock block, i64 row, double factor, double* out) noexcept nogil:
    cdef const double* counts = block.counts + row * block.n_trees
    cdef i64 t
    if factor <= 1.7976931348623157e308:
        for t in range(block.n_trees):
            out[t] += factor * counts[t]
    else:
        # An overflow must not spread, as inf * 0, to the trees that lack the node.
        for t in range(block.n_trees):
            if counts[t]:
                out[t] = factor


cdef inline void set_all(double* values, double value, i64 n) noexcept nogil:
    cdef i64 k
    for k in range(n):
        values[k] = value
