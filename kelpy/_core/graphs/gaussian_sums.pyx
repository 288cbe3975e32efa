# Built twice: see kelpy/_simd.py.
"""Weighted sums of the Gaussian kernel over the nodes of two graphs.

    out[G, H] += Σ weights[v, w] exp(−gamma |x(v) − y(w)|²), over the nodes v of G and w of H

Distances come from the differences. A product of the matrices would be quicker, but would lose the digits of
near vectors that lie far from the origin.
"""

from libc.string cimport memcpy

from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, load, mul, store, where_above
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, check_indices, i64, spend, u64

cdef enum:
    GROUP = 4 * LANES  # columns whose distances are summed together, in registers
    FRACTION_BITS = 52
    EXPONENT_BIAS = 1023

cdef double LEAST_POWER = -708  # a lower one gives less than the least normal float64, and counts as 0


cdef inline double exponential(double power) noexcept nogil:
    """To the last digit or so, from LEAST_POWER to 0. Unlike libm's, a loop over it is vectorized.

    It is 2**k exp(rest), with the rest within ±ln(2) / 2, where 14 terms of the series are enough.
    """
    cdef double rounder = 6755399441055744.0  # 1.5 * 2**52: a sum with it has a whole number in its low bits
    cdef double log2_e = 1.4426950408889634
    cdef double ln2_high = 0.6931471803691238  # it has few digits, so that its product with k is exact
    cdef double ln2_low = 1.9082149292705877e-10
    cdef double shifted = power * log2_e + rounder
    cdef double k = shifted - rounder
    cdef double x = power - k * ln2_high - k * ln2_low
    cdef double x2 = x * x
    cdef double x4 = x2 * x2
    cdef double from_2 = (1. / 2 + x * (1. / 6)) + x2 * (1. / 24 + x * (1. / 120))
    cdef double from_6 = (1. / 720 + x * (1. / 5040)) + x2 * (1. / 40320 + x * (1. / 362880))
    cdef double from_12 = 1. / 479001600 + x * (1. / 6227020800.)
    cdef double from_10 = (1. / 3628800 + x * (1. / 39916800)) + x2 * from_12
    cdef double two_to_k
    cdef u64 bits
    memcpy(&bits, &shifted, sizeof(bits))
    bits = (bits + EXPONENT_BIAS) << FRACTION_BITS
    memcpy(&two_to_k, &bits, sizeof(bits))
    return two_to_k * (1 + (x + x2 * (from_2 + x4 * (from_6 + x4 * from_10))))


cdef inline Lanes with_square(Lanes total, Lanes negated, const double* values) noexcept nogil:
    cdef Lanes difference = add(load(values), negated)
    return add(total, mul(difference, difference))


cdef inline void store_powers(Lanes squares, double gamma, double* powers, double* is_kept) noexcept nogil:
    cdef Lanes power = mul(squares, all_lanes(-gamma))
    store(powers, where_above(power, all_lanes(LEAST_POWER), power))
    store(is_kept, where_above(power, all_lanes(LEAST_POWER), all_lanes(1)))


cdef inline void find_powers(
    const double* vector, const double* group, i64 width, double gamma, double* powers, double* is_kept
) noexcept nogil:
    """Of one row against a group, which has its columns' first values, then their second, and so on."""
    cdef Lanes negated, a = all_lanes(0), b = a, c = a, d = a
    cdef i64 j
    for j in range(width):
        negated = all_lanes(-vector[j])
        a = with_square(a, negated, group + j * GROUP)
        b = with_square(b, negated, group + j * GROUP + LANES)
        c = with_square(c, negated, group + j * GROUP + 2 * LANES)
        d = with_square(d, negated, group + j * GROUP + 3 * LANES)
    store_powers(a, gamma, powers, is_kept)
    store_powers(b, gamma, powers + LANES, is_kept + LANES)
    store_powers(c, gamma, powers + 2 * LANES, is_kept + 2 * LANES)
    store_powers(d, gamma, powers + 3 * LANES, is_kept + 3 * LANES)


def add_to(
    double[:, ::1] out not None, const double[:, ::1] weights not None, double gamma,
    const double[:, ::1] x not None, const i64[::1] x_owners not None,
    const double[:, ::1] y not None, const i64[::1] y_owners not None,
):
    """`x` and `y` have a vector for each row and column of `weights`. Their owners are those of `out`."""
    cdef i64 n_rows = weights.shape[0], n_columns = weights.shape[1], width = x.shape[1]
    if not (x.shape[0] == x_owners.shape[0] == n_rows and y.shape[0] == y_owners.shape[0] == n_columns):
        raise ValueError("every row and column of the weights needs a vector and an owner")
    if y.shape[1] != width or not gamma > 0:
        raise ValueError("the vectors must have one length, and gamma must be positive")
    check_indices(x_owners, out.shape[0])
    check_indices(y_owners, out.shape[1])
    cdef i64 row, column, j, at, n_groups = (n_columns + GROUP - 1) // GROUP
    cdef Arena arena = Arena()
    cdef double* groups = <double*>arena.zeros(n_groups * GROUP * width, sizeof(double))
    cdef double* powers = <double*>arena.take(n_groups * GROUP, sizeof(double))
    cdef double* is_kept = <double*>arena.take(n_groups * GROUP, sizeof(double))
    cdef double* sums = <double*>arena.zeros(n_columns, sizeof(double))  # over the rows of one owner
    cdef const double* line
    with nogil:
        for column in range(n_columns):
            for j in range(width):
                groups[(column // GROUP * width + j) * GROUP + column % GROUP] = y[column, j]
        for row in range(n_rows):
            for j in range(n_groups):
                at = j * GROUP
                find_powers(&x[row, 0], groups + at * width, width, gamma, powers + at, is_kept + at)
            line = &weights[row, 0]
            for column in range(n_columns):  # by a product, so that a weight that overflowed is not hidden
                sums[column] += line[column] * is_kept[column] * exponential(powers[column])
            if row + 1 == n_rows or x_owners[row + 1] != x_owners[row]:
                for column in range(n_columns):
                    out[x_owners[row], y_owners[column]] += sums[column]
                    sums[column] = 0
            spend(arena, n_columns * (width + LOOKUP_STEPS))
