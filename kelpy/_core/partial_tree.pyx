"""The partial tree kernel, plain or smoothed. Nodes match when their keys do.

    Δ(x, y) = σ(x, y) μ λ² τ                    if either node is a leaf (τ is the terminal factor)
    Δ(x, y) = σ(x, y) μ (λ² + Σᵢⱼ S(i, j))       otherwise
    S(i, j) = Δ(xᵢ, yⱼ) (1 + Σ_{i′<i, j′<j} λ^(i−i′−1) λ^(j−j′−1) S(i′, j′))

S(i, j) sums the pairs of child subsequences, or chains, that end at xᵢ and yⱼ. Unsmoothed, σ is 1.
"""

cimport cython
from libc.math cimport log, pow
from libc.string cimport memset

from kelpy._core.forest cimport Child, Forest
from kelpy._core.int_map cimport map_find, pair_key
from kelpy._core.runtime cimport Arena, check_indices, check_tile, i32, i64, reserve, spend, u64
from kelpy._core.tree_block cimport NARROW, Edge, EdgeList, Group, Run, TreeBlock
from kelpy._core.tree_pair cimport Node, TreePair
from kelpy._core.tree_walk cimport (
    Walk,
    accumulate,
    add_counts,
    finish_node,
    is_too_large,
    new_vector,
    scatter,
    set_all,
    start_row,
    start_walk,
)

import numpy as np


cdef struct Rule:
    double lam
    double mu
    double leaf  # μ λ² τ
    double inner  # μ λ²
    i64 max_length
    double* above  # scratch space for chain_sum


cdef Rule make_rule(parameters) except *:
    lam, mu, terminal_factor, max_length = parameters
    if not (0 < lam <= 1 and max_length >= 1):
        raise ValueError("lam must be in (0, 1], and max_length positive")
    return Rule(lam, mu, mu * lam * lam * terminal_factor, mu * lam * lam, max_length, NULL)


# One pair of nodes


cdef inline double node_delta(
    Rule* rule, Arena arena, const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) except? -1 nogil:
    """Δ, before smoothing, of two nodes with the children xs and ys."""
    if n == 0 or m == 0:
        return rule.leaf
    if min(n, m) > rule.max_length:
        return rule.inner + rule.mu * short_chain_sum(rule, arena, deltas, xs, n, ys, m)
    return rule.inner + rule.mu * chain_sum(rule, arena, deltas, xs, n, ys, m)


cdef inline double chain_sum(
    Rule* rule, Arena arena, const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) except? -1 nogil:
    """Σ S(i, j), a row at a time. above[j] is the inner sum of the recurrence."""
    cdef double* above = <double*>reserve(arena, rule.above, m, sizeof(double))
    cdef double left, ending, lam = rule.lam, total = 0
    cdef i64 i, j
    rule.above = above
    for i in range(n):
        left = 0
        for j in range(m):
            ending = 0
            if i == 0:
                above[j] = 0
            if xs[i].group == ys[j].group:
                ending = deltas[xs[i].offset + ys[j].offset] * (1 + above[j])
                total += ending
            above[j] = lam * above[j] + left
            left = lam * left + ending
        spend(arena, m)
    return total


cdef double short_chain_sum(
    Rule* rule, Arena arena, const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) except? -1 nogil:
    """The same for chains of up to max_length, which takes one row of sums for each shorter length."""
    cdef double left, ending, lam = rule.lam, total = 0
    cdef double* shorter
    cdef i64 i, j, length
    rule.above = <double*>reserve(arena, rule.above, (rule.max_length + 1) * m, sizeof(double))
    set_all(rule.above, 1, m)
    set_all(rule.above + m, 0, rule.max_length * m)
    for i in range(n):
        for length in range(min(rule.max_length, i + 1) - 1, -1, -1):
            shorter, left = rule.above + length * m, 0
            for j in range(m):
                ending = 0
                if xs[i].group == ys[j].group:
                    ending = deltas[xs[i].offset + ys[j].offset] * shorter[j]
                    total += ending
                shorter[m + j] = lam * shorter[m + j] + left
                left = lam * left + ending
            spend(arena, m)
    return total


def paired(TreePair pairs not None, parameters, const double[::1] sigmas=None):
    """Return the kernel's value for each pair. `sigmas` has σ for each of pairs.matches()."""
    cdef Rule rule = make_rule(parameters)
    result = np.zeros(pairs.n_pairs)
    cdef double[::1] values = result
    cdef bint smoothed = sigmas is not None
    cdef i64 pair, done = 0
    with nogil:
        for pair in range(pairs.n_pairs):
            pairs.load(pair)
            if smoothed and done + pairs.n_matches > sigmas.shape[0]:
                raise ValueError("every match needs a similarity")
            values[pair] = pair_value(pairs, &rule, &sigmas[done] if smoothed else NULL)
            done += pairs.n_matches
    return result


