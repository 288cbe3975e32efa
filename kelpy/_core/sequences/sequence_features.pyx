"""The sequence kernel's explicit features, one for each word u over a small alphabet.

    φᵤ(s) = Σ_{I: s[I] = u} lead^first(I) λ^span(I)        K(s, t) = φ(s) · φ(t)

One pass keeps Dᵤ, the same sum with each span running up to the current token. A token with the letter a
adds λ Dᵤ to φᵤₐ and to Dᵤₐ. A word's last letter is its highest digit, so each update is contiguous.
Within a band of tokens, D is scaled by λ^−i, so it needs no decay from one token to the next.
"""

# Built twice: see kelpy/_simd.py.

cimport cython
from libc.string cimport memset

from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, increase, load, mul, store
from kelpy._core.support.runtime cimport BLOCK_LIMIT, Arena, check_indices, check_tile, i32, i64, spend
from kelpy._core.sequences.token_rows cimport (
    LARGEST_SCALE,
    LINE,
    Rule,
    TokenRows,
    length_of,
    letters_of,
    make_rule,
    on_a_line,
)

import numpy as np

cdef enum:
    LONGEST_WORD = 32  # with two digits or more, longer words would be too many anyway
    N_SUMS = 4


@cython.final
cdef class Scan:
    """Passes over sequences, one at a time."""

    cdef Arena arena
    cdef Rule rule
    cdef const i32[::1] digits
    cdef i64 base
    cdef i64 width
    cdef i64 starts[LONGEST_WORD + 2]  # of the words of each length
    cdef double* running  # D

    def __cinit__(self, const i32[::1] digits not None, i64 base, parameters):
        self.rule = make_rule(parameters)
        cdef i64 n, size = 1, longest = self.rule.max_length
        if base < 1 or longest > LONGEST_WORD or int(base) ** int(longest) >= BLOCK_LIMIT:
            raise ValueError("the alphabet is empty, or has too many words")
        self.arena = Arena()
        self.digits = digits
        self.base = base
        self.starts[0] = 0
        for n in range(longest + 1):
            self.starts[n + 1] = self.starts[n] + size
            size *= base
        self.width = self.starts[longest + 1] - self.starts[self.rule.min_length]
        cdef double* room = <double*>self.arena.take(self.starts[longest] + LINE, sizeof(double))
        cdef i64 n_shorter = self.starts[longest - 1]  # than the longest prefixes, which are most of the work
        self.running = on_a_line(room + n_shorter) - n_shorter

    cdef int run(self, TokenRows tokens, i64 sequence, double* features, double* product) except -1 nogil:
        """Add the sequence's own to `features`; or, given a `product`, add their dot product to that."""
        cdef const i32* letters = letters_of(tokens, sequence)
        cdef const i64* starts = self.starts
        cdef Rule rule = self.rule
        cdef i64 _, k, n, slot, digit, size, n_running = starts[rule.max_length]
        cdef double* running = self.running
        cdef const double* shorter
        cdef double decay = 1  # since the band's start
        cdef double lead = 1
        memset(running, 0, n_running * sizeof(double))
        for _ in range(length_of(tokens, sequence)):
            if decay * LARGEST_SCALE < 1:
                for k in range(n_running):
                    running[k] *= decay
                decay = 1
            running[0] = lead / decay
            decay *= rule.lam
            for n in range(rule.max_length, 0, -1):  # so that a token's slots do not extend each other
                shorter = running + starts[n - 1]
                size = starts[n] - starts[n - 1]
                for slot in range(tokens.n_slots):
                    digit = self.digits[letters[slot]] if 0 <= letters[slot] < self.digits.shape[0] else -1
                    if not 0 <= digit < self.base:
                        continue
                    k = starts[n] + digit * size
                    if n >= rule.min_length and product == NULL:
                        add_scaled(features + k - starts[rule.min_length], decay, shorter, size)
                    elif n >= rule.min_length:
                        product[0] += decay * dot(features + k - starts[rule.min_length], shorter, size)
                    if n < rule.max_length:
                        add_scaled(running + k, 1, shorter, size)
            letters += tokens.n_slots
            lead *= rule.lead
            spend(self.arena, n_running * tokens.n_slots)
        return 0


def extract(
    TokenRows tokens not None, const i64[::1] rows not None, const i32[::1] digits not None, i64 base,
    double[:, ::1] out not None, parameters,
):
    """Fill `out` with the rows' features. digits[letter] is below `base`, or the letter only takes room."""
    check_indices(rows, tokens.n_sequences)
    cdef Scan scan = Scan(digits, base, parameters)
    check_tile(out, rows.shape[0], scan.width)
    cdef i64 row
    with nogil:
        for row in range(rows.shape[0]):
            memset(&out[row, 0], 0, scan.width * sizeof(double))
            scan.run(tokens, rows[row], &out[row, 0], NULL)


def products(
    TokenRows tokens not None, const i64[::1] rows not None, const i32[::1] digits not None, i64 base,
    double[:, ::1] features not None, parameters,
):
    """Return the dot product of each row's features with one row of `features`, without storing them."""
    check_indices(rows, tokens.n_sequences)
    cdef Scan scan = Scan(digits, base, parameters)
    check_tile(features, 1, scan.width)
    result = np.zeros(rows.shape[0])
    cdef double[::1] values = result
    cdef i64 row
    with nogil:
        for row in range(rows.shape[0]):
            scan.run(tokens, rows[row], &features[0, 0], &values[row])
    return result


cdef inline double dot(const double* a, const double* b, i64 n) noexcept nogil:
    """It keeps several sums, so that no addition waits for the one before."""
    cdef Lanes partial[N_SUMS]
    cdef double sums[LANES]
    cdef i64 part, k = 0
    for part in range(N_SUMS):
        partial[part] = all_lanes(0)
    while k + N_SUMS * LANES <= n:
        for part in range(N_SUMS):
            partial[part] = add(partial[part], mul(load(a + k), load(b + k)))
            k += LANES
    store(sums, add(add(partial[0], partial[1]), add(partial[2], partial[3])))
    cdef double total = (sums[0] + sums[1]) + (sums[2] + sums[3])
    while k < n:
        total += a[k] * b[k]
        k += 1
    return total


cdef inline void add_scaled(double* sums, double factor, const double* values, i64 n) noexcept nogil:
    cdef i64 k = 0
    while k + LANES <= n:
        increase(sums + k, mul(all_lanes(factor), load(values + k)))
        k += LANES
    while k < n:
        sums[k] += factor * values[k]
        k += 1
