"""The subset and partial tree kernels with an exponent for every Δ, for one row tree against a block.

subset_tree.pyx and partial_tree.pyx have the recurrences. The column trees are a block, so each distinct
subtree is met once. A row node's largest child is walked first, and every other child's Δ vector is folded
into the parent's as soon as it is done. So only log₂(nodes) vectors are held, whatever the tree's shape.
"""

cimport cython
from libc.math cimport ldexp

from kelpy._core.support.int_map cimport map_find
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, check_indices, i32, i64, reserve, spend
from kelpy._core.support.wide cimport STEP, Wide, wide_of, wide_product, wide_sum
from kelpy._core.trees.forest cimport Child, Forest, size_of
from kelpy._core.trees.partial_delta cimport make_rule
from kelpy._core.trees.smoothed.smoothing cimport Smoothing
from kelpy._core.trees.tree_block cimport Group, TreeBlock, arity_of

import numpy as np

from kelpy._memory import require_memory

cdef enum:
    NONE = -1
    MOST_LEVELS = 32  # each has under half the nodes of the one before
    BEYOND_FLOAT64 = 4096  # as an exponent, either way
    WIDE_STEPS = 4  # for `spend`: a product and a sum

cdef Wide ZERO = wide_of(0)
cdef Wide ONE = wide_of(1)


cdef struct RowNode:
    i32 group  # of the column nodes with its key, or NONE
    i32 arity
    i32 size
    i32 parent  # like the next three, a node or NONE
    i32 first_child
    i32 largest_child
    i32 next_sibling


cdef struct Level:
    # The room of one row node, between its largest child and its own end.
    Wide* deltas  # over its group
    Wide* largest  # that child's Δ vector
    Wide* chains  # the partial tree kernel's inner sums
    i32 n_folded  # children


