"""The partial tree kernel, plain or smoothed, for row trees against a block. Nodes match when their keys do.

    Δ(x, y) = σ(x, y) μ λ² τ                    if either node is a leaf (τ is the terminal factor)
    Δ(x, y) = σ(x, y) μ (λ² + Σᵢⱼ S(i, j))       otherwise
    S(i, j) = Δ(xᵢ, yⱼ) (1 + Σ_{i′<i, j′<j} λ^(i−i′−1) λ^(j−j′−1) S(i′, j′))

S(i, j) sums the pairs of child subsequences, or chains, that end at xᵢ and yⱼ. Unsmoothed, σ is 1.
"""

# Built twice: see kelpy/_simd.py.

cimport cython

from kelpy._core.trees.forest cimport Child, Forest
from kelpy._core.support.int_map cimport map_find, pair_key
from kelpy._core.support.lanes cimport LANES, Lanes, all_lanes, gather, load, mul, store, where_above
from kelpy._core.trees.partial_chains cimport Step, extend
from kelpy._core.trees.partial_delta cimport Rule, make_rule, node_delta
from kelpy._core.support.runtime cimport (
    Arena,
    check_indices,
    check_tile,
    i32,
    i64,
    prefetch,
    reserve,
    spend,
    u64,
)
from kelpy._core.trees.smoothed.smoothing cimport Smoothing
from kelpy._core.trees.tree_block cimport NARROW, EdgeList, Group, Quad, Run, TreeBlock, arity_of, n_positions
from kelpy._core.trees.tree_walk cimport (
    LEAF,
    Walk,
    accumulate,
    add_counts,
    finish_node,
    finish_row,
    is_too_large,
    new_vector,
    set_all,
    start_row,
    start_walk,
)

cdef enum:
    QUAD_STEPS = 10  # the cost of a quad, for `spend`
    SIGMAS_A_LINE = 8  # of the cache
    SPARSE_SHARE = 4  # scattering pays for an edge list with at most one in four of its group's occurrences

    # Under a max_length, the costs of going node by node, where the edge lists pay 1 to read a plane.
    NODE_COST = 30
    CHILD_COST = 2
    CELL_COST = 4  # for two children that both have a match

cdef double LEAST_DECAY = 1e-19  # `chains` is scaled by at most its inverse


