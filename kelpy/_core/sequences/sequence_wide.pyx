"""The recursion of sequence_lanes.pyx on one pair at a time, in numbers whose range has no limit.

Where max_length cannot be reached, all the lengths from min_length on share one level, which extends itself.
"""

from libc.string cimport memset

from kelpy._core.support.runtime cimport Arena, check_pairs, i32, i64, reserve, spend
from kelpy._core.support.wide cimport Wide, wide_of, wide_product, wide_sum
from kelpy._core.sequences.token_rows cimport (
    Rule,
    Table,
    TokenRows,
    length_of,
    letters_of,
    make_rule,
    make_table,
)

import numpy as np

cdef enum:
    LEVEL_STEPS = 8  # in one cell


cdef struct Pair:
    const i32* row
    const i32* column
    i64 n
    i64 m
    i64 row_slots
    i64 column_slots
    Table table


def paired(
    TokenRows tokens not None, const i64[::1] rows not None,
    TokenRows other not None, const i64[::1] columns not None, parameters,
    const double[:, ::1] similarities=None,
):
    """Return the fractions and the exponents of each row's value with its column in `other`."""
    check_pairs(rows, tokens.n_sequences, columns, other.n_sequences)
    cdef Rule rule = make_rule(parameters)
    fractions = np.zeros(rows.shape[0])
    exponents = np.zeros(rows.shape[0], np.int64)
    cdef double[::1] fraction_view = fractions
    cdef i64[::1] exponent_view = exponents
    cdef Arena arena = Arena()
    cdef Wide* room = NULL
    cdef Wide value
    cdef Pair pair
    cdef i64 k
    pair.table = make_table(similarities, tokens, other)
    pair.row_slots = tokens.n_slots
    pair.column_slots = other.n_slots
    with nogil:
        for k in range(rows.shape[0]):
            pair.row = letters_of(tokens, rows[k])
            pair.column = letters_of(other, columns[k])
            pair.n = length_of(tokens, rows[k])
            pair.m = length_of(other, columns[k])
            if min(pair.n, pair.m) >= rule.min_length:
                evaluate(&pair, &rule, &room, &value, arena)
                fraction_view[k] = value.fraction
                exponent_view[k] = value.exponent
    return fractions, exponents


cdef int evaluate(const Pair* pair, const Rule* rule, Wide** room, Wide* value, Arena arena) except -1 nogil:
    cdef bint is_unlimited = rule.max_length >= min(pair.n, pair.m)
    cdef i64 n_levels = rule.min_length if is_unlimited else rule.max_length
    cdef i64 n_kept = n_levels if is_unlimited else n_levels - 1  # the levels that are extended
    cdef Wide lam = wide_of(rule.lam), lead = wide_of(rule.lead), total = wide_of(0)
    cdef Wide row_start = wide_of(1)
    cdef Wide start, count, shorter, above, ending
    cdef i64 i, j, level
    room[0] = <Wide*>reserve(arena, room[0], (pair.m + 1) * n_levels, sizeof(Wide))
    memset(room[0], 0, (pair.m + 1) * n_levels * sizeof(Wide))
    cdef Wide* lefts = room[0]  # the running sums along the row
    cdef Wide* sums  # Aₙ at one column
    for i in range(pair.n):
        memset(lefts, 0, n_levels * sizeof(Wide))
        start = row_start
        for j in range(pair.m):
            sums = lefts + (j + 1) * n_levels
            count = wide_of(agreement(pair, i, j))
            shorter = start
            for level in range(n_levels):
                above = sums[level]
                if is_unlimited and level == n_levels - 1:
                    shorter = wide_sum(shorter, above)
                ending = wide_product(count, shorter)
                if level + 1 >= rule.min_length:
                    total = wide_sum(total, ending)
                if level < n_kept:
                    sums[level] = wide_product(lam, wide_sum(above, lefts[level]))
                    lefts[level] = wide_product(lam, wide_sum(lefts[level], ending))
                shorter = above
            start = wide_product(start, lead)
        row_start = wide_product(row_start, lead)
        spend(arena, LEVEL_STEPS * pair.m * n_levels)
    value[0] = wide_product(total, wide_product(lam, lam))
    return 0


cdef inline double agreement(const Pair* pair, i64 i, i64 j) noexcept nogil:
    cdef const i32* ours = pair.row + i * pair.row_slots
    cdef const i32* theirs = pair.column + j * pair.column_slots
    cdef i64 slot, count = 0
    if pair.table.values != NULL:
        return pair.table.values[ours[0] * pair.table.width + theirs[0]]
    for slot in range(min(pair.row_slots, pair.column_slots)):
        if ours[slot] == theirs[slot] and ours[slot] >= 0:
            count += 1
    return count