cdef class WideWalk:
    """The order of the walk. A subclass brings the recurrence, as `start`, `fold` and `finish`."""

    cdef Arena arena
    cdef TreeBlock block
    cdef RowNode* nodes
    cdef i32 n_nodes
    cdef Level levels[MOST_LEVELS]
    cdef Wide* counts  # of each distinct column node's occurrences

    def __cinit__(self, Forest forest not None, i64 row, TreeBlock block not None, *rule, **named_rule):
        check_indices(np.array([row]), forest.n_trees)
        self.arena = Arena()
        self.block = block
        self.n_nodes = size_of(forest, row)
        self.nodes = <RowNode*>self.arena.take(self.n_nodes, sizeof(RowNode))
        self.counts = <Wide*>self.arena.zeros(block.n_nodes, sizeof(Wide))
        cdef i64 k
        with nogil:
            link(self.nodes, forest, row, block)
            for k in range(block.n_places):
                self.counts[block.node_at[k]].fraction += 1

    def value(self):
        """Return the kernel's value, summed over the block's trees, as a fraction and an exponent of 2."""
        cdef Wide total
        with nogil:
            self.walk(self.counts, &total, NULL, NULL, NULL, 0)
        return total.fraction, total.exponent

    def node_sums(self, const double[::1] fractions not None, const i64[::1] exponents not None):
        """Return Σ weight(y) Δ(x, y) over the block's nodes y, for each row node x.

        The weights, one for each node of the block's trees, and the sums are fractions and exponents of 2.
        """
        if not fractions.shape[0] == exponents.shape[0] == self.block.n_places:
            raise ValueError("each of the block's nodes needs one weight")
        cdef Wide* weights = <Wide*>self.arena.zeros(self.block.n_nodes, sizeof(Wide))
        cdef Wide* sums = <Wide*>self.arena.zeros(self.n_nodes, sizeof(Wide))
        result = np.empty(self.n_nodes), np.empty(self.n_nodes, np.int64)
        cdef double[::1] sum_fractions = result[0]
        cdef i64[::1] sum_exponents = result[1]
        cdef Wide total, weight
        cdef i64 k, shift
        with nogil:
            for k in range(self.block.n_places):
                shift = exponents[k] % STEP  # sums need exponents in whole steps
                weight = wide_of(ldexp(fractions[k], <int>shift))
                weight.exponent += exponents[k] - shift
                weights[self.block.node_at[k]] = wide_sum(weights[self.block.node_at[k]], weight)
            self.walk(weights, &total, sums, NULL, NULL, 0)
            for k in range(self.n_nodes):
                sum_fractions[k] = sums[k].fraction
                sum_exponents[k] = sums[k].exponent
        return result

    def deltas(self, const i64[::1] row_nodes not None, const i64[::1] column_nodes not None, i64 exponent):
        """Return Δ × 2^exponent for pairs of nodes with equal keys. Each tree's nodes count from 0."""
        check_indices(row_nodes, self.n_nodes)
        check_indices(column_nodes, self.block.n_places)
        if row_nodes.shape[0] != column_nodes.shape[0]:
            raise ValueError("each row node needs one column node")
        cdef i64[::1] starts = np.zeros(self.n_nodes + 1, np.int64)
        cdef i64 k, x, rank
        for x in range(self.n_nodes):
            starts[x + 1] = starts[x] + self.n_matches(x)
        n_values = starts[self.n_nodes] + row_nodes.shape[0]
        require_memory(8 * n_values, "the pairs of nodes", "pass smaller trees")
        cdef double[::1] table = np.empty(starts[self.n_nodes] + 1)
        result = np.empty(row_nodes.shape[0])
        cdef double[::1] deltas = result
        cdef Wide total
        with nogil:
            self.walk(self.counts, &total, NULL, &table[0], &starts[0], exponent)
            for k in range(row_nodes.shape[0]):
                x = row_nodes[k]
                rank = self.block.node_at[column_nodes[k]]
                if self.nodes[x].group != NONE:
                    rank -= self.block.groups[self.nodes[x].group].first
                if not 0 <= rank < self.n_matches(x):
                    raise ValueError("the two nodes of a pair must have one key")
                deltas[k] = table[starts[x] + rank]
        return result

    cdef inline i32 n_matches(self, i32 x) noexcept nogil:
        return 0 if self.nodes[x].group == NONE else self.block.groups[self.nodes[x].group].size

    cdef int walk(
        self, const Wide* weights, Wide* total, Wide* sums, double* table, const i64* starts, i64 exponent
    ) except -1 nogil:
        """Sum every Δ, times its distinct column node's weight.

        Any `sums` get each row node's own sum. A `table` gets its vector, times 2^exponent, from its start.
        """
        cdef Wide own
        cdef Level* level = self.levels
        cdef i32 parent, following, x
        total[0] = ZERO
        if self.n_nodes == 0:
            return 0
        x = self.open_first_leaf(self.n_nodes - 1, level)
        while True:
            if self.nodes[x].group != NONE:
                self.finish(x, level)
                own = self.sum_over_columns(x, level.deltas, weights)
                total[0] = wide_sum(total[0], own)
                if sums != NULL:
                    sums[x] = own
                if table != NULL:
                    scale_into(table + starts[x], level.deltas, self.n_matches(x), exponent)
            parent = self.nodes[x].parent
            if parent == NONE:
                return 0

            if x == self.nodes[parent].largest_child:
                level.largest, level.deltas = level.deltas, level.largest
                self.open(parent, level)
                following = self.nodes[parent].first_child
            else:
                level -= 1
                following = self.take_child(parent, level, x, level[1].deltas)
            if following == self.nodes[parent].largest_child:
                following = self.take_child(parent, level, following, level.largest)

            if following == NONE:
                x = parent
            else:
                level += 1
                x = self.open_first_leaf(following, level)

    cdef i32 open_first_leaf(self, i32 x, Level* level) except -1 nogil:
        """Go down through the largest children."""
        while self.nodes[x].arity:
            x = self.nodes[x].largest_child
        self.open(x, level)
        return x

    cdef int open(self, i32 x, Level* level) except -1 nogil:
        level.n_folded = 0
        if self.nodes[x].group != NONE:
            level.deltas = <Wide*>reserve(self.arena, level.deltas, self.n_matches(x), sizeof(Wide))
            self.start(x, level)
        return spend(self.arena, LOOKUP_STEPS + WIDE_STEPS * <i64>self.n_matches(x))

    cdef i32 take_child(self, i32 x, Level* level, i32 child, const Wide* below) except -2 nogil:
        """Return the next child."""
        if self.nodes[x].group != NONE:
            self.fold(x, level, self.nodes + child, below)
        level.n_folded += 1
        return self.nodes[child].next_sibling

    cdef Wide sum_over_columns(self, i32 x, const Wide* deltas, const Wide* weights) noexcept nogil:
        cdef const Group* group = self.block.groups + self.nodes[x].group
        cdef Wide total = ZERO
        cdef i32 rank
        for rank in range(group.size):
            total = wide_sum(total, wide_product(deltas[rank], weights[group.first + rank]))
        return total

    cdef int start(self, i32 x, Level* level) except -1 nogil:
        """Set the level up for a node that has a group, before any of its children."""
        raise NotImplementedError

    cdef int fold(self, i32 x, Level* level, const RowNode* child, const Wide* below) except -1 nogil:
        """Take in the node's next child, whose Δ vector is `below` if it has a group."""
        return 0

    cdef void finish(self, i32 x, Level* level) noexcept nogil:
        """Leave Δ(x, ·) in the level's `deltas`."""