cdef double pair_value(TreePair pair, Rule* rule, const double* sigmas) except? -1 nogil:
    cdef const Node* x
    cdef const Node* y
    cdef double delta, total = 0
    cdef i32 row, k
    for row in range(pair.n_rows):
        x = pair.rows + row
        if x.place.group < 0:
            continue
        for k in range(pair.member_starts[x.place.group], pair.member_starts[x.place.group + 1]):
            y = pair.columns + pair.members[k]
            delta = 1 if sigmas == NULL else sigmas[x.place.offset + y.place.offset]
            if delta:
                delta *= node_delta(rule, pair.arena, pair.deltas, x.children, x.arity, y.children, y.arity)
            pair.deltas[x.place.offset + y.place.offset] = delta
            total += delta
    return total


# Row trees against a block


@cython.final
cdef class Smoothing:
    """σ for one tile. Row node k against distinct column node y is table[row_offsets[k] + columns[y]].

    k counts the nodes of the tile's rows, end to end. An offset of -1 means 1 for the node's whole group.
    """

    cdef const double[::1] table
    cdef const i64[::1] row_offsets
    cdef const i32[::1] columns
    cdef double threshold

    def __cinit__(
        self, const double[::1] table not None, const i64[::1] row_offsets not None,
        const i32[::1] columns not None, double threshold,
    ):
        self.table, self.row_offsets, self.columns, self.threshold = table, row_offsets, columns, threshold

    cdef int check(self, Forest forest, const i64[::1] rows, TreeBlock block) except -1:
        cdef i64[::1] widths = np.zeros(block.n_groups, np.int64)
        cdef i64 g, y, x, row, k = 0
        if self.columns.shape[0] != block.n_nodes:
            raise ValueError("every column node needs a place in the table")
        for g in range(block.n_groups):
            for y in range(block.groups[g].first, block.groups[g + 1].first):
                widths[g] = max(widths[g], <i64><unsigned int>self.columns[y] + 1)
        for row in range(rows.shape[0]):
            for x in range(forest.starts[rows[row]], forest.starts[rows[row] + 1]):
                if k == self.row_offsets.shape[0]:
                    raise ValueError("every row node needs an offset")
                g = map_find(&block.group_of_key, forest.keys[x]) if self.row_offsets[k] >= 0 else -1
                if g >= 0 and self.row_offsets[k] > self.table.shape[0] - widths[g]:
                    raise ValueError("a row of similarities lies outside the table")
                k += 1
        return 0