@cython.final
cdef class Sweep:
    """One tile's work: walks each row tree bottom-up, and finds Δ(x, ·) for each node x."""

    cdef Arena arena
    cdef TreeBlock block
    cdef Rule rule
    cdef Walk walk
    cdef double powers[NARROW]  # of λ
    cdef double* chains  # a plane for each position j: Σ S(i, j) λ^-(i+1) over the children i so far
    cdef const EdgeList** lists  # for each child of the current node: its edge list, or NULL
    cdef i32* reaches  # likewise: the last position at which a later child has a match

    def __cinit__(self, TreeBlock block, parameters):
        self.arena = Arena()
        self.block = block
        self.rule = make_rule(parameters)
        cdef double lam = self.rule.lam
        cdef i64 k, n_lengths = self.rule.max_length if self.rule.max_length < NARROW else 1
        self.powers[0] = 1
        for k in range(1, NARROW):
            self.powers[k] = lam * self.powers[k - 1]
        self.chains = <double*>self.arena.take(n_lengths * block.most_planes, sizeof(double))
        start_walk(&self.walk, self.arena, block, self.rule.leaf)

    cdef int node(
        self, i32 g, i32 arity, i32 parity, const double* sigmas, const i32* columns, double floor
    ) except -1 nogil:
        """Find Δ(x, ·), add it to the row, and return the length of the vector that holds it."""
        cdef const Group* group = self.block.groups + g
        cdef double* deltas
        cdef bint from_lists
        if arity == 0 and sigmas == NULL:
            if group.counts >= 0:
                add_counts(&self.walk, self.block, group.counts, self.rule.leaf)
            else:
                accumulate(&self.walk, self.block, g, self.walk.vectors[0] + LEAF)
            return 0
        deltas = new_vector(&self.walk, self.arena, parity, group.size)
        if arity == 0:
            set_all(deltas, self.rule.leaf, group.size)
        else:
            from_lists = self.inner_node(g, arity, parity, deltas)
            if from_lists and sigmas == NULL and self.scatter_sparsely(group, arity, parity):
                return group.size
        if sigmas != NULL:
            smooth(deltas, group.size, sigmas, columns, floor)
        accumulate(&self.walk, self.block, g, deltas)
        return group.size

    cdef int inner_node(self, i32 g, i32 arity, i32 parity, double* deltas) except -1 nogil:
        """Fill `deltas`. Return whether they all came from the edge lists, on top of one constant."""
        cdef const Group* group = self.block.groups + g
        cdef const Child* children = self.walk.stack + self.walk.top - arity
        cdef const double* below = self.walk.vectors[1 - parity]
        cdef const i32* starts = self.block.child_starts + group.first
        cdef i32 n_inner = group.size - group.n_leaves
        cdef i32 k, n_long, last = self.find_lists(g, children, arity)
        # The first n_single nodes go one by one, and not through the edge lists.
        cdef i32 n_single = n_inner if self.rule.lam < LEAST_DECAY else group.n_wide
        cdef bint limited = min(arity, n_positions(group)) > self.rule.max_length
        if limited and last >= 0:
            n_long = self.count_long(group)
            if self.singles_pay(group, arity, n_long):
                n_single = max(n_single, n_long)
                limited = False
        cdef bint uniform = group.n_leaves == 0 or self.rule.leaf == self.rule.inner
        set_all(deltas, self.rule.inner, group.size)
        if not uniform:
            for k in range(n_inner, group.size):
                deltas[k] = self.rule.leaf
        if n_single < n_inner:
            self.add_chains(g, children, last, limited, below, deltas)
        for k in range(n_single):
            deltas[k] = node_delta(
                &self.rule, self.arena, below, children, arity,
                self.block.children + starts[k], starts[k + 1] - starts[k],
            )
        return uniform and n_single == 0

    cdef i32 count_long(self, const Group* group) noexcept nogil:
        """The nodes with more than max_length children, which come first."""
        cdef i32 middle, low = group.n_wide, high = group.size
        while low < high:
            middle = (low + high) // 2
            if arity_of(self.block, group.first + middle) > self.rule.max_length:
                low = middle + 1
            else:
                high = middle
        return low

    cdef bint singles_pay(self, const Group* group, i32 arity, i32 n_long) noexcept nogil:
        """Whether the long nodes are quicker one by one than with a sum for each length in the edge lists."""
        cdef const i32* starts = self.block.child_starts + group.first
        cdef double n_nodes = n_long - group.n_wide
        cdef double n_children = starts[n_long] - starts[group.n_wide]
        cdef double n_matches = 0, n_reads = 0
        cdef i32 i
        for i in range(arity):
            if self.lists[i] != NULL:
                n_matches += self.lists[i].n_edges
                n_reads += self.lists[i].n_earlier
        cdef double n_cells = min(arity * n_children, n_matches * n_matches / n_nodes)
        cdef double cost = NODE_COST * n_nodes + CHILD_COST * (arity * n_nodes + n_children)
        cost += CELL_COST * n_cells
        if n_long < group.size - group.n_leaves:
            cost += n_reads  # the lists are still walked, for the other nodes
        return cost < n_reads * (self.rule.max_length - 1)

    cdef int add_chains(
        self, i32 g, const Child* children, i32 last, bint limited, const double* below, double* deltas
    ) except -1 nogil:
        """Add μ Σ S(i, j) to `deltas`, one child of x and one edge list at a time, up to the `last`."""
        cdef const i64* planes = self.block.planes + self.block.groups[g].first_position
        cdef const Run* run
        cdef Step step
        cdef i64 size, n_quads
        cdef i32 i, r, k
        cdef u64 stored = 0  # the positions whose planes are in use
        cdef i32 ends[NARROW]  # those of them that the earlier children used
        cdef double decay = 1  # λ^i, where i counts from the last rescaling
        cdef double scale
        step.deltas = deltas
        step.mu = self.rule.mu
        step.n_lengths = max(1, self.rule.max_length - 1) if limited else 1
        for i in range(last + 1):
            if decay * self.rule.lam < LEAST_DECAY:
                self.rescale(planes, stored, step.n_lengths, decay)
                decay = 1
            if self.lists[i] != NULL:
                step.child = below + children[i].offset
                step.n_before = 0
                scale = 1 / (decay * self.rule.lam) if self.rule.max_length > 1 else 0
                if stored:
                    for k in range(self.block.runs[self.lists[i].first_run].position):
                        # Always written, and kept only if in use: a branch would mispredict.
                        ends[step.n_before] = k
                        step.before[step.n_before] = self.chains + step.n_lengths * planes[k]
                        step.n_before += (stored >> k) & 1
                # Positions descend, so a child never extends a chain that ends with itself.
                for r in range(self.lists[i].first_run, self.lists[i][1].first_run):
                    run = self.block.runs + r
                    while step.n_before and ends[step.n_before - 1] >= run.position:
                        step.n_before -= 1
                    for k in range(step.n_before):
                        step.weights[k] = decay * self.powers[run.position - ends[k] - 1]
                    step.scale = scale if run.position < self.reaches[i] else 0
                    step.plane = self.chains + step.n_lengths * planes[run.position]
                    if step.scale and not (stored >> run.position) & 1:
                        stored |= <u64>1 << run.position
                        size = planes[run.position + 1] - planes[run.position]
                        set_all(step.plane, 0, step.n_lengths * size)
                    n_quads = run[1].start - run.start
                    extend(&step, self.block.quads + run.start, n_quads, limited)
                    spend(self.arena, (QUAD_STEPS + step.n_before * step.n_lengths) * n_quads)
            decay *= self.rule.lam
        return 0

    cdef int rescale(self, const i64* planes, u64 stored, i64 n_lengths, double decay) except -1 nogil:
        cdef i64 position, k
        for position in range(NARROW):
            if (stored >> position) & 1:
                for k in range(n_lengths * planes[position], n_lengths * planes[position + 1]):
                    self.chains[k] *= decay
                spend(self.arena, n_lengths * (planes[position + 1] - planes[position]))
        return 0

    cdef inline i32 find_lists(self, i32 g, const Child* children, i32 arity) except -2 nogil:
        """Return the last child that has an edge list, or -1."""
        cdef i32 i, found, last = -1, reach = 0
        self.lists = <const EdgeList**>reserve(self.arena, self.lists, arity, sizeof(void*))
        self.reaches = <i32*>reserve(self.arena, self.reaches, arity, sizeof(i32))
        for i in range(arity - 1, -1, -1):
            self.lists[i] = NULL
            self.reaches[i] = reach
            if children[i].group >= 0:
                found = map_find(&self.block.list_of_groups, pair_key(g, children[i].group))
                if found >= 0:
                    self.lists[i] = self.block.lists + found
                    reach = max(reach, self.block.runs[self.lists[i].first_run].position)
                    last = max(last, i)
        return last

    cdef bint scatter_sparsely(self, const Group* group, i32 arity, i32 parity) noexcept nogil:
        """Add Δ(x, ·) straight to the trees, if it is constant but for a few edges, as at a preterminal."""
        cdef const i32* starts = self.block.occurrence_starts + group.first
        cdef const Run* runs = self.block.runs
        cdef const Quad* quad
        cdef const double* child
        cdef double value
        cdef i64 i, k, lane, at, only = -1
        if group.counts < 0:
            return False
        cdef i64 n_occurrences = starts[group.size] - starts[0]
        for i in range(arity):
            if self.lists[i] != NULL:
                if only >= 0 or SPARSE_SHARE * self.lists[i].n_occurrences > n_occurrences:
                    return False
                only = i
        add_counts(&self.walk, self.block, group.counts, self.rule.inner)
        if only < 0:
            return True
        child = self.walk.vectors[1 - parity] + self.walk.stack[self.walk.top - arity + only].offset
        for k in range(runs[self.lists[only].first_run].start, runs[self.lists[only][1].first_run].start):
            quad = self.block.quads + k
            for lane in range(LANES):
                if quad.children[lane] >= 0:
                    value = self.rule.mu * child[quad.children[lane]]
                    for at in range(starts[quad.parent + lane], starts[quad.parent + lane + 1]):
                        self.walk.values[self.block.occurrences[at].tree] += value
        return True