@cython.final
cdef class SubsetWalk(WideWalk):
    cdef Wide lam
    cdef Wide leaf

    def __cinit__(self, forest, row, block, double lam, bint include_leaves):
        self.lam = wide_of(lam)
        self.leaf = self.lam if include_leaves else ZERO

    cdef int start(self, i32 x, Level* level) except -1 nogil:
        set_all(level.deltas, self.lam if self.nodes[x].arity else self.leaf, self.n_matches(x))
        return 0

    cdef int fold(self, i32 x, Level* level, const RowNode* child, const Wide* below) except -1 nogil:
        if child.group == NONE or child.arity == 0:
            return 0
        cdef const Group* group = self.block.groups + self.nodes[x].group
        cdef const Child* theirs
        cdef i32 rank
        for rank in range(group.size):
            if level.n_folded < arity_of(self.block, group.first + rank):
                theirs = self.block.children + self.block.child_starts[group.first + rank] + level.n_folded
                if theirs.group == child.group:
                    level.deltas[rank] = wide_product(level.deltas[rank], wide_sum(ONE, below[theirs.offset]))
        return spend(self.arena, WIDE_STEPS * <i64>group.size)


cdef struct Fold:
    # One row child against one column node's children.
    i32 group
    const Wide* below
    const Child* theirs
    i32 n_theirs
    Wide lam


