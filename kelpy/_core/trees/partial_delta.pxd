# The partial tree kernel's Δ for two nodes, given their children's. partial_tree.pyx has the recurrence.

from libc.float cimport DBL_MIN
from libc.string cimport memset

from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, increase, load, mul, padded, store
from kelpy._core.support.runtime cimport Arena, i64, reserve, spend, u64
from kelpy._core.trees.forest cimport Child

cdef enum:
    N_MARKS = 2048  # a power of two. Groups that share a mark only keep a child that could have been skipped


cdef struct Kept:
    # A child whose group the other node has too.
    Child child
    double skip  # λ to the number of children between it and the next one that is kept


cdef struct Rule:
    double lam
    double mu
    double leaf  # μ λ² τ
    double inner  # μ λ²
    i64 max_length
    # The rest is scratch space.
    double* above
    Kept* kept
    u64* marks  # for each group: `mark` if the column node has it, or one more if both nodes do
    u64 mark


cdef inline Rule make_rule(parameters) except *:
    lam, mu, terminal_factor, max_length = parameters
    if not (0 < lam <= 1 and max_length >= 1):
        raise ValueError("lam must be in (0, 1], and max_length positive")
    inner = mu * lam * lam
    leaf = inner * terminal_factor
    if inner < DBL_MIN:  # it has lost digits, which a large factor would bring back into view
        leaf = terminal_factor * mu * lam * lam
    return Rule(lam, mu, leaf, inner, max_length, above=NULL, kept=NULL, marks=NULL, mark=0)


cdef inline double node_delta(
    Rule* rule, Arena arena, const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) except? -1 nogil:
    """Δ, before smoothing, of two nodes with the children xs and ys."""
    if n == 0 or m == 0:
        return rule.leaf
    if n == 1 or m == 1:
        spend(arena, n + m)
        return rule.inner + rule.mu * match_sum(deltas, xs, n, ys, m)
    return rule.inner + rule.mu * shared_chain_sum(rule, arena, deltas, xs, n, ys, m)


cdef inline double match_sum(
    const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) noexcept nogil:
    """Σ S(i, j), where a chain has only one child."""
    cdef double total = 0
    cdef i64 i, j
    for i in range(n):
        for j in range(m):
            if xs[i].group == ys[j].group:
                total += deltas[xs[i].offset + ys[j].offset]
    return total


cdef inline double shared_chain_sum(
    Rule* rule, Arena arena, const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) except? -1 nogil:
    """Σ S(i, j), over only those children that have a match."""
    cdef i64 k
    if rule.marks == NULL:
        rule.marks = <u64*>arena.zeros(N_MARKS, sizeof(u64))
    rule.kept = <Kept*>reserve(arena, rule.kept, n + m, sizeof(Kept))
    spend(arena, n + m)
    rule.mark += 2
    for k in range(m):
        rule.marks[ys[k].group & (N_MARKS - 1)] = rule.mark
    n = keep(rule, rule.kept, xs, n, rule.mark)
    if n == 0:
        return 0
    m = keep(rule, rule.kept + n, ys, m, rule.mark + 1)
    if min(n, m) > rule.max_length:
        return short_chain_sum(rule, arena, deltas, rule.kept, n, rule.kept + n, m)
    return chain_sum(rule, arena, deltas, rule.kept, n, rule.kept + n, m)


cdef inline i64 keep(Rule* rule, Kept* kept, const Child* children, i64 n, u64 least_mark) noexcept nogil:
    """List the children that have at least this mark, and mark them as shared. Return their number."""
    cdef u64* mark
    cdef i64 k, n_kept = 0
    for k in range(n):
        mark = rule.marks + (children[k].group & (N_MARKS - 1))
        if mark[0] >= least_mark:
            mark[0] = rule.mark + 1
            kept[n_kept].child = children[k]
            kept[n_kept].skip = 1
            n_kept += 1
        elif n_kept:
            kept[n_kept - 1].skip *= rule.lam
    return n_kept


cdef inline double child_delta(const double* deltas, const Child* x, const Child* y) noexcept nogil:
    """It takes no branch, since matches cannot be predicted."""
    cdef double zero = 0
    cdef const double* places[2]
    places[0] = &zero
    places[1] = deltas + (x.offset + y.offset)
    return places[x.group == y.group][0]


cdef inline double chain_sum(
    Rule* rule, Arena arena, const double* deltas, const Kept* xs, i64 n, const Kept* ys, i64 m
) except? -1 nogil:
    """Σ S(i, j), a row at a time. above[j] is the inner sum of the recurrence."""
    cdef double* above = <double*>reserve(arena, rule.above, m, sizeof(double))
    cdef double left, ending, skip, down, lam = rule.lam, total = 0
    cdef i64 i, j
    rule.above = above
    memset(above, 0, m * sizeof(double))
    for i in range(n):
        left = 0
        skip = xs[i].skip
        down = lam * skip
        for j in range(m):
            ending = child_delta(deltas, &xs[i].child, &ys[j].child) * (1 + above[j])
            total += ending
            above[j] = down * above[j] + left
            left = (lam * ys[j].skip) * left + (skip * ys[j].skip) * ending
        spend(arena, m)
    return total


cdef inline double short_chain_sum(
    Rule* rule, Arena arena, const double* deltas, const Kept* xs, i64 n, const Kept* ys, i64 m
) except? -1 nogil:
    """The same for chains of up to max_length. Each sum becomes a vector, with a lane for each length from 1.

    A 1 stands before each vector of `above`, for the empty chain. So a load from one place earlier gives each
    length the chains that are one shorter.
    """
    cdef i64 width = padded(rule.max_length), stride = LANES + width
    rule.above = <double*>reserve(arena, rule.above, 2 * width + m * stride, sizeof(double))
    memset(rule.above, 0, (2 * width + m * stride) * sizeof(double))
    cdef double* totals = rule.above
    cdef double* left = totals + width
    cdef double* first_above = left + width + LANES
    cdef double* above
    cdef Lanes child, down, across, skips, ending, before
    cdef double total = 0
    cdef i64 i, j, k, n_lengths = LANES  # no longer chain has been met yet
    for j in range(m):
        first_above[j * stride - 1] = 1
    for i in range(n):
        if n_lengths < width and totals[n_lengths - 1] != 0:
            n_lengths += LANES
        memset(left, 0, n_lengths * sizeof(double))
        down = all_lanes(rule.lam * xs[i].skip)
        for j in range(m):
            above = first_above + j * stride
            child = all_lanes(child_delta(deltas, &xs[i].child, &ys[j].child))
            across = all_lanes(rule.lam * ys[j].skip)
            skips = all_lanes(xs[i].skip * ys[j].skip)
            k = n_lengths
            while k:  # the longest first, which read the shorter before those change
                k -= LANES
                ending = mul(child, load(above + k - 1))
                before = load(left + k)
                increase(totals + k, ending)
                store(above + k, add(mul(down, load(above + k)), before))
                store(left + k, add(mul(across, before), mul(skips, ending)))
        spend(arena, m * n_lengths)
    for k in range(rule.max_length):
        total += totals[k]
    return total
