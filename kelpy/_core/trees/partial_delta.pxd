# The partial tree kernel's Δ for two nodes, given their children's. partial_tree.pyx has the recurrence.

from libc.float cimport DBL_MIN

from kelpy._core.trees.forest cimport Child
from kelpy._core.support.runtime cimport Arena, i64, reserve, spend


cdef struct Rule:
    double lam
    double mu
    double leaf  # μ λ² τ
    double inner  # μ λ²
    i64 max_length
    double* above  # scratch space for chain_sum


cdef inline Rule make_rule(parameters) except *:
    lam, mu, terminal_factor, max_length = parameters
    if not (0 < lam <= 1 and max_length >= 1):
        raise ValueError("lam must be in (0, 1], and max_length positive")
    inner = mu * lam * lam
    leaf = inner * terminal_factor
    if inner < DBL_MIN:  # it has lost digits, which a large factor would bring back into view
        leaf = terminal_factor * mu * lam * lam
    return Rule(lam=lam, mu=mu, leaf=leaf, inner=inner, max_length=max_length, above=NULL)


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


cdef inline double short_chain_sum(
    Rule* rule, Arena arena, const double* deltas, const Child* xs, i64 n, const Child* ys, i64 m
) except? -1 nogil:
    """The same for chains of up to max_length, which takes one row of sums for each shorter length."""
    cdef double left, ending, lam = rule.lam, total = 0
    cdef double* shorter
    cdef i64 i, j, length
    rule.above = <double*>reserve(arena, rule.above, (rule.max_length + 1) * m, sizeof(double))
    for j in range(m):  # the empty chain
        rule.above[j] = 1
    for j in range(m, (rule.max_length + 1) * m):
        rule.above[j] = 0
    for i in range(n):
        for length in range(min(rule.max_length, i + 1) - 1, -1, -1):
            shorter = rule.above + length * m
            left = 0
            for j in range(m):
                ending = 0
                if xs[i].group == ys[j].group:
                    ending = deltas[xs[i].offset + ys[j].offset] * shorter[j]
                    total += ending
                shorter[m + j] = lam * shorter[m + j] + left
                left = lam * left + ending
            spend(arena, m)
    return total
