# The state of one row tree's bottom-up walk against a block, which the tree kernels share.
# A Δ vector fills whole lanes, and has a 0 before it, which the rank -1 of a quad reads.

from kelpy._core.trees.forest cimport Child, Forest, size_of
from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, increase, load, mul, padded, store
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend
from kelpy._core.trees.tree_block cimport Group, Occurrence, TreeBlock

cdef enum:
    GAP = LANES  # before each Δ vector: it ends with that 0, and keeps the vector aligned
    LEAF = GAP  # the offset, in both stacks, of the Δ vector that all row leaves share
    FIRST_VECTORS = 4  # a stack starts with room for this many of the longest
    MOST_DELTAS = 1 << 24  # in both stacks together: 128 MB
    MOST_PENDING = 64  # rows of counts; each new one is searched for among them
    ROWS_A_PASS = 4  # of counts, added in one pass over the values: their factors stay in registers


cdef struct Pending:
    const double* counts
    double factor


cdef struct Walk:
    Child* stack  # nodes whose parent is still to come, with the offsets of their Δ vectors
    i64 top
    double* vectors[2]  # one stack for each parity of depth, so a parent never overwrites its children
    i64 used[2]
    double* sums  # for each column node, the sum of Δ over the row's nodes so far
    unsigned char* is_touched  # for each group: whether its part of `sums` is in use
    i32* touched
    i32 n_touched
    double* values  # the row's, against each tree
    Pending pending[MOST_PENDING]  # rows of counts that are still to be added to those
    i32 n_pending


cdef inline int start_walk(Walk* walk, Arena arena, TreeBlock block, double leaf) except -1 nogil:
    cdef i64 room = FIRST_VECTORS * (GAP + padded(block.largest_group))
    cdef i32 parity
    walk.stack = NULL
    walk.n_touched = 0
    walk.n_pending = 0
    for parity in range(2):
        walk.vectors[parity] = <double*>arena.take(room, sizeof(double))
        walk.vectors[parity][LEAF - 1] = 0
        set_all(walk.vectors[parity] + LEAF, leaf, block.largest_group)
    walk.sums = <double*>arena.take(block.groups[block.n_groups].sums, sizeof(double))
    walk.is_touched = <unsigned char*>arena.zeros(block.n_groups, 1)
    walk.touched = <i32*>arena.take(block.n_groups, sizeof(i32))
    walk.values = <double*>arena.take(padded(block.n_trees), sizeof(double))
    return 0


cdef inline int start_row(Walk* walk, Arena arena, TreeBlock block, Forest forest, i64 tree) except -1 nogil:
    cdef i64 size = size_of(forest, tree)
    walk.stack = <Child*>reserve(arena, walk.stack, size, sizeof(Child))
    walk.top = 0
    walk.used[0] = walk.used[1] = LEAF + padded(block.largest_group)
    set_all(walk.values, 0, block.n_trees)
    return spend(arena, size)


cdef inline bint is_too_large(const Walk* walk, TreeBlock block) noexcept nogil:
    """Whether the walk holds too much memory, which a narrower block would lower."""
    return walk.used[0] + walk.used[1] > MOST_DELTAS and block.n_trees > 1


cdef inline double* new_vector(Walk* walk, Arena arena, i32 parity, i32 size) except NULL nogil:
    """Room for the current node's Δ vector. `finish_node` keeps it for the parent."""
    cdef i64 start = walk.used[parity] + GAP
    walk.vectors[parity] = <double*>reserve(arena, walk.vectors[parity], start + padded(size), sizeof(double))
    walk.vectors[parity][start - 1] = 0
    spend(arena, size + LOOKUP_STEPS)
    return walk.vectors[parity] + start


cdef inline void finish_node(Walk* walk, i32 parity, i32 arity, i32 group, i32 size) noexcept nogil:
    """Replace the node's children on the stack by the node. A `size` of 0 means the shared leaf vector."""
    cdef i64 k
    for k in range(walk.top - arity, walk.top):
        if walk.stack[k].offset != LEAF:
            walk.used[1 - parity] = walk.stack[k].offset - GAP
            break
    walk.top -= arity
    if size:
        walk.stack[walk.top] = Child(group=group, offset=walk.used[parity] + GAP)
        walk.used[parity] += GAP + padded(size)
    else:
        walk.stack[walk.top] = Child(group=group, offset=LEAF)
    walk.top += 1