@cython.final
cdef class Sweep:
    """One tile's work: walks each row tree bottom-up, and finds Δ(x, ·) for each node x."""

    cdef Arena arena
    cdef TreeBlock block
    cdef Rule rule
    cdef Walk walk
    cdef i64 widest  # row nodes with more children would overflow the scaling of `chains`
    cdef double powers[NARROW]  # of λ
    cdef double* chains  # for each slot (and length, if limited): Σ S(i, j) λ^-(i+1) over the children so far
    cdef i64 n_lengths
    cdef const EdgeList** lists  # for each child of the current node: its edge list, or NULL

    def __cinit__(self, Forest forest, TreeBlock block, parameters):
        self.arena, self.block, self.rule = Arena(), block, make_rule(parameters)
        cdef double lam = self.rule.lam
        self.widest = <i64>min(1e9, 44 / -log(lam)) if lam < 1 else 1_000_000_000
        for k in range(NARROW):
            self.powers[k] = pow(lam, k)
        limited = 1 < self.rule.max_length < min(NARROW, forest.widest)
        self.n_lengths = self.rule.max_length - 1 if limited else 1
        self.chains = <double*>self.arena.zeros(self.n_lengths * block.most_slots, sizeof(double))
        start_walk(&self.walk, self.arena, block, self.rule.leaf)

    cdef int node(
        self, i32 g, i32 arity, i32 parity, const double* sigmas, const i32* columns, double threshold,
        double* out,
    ) except -1 nogil:
        """Find Δ(x, ·), add it to the row, and return the length of the vector that holds it."""
        cdef const Group* group = self.block.groups + g
        cdef double* deltas
        cdef double sigma
        cdef i64 k
        if arity == 0 and sigmas == NULL:
            if group.counts >= 0:
                add_counts(self.block, group.counts, self.rule.leaf, out)
            else:
                accumulate(&self.walk, self.block, g, self.walk.vectors[0])
            return 0
        deltas = new_vector(&self.walk, self.arena, parity, group.size)
        if arity == 0:
            set_all(deltas, self.rule.leaf, group.size)
        elif self.inner_node(g, arity, parity, deltas) and sigmas == NULL:
            if self.scatter_sparsely(group, arity, parity, out):
                return group.size
        if sigmas != NULL:
            for k in range(group.size):
                sigma = sigmas[columns[k]]
                deltas[k] = keep_if(deltas[k] * sigma, (sigma >= threshold) & (sigma > 0))
        accumulate(&self.walk, self.block, g, deltas)
        return group.size

    cdef int inner_node(self, i32 g, i32 arity, i32 parity, double* deltas) except -1 nogil:
        """Fill `deltas`. Return whether they all came from the edge lists, on top of one constant."""
        cdef const Group* group = self.block.groups + g
        cdef const Child* children = self.walk.stack + self.walk.top - arity
        cdef const double* below = self.walk.vectors[1 - parity]
        cdef const i32* starts = self.block.child_starts + group.first
        cdef i64 k
        if arity > self.widest:
            for k in range(group.size):
                deltas[k] = self.one_delta(below, children, arity, group.first + k)
            return False
        set_all(deltas, self.rule.inner, group.size)
        cdef bint uniform = group.n_leaves == 0 or self.rule.leaf == self.rule.inner
        if not uniform:
            for k in range(group.size):
                deltas[k] = self.rule.leaf if starts[k] == starts[k + 1] else self.rule.inner
        self.add_chains(g, children, arity, below, deltas)
        for k in range(group.first_wide, group[1].first_wide):
            deltas[self.block.wide[k]] = self.one_delta(below, children, arity, group.first + self.block.wide[k])
        return uniform and group.first_wide == group[1].first_wide

    cdef double one_delta(self, const double* below, const Child* xs, i64 n, i64 y) except? -1 nogil:
        cdef const i32* start = self.block.child_starts + y
        return node_delta(&self.rule, self.arena, below, xs, n, self.block.children + start[0], start[1] - start[0])

    cdef int add_chains(
        self, i32 g, const Child* children, i32 arity, const double* below, double* deltas
    ) except -1 nogil:
        """Add μ Σ S(i, j) to `deltas`, one child of x and one edge list at a time."""
        cdef const Run* runs = self.block.runs
        cdef const Run* run
        cdef Step step
        cdef i32 i, r, found, earlier, last = -1, n_stored = 0
        cdef u64 stored = 0, stored_before  # the positions at which `chains` has something
        cdef double decay = 1  # λ^i
        self.lists = <const EdgeList**>reserve(self.arena, self.lists, arity, sizeof(void*))
        for i in range(arity):
            self.lists[i] = NULL
            if children[i].group >= 0:
                found = map_find(&self.block.list_of_groups, pair_key(g, children[i].group))
                if found >= 0:
                    self.lists[i], last = self.block.lists + found, i
        cdef i64 n_lengths = self.n_lengths if arity > self.rule.max_length else 1
        cdef bint limited = arity > self.rule.max_length and self.rule.max_length < NARROW
        step.deltas, step.chains, step.mu = deltas, self.chains, self.rule.mu
        for i in range(last + 1):
            if self.lists[i] != NULL:
                step.child, stored_before = below + children[i].offset, stored
                step.scale = 1 / (decay * self.rule.lam) if i < last and self.rule.max_length > 1 else 0
                # Positions descend, so a child never extends a chain that ends with itself.
                for r in range(self.lists[i].first_run, self.lists[i][1].first_run):
                    run, step.n_before = runs + r, 0
                    for earlier in range(run.position):
                        step.back[step.n_before] = run.position - earlier
                        step.weights[step.n_before] = decay * self.powers[run.position - earlier - 1]
                        step.n_before += stored_before >> earlier & 1
                    extend(&step, self.block.edges + run.start, run[1].start - run.start, n_lengths, limited)
                    if step.scale:
                        stored |= <u64>1 << run.position
                n_stored += self.lists[i].n_edges if step.scale and n_stored < 1 << 30 else 0
                spend(self.arena, 4 * <i64>self.lists[i].n_edges)
            decay *= self.rule.lam
        if n_stored:
            self.clear_chains(self.block.groups[g].n_slots, last, n_stored, n_lengths)
        return 0

    cdef inline void clear_chains(self, i64 n_slots, i32 last, i64 n_stored, i64 n_lengths) noexcept nogil:
        cdef const Edge* edges
        cdef double* chains = self.chains
        cdef i64 i, k
        if n_lengths > 1 or 4 * n_stored > n_slots:
            memset(chains, 0, n_lengths * n_slots * sizeof(double))
            return
        for i in range(last):
            if self.lists[i] != NULL:
                edges = self.block.edges + self.block.runs[self.lists[i].first_run].start
                for k in range(self.lists[i].n_edges):
                    chains[edges[k].slot] = 0

    cdef bint scatter_sparsely(self, const Group* group, i32 arity, i32 parity, double* out) noexcept nogil:
        """Add Δ(x, ·) straight to the trees, if it is constant but for a few edges, as at a preterminal."""
        cdef const i32* starts = self.block.occurrence_starts + group.first
        cdef const Edge* edges
        cdef const double* child
        cdef double value
        cdef i64 i, k, at, only = -1
        if group.counts < 0:
            return False
        for i in range(arity):
            if self.lists[i] != NULL:
                if only >= 0 or 4 * self.lists[i].n_occurrences > starts[group.size] - starts[0]:
                    return False
                only = i
        add_counts(self.block, group.counts, self.rule.inner, out)
        if only >= 0:
            edges = self.block.edges + self.block.runs[self.lists[only].first_run].start
            child = self.walk.vectors[1 - parity] + self.walk.stack[self.walk.top - arity + only].offset
            for k in range(self.lists[only].n_edges):
                value = self.rule.mu * child[edges[k].child]
                for at in range(starts[edges[k].parent], starts[edges[k].parent + 1]):
                    out[self.block.occurrences[at].tree] += value
        return True


