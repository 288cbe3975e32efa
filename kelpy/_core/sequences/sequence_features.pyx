"""The sequence kernel's explicit features, one for each word u over a small alphabet.

    φᵤ(s) = Σ_{I: s[I] = u} lead^first(I) λ^span(I)        K(s, t) = φ(s) · φ(t)

One pass keeps Dᵤ, the same sum with each span running up to the current token. A token with the letter a
adds λ Dᵤ to φᵤₐ and to Dᵤₐ. A word's last letter is its highest digit, so each update is contiguous.
Within a band of tokens, D is scaled by λ^−i, so it needs no decay from one token to the next.
"""

# Built twice: see kelpy/_simd.py.

from libc.string cimport memset

from kelpy._core.support.lanes cimport LANES, all_lanes, increase, load, mul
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

cdef enum:
    LONGEST_WORD = 32  # with two digits or more, longer words would be too many anyway


def extract(
    TokenRows tokens not None, const i64[::1] rows not None, const i32[::1] digits not None, i64 base,
    double[:, ::1] out not None, parameters,
):
    """Fill `out` with the rows' features. digits[letter] is below `base`, or the letter only takes room."""
    check_indices(rows, tokens.n_sequences)
    cdef Rule rule = make_rule(parameters)
    if base < 1 or rule.max_length > LONGEST_WORD or int(base) ** int(rule.max_length) >= BLOCK_LIMIT:
        raise ValueError("the alphabet is empty, or has too many words")
    cdef i64 starts[LONGEST_WORD + 2]  # of the words of each length
    cdef i64 row, n, size = 1
    starts[0] = 0
    for n in range(rule.max_length + 1):
        starts[n + 1] = starts[n] + size
        size *= base
    check_tile(out, rows.shape[0], starts[rule.max_length + 1] - starts[rule.min_length])
    cdef Arena arena = Arena()
    cdef double* room = <double*>arena.take(starts[rule.max_length] + LINE, sizeof(double))
    cdef i64 n_shorter = starts[rule.max_length - 1]  # than the longest prefixes, which are most of the work
    cdef double* running = on_a_line(room + n_shorter) - n_shorter
    with nogil:
        for row in range(rows.shape[0]):
            memset(&out[row, 0], 0, out.shape[1] * sizeof(double))
            add_features(tokens, rows[row], digits, base, &rule, starts, running, &out[row, 0], arena)


cdef int add_features(
    TokenRows tokens, i64 sequence, const i32[::1] digits, i64 base, const Rule* rule, const i64* starts,
    double* running, double* features, Arena arena,
) except -1 nogil:
    cdef const i32* letters = letters_of(tokens, sequence)
    cdef i64 _, k, n, slot, digit, size, n_running = starts[rule.max_length]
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
        for n in range(rule.max_length, 0, -1):  # longest first, so a token's slots do not extend each other
            shorter = running + starts[n - 1]
            size = starts[n] - starts[n - 1]
            for slot in range(tokens.n_slots):
                digit = digits[letters[slot]] if 0 <= letters[slot] < digits.shape[0] else -1
                if not 0 <= digit < base:
                    continue
                k = starts[n] + digit * size
                if n >= rule.min_length:
                    add_scaled(features + k - starts[rule.min_length], decay, shorter, size)
                if n < rule.max_length:
                    add_scaled(running + k, 1, shorter, size)
        letters += tokens.n_slots
        lead *= rule.lead
        spend(arena, n_running * tokens.n_slots)
    return 0


cdef inline void add_scaled(double* sums, double factor, const double* values, i64 n) noexcept nogil:
    cdef i64 k = 0
    while k + LANES <= n:
        increase(sums + k, mul(all_lanes(factor), load(values + k)))
        k += LANES
    while k < n:
        sums[k] += factor * values[k]
        k += 1