cdef inline void smooth(
    double* deltas, i64 n, const double* sigmas, const i32* columns, double floor
) noexcept nogil:
    """Multiply by σ where it is above the floor, and set the rest to 0."""
    cdef Lanes sigma, floors = all_lanes(floor)
    cdef i64 k = 0
    while k + LANES <= n:
        sigma = gather(sigmas, columns + k)
        store(deltas + k, where_above(sigma, floors, mul(load(deltas + k), sigma)))
        k += LANES
    for k in range(n - n % LANES, n):
        deltas[k] = deltas[k] * sigmas[columns[k]] if sigmas[columns[k]] > floor else 0


cdef inline void fetch(const double* sigmas, i64 width, i64 n_reads) noexcept nogil:
    """A row of σ that is read all over comes into the cache much sooner in order."""
    cdef i64 line
    if n_reads * SIGMAS_A_LINE > width:
        for line in range(width // SIGMAS_A_LINE):
            prefetch(sigmas + line * SIGMAS_A_LINE)


def fill(
    Forest forest not None, const i64[::1] rows not None, TreeBlock block not None,
    double[:, ::1] out not None, parameters, Smoothing smoothing=None,
):
    """Fill `out` with the rows against the block, or return False if that needs a narrower block."""
    check_indices(rows, forest.n_trees)
    check_tile(out, rows.shape[0], block.n_trees)
    if block.positional:
        raise ValueError("the partial tree kernel cannot use a positional block")
    cdef bint smoothed = smoothing is not None
    if smoothed:
        smoothing.check(forest, rows, block)
    cdef Sweep sweep = Sweep(block, parameters)
    cdef const double* sigmas
    cdef const i32* columns = NULL
    cdef double floor = smoothing.floor if smoothed else 0
    cdef i64 row, x, k = 0
    cdef i32 g, size
    with nogil:
        for row in range(rows.shape[0]):
            start_row(&sweep.walk, sweep.arena, block, forest, rows[row])
            for x in range(forest.starts[rows[row]], forest.starts[rows[row] + 1]):
                g = map_find(&block.group_of_key, forest.keys[x])
                size = 0
                sigmas = NULL
                if g >= 0:
                    if smoothed and smoothing.row_offsets[k] >= 0:
                        sigmas = &smoothing.table[smoothing.row_offsets[k]]
                        columns = &smoothing.columns[block.groups[g].first]
                        fetch(sigmas, smoothing.widths[g], block.groups[g].size)
                    size = sweep.node(g, forest.arities[x], forest.parities[x], sigmas, columns, floor)
                    if is_too_large(&sweep.walk, block):
                        with gil:
                            return False
                finish_node(&sweep.walk, forest.parities[x], forest.arities[x], g, size)
                k += 1
            finish_row(&sweep.walk, block, &out[row, 0])
    return True