cdef struct Step:
    # What one child of x does along one run of edges.
    const double* child  # its Δ vector
    double* deltas
    double* chains
    double mu
    double scale  # for S on its way into `chains`; 0 if no later child can extend it
    i32 n_before  # earlier positions at which chains end
    i32 back[NARROW]  # how far back each is
    double weights[NARROW]  # and the decay from there to here


cdef inline void extend(const Step* step, const Edge* edges, i64 n, i64 n_lengths, bint limited) noexcept nogil:
    # Constant arguments let the compiler unroll the usual cases.
    if limited:
        extend_short(step, edges, n, n_lengths)
    elif step.n_before == 0:
        extend_any(step, edges, n, 0)
    elif step.n_before == 1:
        extend_any(step, edges, n, 1)
    elif step.n_before == 2:
        extend_any(step, edges, n, 2)
    else:
        extend_any(step, edges, n, step.n_before)


cdef inline void extend_any(const Step* step, const Edge* edges, i64 n, i32 n_before) noexcept nogil:
    cdef const double* child = step.child
    cdef double* deltas = step.deltas
    cdef double* chains = step.chains
    cdef double mu = step.mu, scale = step.scale, ending
    cdef i64 k, b
    for k in range(n):
        ending = 1
        for b in range(n_before):
            ending += step.weights[b] * chains[edges[k].slot - step.back[b]]
        ending *= child[edges[k].child]
        deltas[edges[k].parent] += mu * ending
        if scale:
            chains[edges[k].slot] += scale * ending


cdef void extend_short(const Step* step, const Edge* edges, i64 n, i64 n_lengths) noexcept nogil:
    """With a max_length: each slot has one sum for each length that may still grow."""
    cdef double* chains
    cdef double child, ending, total
    cdef i64 k, b, length
    for k in range(n):
        chains = step.chains + edges[k].slot * n_lengths
        total = child = step.child[edges[k].child]
        for length in range(min(n_lengths, step.n_before)):
            ending = 0
            for b in range(step.n_before):
                ending += step.weights[b] * chains[length - step.back[b] * n_lengths]
            ending *= child
            total += ending
            if step.scale and length + 1 < n_lengths:
                chains[length + 1] += step.scale * ending
        if step.scale:
            chains[0] += step.scale * child
        step.deltas[edges[k].parent] += step.mu * total


cdef union Bits:
    double value
    u64 bits


cdef inline double keep_if(double value, bint condition) noexcept nogil:
    """`value` or 0, without a branch: whether σ passes the threshold is unpredictable."""
    cdef Bits masked
    masked.value = value
    masked.bits &= -<u64>condition
    return masked.value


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
    cdef Sweep sweep = Sweep(forest, block, parameters)
    cdef const double* sigmas
    cdef const i32* columns = NULL
    cdef double threshold = smoothing.threshold if smoothed else 0
    cdef i64 row, x, k = 0
    cdef i32 g, size
    with nogil:
        for row in range(rows.shape[0]):
            start_row(&sweep.walk, sweep.arena, forest, rows[row])
            set_all(&out[row, 0], 0, block.n_trees)
            for x in range(forest.starts[rows[row]], forest.starts[rows[row] + 1]):
                g, size, sigmas = map_find(&block.group_of_key, forest.keys[x]), 0, NULL
                if g >= 0:
                    if smoothed and smoothing.row_offsets[k] >= 0:
                        sigmas = &smoothing.table[smoothing.row_offsets[k]]
                        columns = &smoothing.columns[block.groups[g].first]
                    size = sweep.node(
                        g, forest.arities[x], forest.parities[x], sigmas, columns, threshold, &out[row, 0]
                    )
                    if is_too_large(&sweep.walk, block):
                        with gil:
                            return False
                finish_node(&sweep.walk, forest.parities[x], forest.arities[x], g, size)
                k += 1
            scatter(&sweep.walk, block, &out[row, 0])
    return True