@cython.final
cdef class PartialWalk(WideWalk):
    """Until a node is finished, its `deltas` hold Σ S(i, j).

    Its `chains` have a layer with a sum for each child of each node in its group. Under a max_length, there
    is a layer for each length that may still grow.
    """

    cdef Wide lam, mu, inner, leaf
    cdef i64 max_length
    cdef Smoothing smoothing

    def __cinit__(self, Forest forest, i64 row, TreeBlock block, parameters, Smoothing smoothing=None):
        self.max_length = make_rule(parameters).max_length
        lam, mu, terminal_factor, _ = parameters
        self.lam = wide_of(lam)
        self.mu = wide_of(mu)
        self.inner = wide_product(wide_product(self.mu, self.lam), self.lam)
        self.leaf = wide_product(self.inner, wide_of(terminal_factor))
        if smoothing is not None:
            smoothing.check(forest, np.array([row]), block)
        self.smoothing = smoothing

    cdef inline i64 layer_size(self, i32 x) noexcept nogil:
        cdef const Group* group = self.block.groups + self.nodes[x].group
        return self.block.child_starts[group[1].first] - self.block.child_starts[group.first]

    cdef int start(self, i32 x, Level* level) except -1 nogil:
        cdef i64 size = self.layer_size(x) if self.nodes[x].arity else 0
        if self.nodes[x].arity > self.max_length:
            size *= self.max_length
        level.chains = <Wide*>reserve(self.arena, level.chains, size, sizeof(Wide))
        set_all(level.chains, ZERO, size)
        set_all(level.deltas, ZERO, self.n_matches(x))
        return spend(self.arena, size)

    cdef int fold(self, i32 x, Level* level, const RowNode* child, const Wide* below) except -1 nogil:
        cdef const Group* group = self.block.groups + self.nodes[x].group
        cdef const i32* starts = self.block.child_starts + group.first
        cdef Fold fold
        fold.group = child.group
        fold.below = below
        fold.lam = self.lam
        cdef i64 rank, length, n_lengths, layer = self.layer_size(x)
        cdef Wide* sums
        cdef Wide* total
        for rank in range(group.size - group.n_leaves):
            fold.theirs = self.block.children + starts[rank]
            fold.n_theirs = starts[rank + 1] - starts[rank]
            sums = level.chains + starts[rank] - starts[0]
            total = level.deltas + rank
            n_lengths = 1
            if min(self.nodes[x].arity, fold.n_theirs) <= self.max_length:
                extend(&fold, ONE, sums, sums, total)
            else:
                # The longest come first, so that the child never extends a chain that ends with itself.
                n_lengths = min(self.max_length, level.n_folded + 1)
                for length in range(n_lengths - 1, 0, -1):
                    extend(&fold, ZERO, sums + (length - 1) * layer, sums + length * layer, total)
                extend(&fold, ONE, NULL, sums, total)
            spend(self.arena, WIDE_STEPS * n_lengths * fold.n_theirs)
        return 0

    cdef void finish(self, i32 x, Level* level) noexcept nogil:
        cdef const Group* group = self.block.groups + self.nodes[x].group
        cdef i32 rank, n_inner = group.size - group.n_leaves if self.nodes[x].arity else 0
        for rank in range(n_inner):
            level.deltas[rank] = wide_sum(self.inner, wide_product(self.mu, level.deltas[rank]))
        set_all(level.deltas + n_inner, self.leaf, group.size - n_inner)
        if self.smoothing is None or self.smoothing.row_offsets[x] < 0:
            return
        cdef const double* sigmas = &self.smoothing.table[self.smoothing.row_offsets[x]]
        cdef double sigma
        for rank in range(group.size):
            sigma = sigmas[self.smoothing.columns[group.first + rank]]
            if sigma > self.smoothing.floor:
                level.deltas[rank] = wide_product(level.deltas[rank], wide_of(sigma))
            else:
                level.deltas[rank] = ZERO


cdef inline void extend(
    const Fold* fold, Wide empty, const Wide* shorter, Wide* longer, Wide* total
) noexcept nogil:
    """One row of S. Each match extends `empty` plus the `shorter` chains, and then joins the `longer`."""
    cdef Wide ending, left = ZERO
    cdef i32 j
    for j in range(fold.n_theirs):
        ending = ZERO
        if fold.theirs[j].group == fold.group:
            ending = empty if shorter == NULL else wide_sum(empty, shorter[j])
            ending = wide_product(ending, fold.below[fold.theirs[j].offset])
            total[0] = wide_sum(total[0], ending)
        if longer[j].fraction or left.fraction:
            longer[j] = wide_sum(wide_product(fold.lam, longer[j]), left)
            left = wide_sum(wide_product(fold.lam, left), ending)
        else:
            left = ending


cdef void link(RowNode* nodes, Forest forest, i64 tree, TreeBlock block) noexcept nogil:
    cdef i64 first = forest.starts[tree]
    cdef RowNode* node
    cdef i32 x, child
    for x in range(size_of(forest, tree)):
        node = nodes + x
        node[0] = RowNode(
            group=map_find(&block.group_of_key, forest.keys[first + x]),
            arity=forest.arities[first + x],
            size=1,
            parent=NONE,
            first_child=NONE,
            largest_child=NONE,
            next_sibling=NONE,
        )
        for _ in range(node.arity):  # from the last child to the first
            child = x - node.size
            nodes[child].parent = x
            nodes[child].next_sibling = node.first_child
            node.first_child = child
            node.size += nodes[child].size
            if node.largest_child == NONE or nodes[child].size > nodes[node.largest_child].size:
                node.largest_child = child


cdef inline void set_all(Wide* numbers, Wide number, i64 n) noexcept nogil:
    cdef i64 k
    for k in range(n):
        numbers[k] = number


cdef void scale_into(double* out, const Wide* numbers, i64 n, i64 exponent) noexcept nogil:
    cdef i64 k, shift
    for k in range(n):
        shift = max(-BEYOND_FLOAT64, min(BEYOND_FLOAT64, numbers[k].exponent + exponent))
        out[k] = ldexp(numbers[k].fraction, <int>shift)