cdef inline void accumulate(Walk* walk, TreeBlock block, i32 g, const double* deltas) noexcept nogil:
    """Add a Δ vector to its group's sums."""
    cdef double* sums = walk.sums + block.groups[g].sums
    cdef i64 k = 0, size = block.groups[g].size
    if walk.is_touched[g]:
        while k < size:
            increase(sums + k, load(deltas + k))
            k += LANES
        return
    while k < size:
        store(sums + k, load(deltas + k))
        k += LANES
    walk.is_touched[g] = True
    walk.touched[walk.n_touched] = g
    walk.n_touched += 1


cdef inline void finish_row(Walk* walk, TreeBlock block, double* out) noexcept nogil:
    """Add the sums to the trees in which their nodes occur, clear them, and write the row's values."""
    cdef const Group* group
    cdef const double* sums
    cdef const Occurrence* occurrences = block.occurrences
    cdef double* values = walk.values
    cdef i64 k, last
    while walk.n_touched:
        walk.n_touched -= 1
        walk.is_touched[walk.touched[walk.n_touched]] = False
        group = block.groups + walk.touched[walk.n_touched]
        sums = walk.sums + group.sums
        last = block.occurrence_starts[group.first + group.size]
        for k in range(block.occurrence_starts[group.first], last):
            values[occurrences[k].tree] += sums[occurrences[k].rank]
        for k in range(group.first_frequent, group[1].first_frequent):
            add_counts(walk, block, block.frequent[k].counts, sums[block.frequent[k].rank])
    add_pending(walk, block.n_trees)
    for k in range(block.n_trees):
        out[k] = values[k]


cdef inline void add_counts(Walk* walk, TreeBlock block, i64 row, double factor) noexcept nogil:
    """Add a multiple of a row of counts to the values, now or with the next `add_pending`."""
    cdef double safe_factor = 1e290  # no row has enough nodes for a sum of these to overflow
    cdef const double* counts = block.counts + row * padded(block.n_trees)
    cdef i64 k
    if not factor <= safe_factor:
        # An overflow must not spread, as inf * 0, to the trees that lack the node.
        for k in range(block.n_trees):
            if counts[k]:
                walk.values[k] += factor * counts[k]
        return
    for k in range(walk.n_pending):
        if walk.pending[k].counts == counts:
            walk.pending[k].factor += factor
            return
    if walk.n_pending == MOST_PENDING:
        add_pending(walk, block.n_trees)
    walk.pending[walk.n_pending] = Pending(counts, factor)
    walk.n_pending += 1


cdef inline void add_pending(Walk* walk, i64 n_trees) noexcept nogil:
    """The last pass is filled up with its last row, times 0."""
    cdef const double* counts[ROWS_A_PASS]
    cdef Lanes factors[ROWS_A_PASS]
    cdef Lanes total
    cdef double* values = walk.values
    cdef i64 first, k, t
    first = 0
    while first < walk.n_pending:
        for k in range(ROWS_A_PASS):
            counts[k] = walk.pending[min(first + k, walk.n_pending - 1)].counts
            factors[k] = all_lanes(walk.pending[first + k].factor if first + k < walk.n_pending else 0)
        t = 0
        while t < n_trees:
            total = load(values + t)
            for k in range(ROWS_A_PASS):
                total = add(total, mul(factors[k], load(counts[k] + t)))
            store(values + t, total)
            t += LANES
        first += ROWS_A_PASS
    walk.n_pending = 0


cdef inline void set_all(double* values, double value, i64 n) noexcept nogil:
    """Set n values, and the rest of their last lanes."""
    cdef Lanes lanes = all_lanes(value)
    cdef i64 k = 0
    while k < n:
        store(values + k, lanes)
        k += LANES
