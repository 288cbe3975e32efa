"""Grows one subsequence by one letter, in every way, for the explanations of the sequence kernels.

    weight(u a, q) = Σ weight(u, p) λ^(q - p - 1), over the places p < q of one sequence, where q has a

A place is a token's position among all the sequences' tokens. The weights have signs, so each comes with a
size, which is the same sum without them.
"""

from kelpy._core.sequences.token_rows cimport TokenRows
from kelpy._core.support.runtime cimport Arena, check_indices, i32, i64, spend

import numpy as np

cdef enum:
    LETTER_STEPS = 3  # for `spend`


cdef struct Scan:
    const i64* places
    const double* weights
    i64 n_places
    const i32* digits
    i64 n_letters
    double lam
    i64* cursors  # for each digit: its count so far, or where its next end goes
    double* sums  # for each digit: its weight and its size
    i64* new_places  # NULL, to count
    double* new_weights


def extend(
    TokenRows tokens not None,
    const i64[::1] places not None,
    const double[::1] weights not None,
    const i32[::1] digits not None,
    i64 n_digits,
    double lam,
    bint with_ends,
):
    """Extend the subsequence that ends at these rising places, with these weights.

    `digits` has a number below `n_digits` for each letter that is wanted, and a negative one for the others.
    Return each digit's summed weight and size; and, `with_ends`, its new places and weights, with their
    starts.
    """
    check_indices(places, tokens.starts[tokens.n_sequences])
    if weights.shape[0] != places.shape[0]:
        raise ValueError("each place needs one weight")
    if not 0 < lam <= 1:
        raise ValueError("the decay must be in (0, 1]")
    if not 0 <= n_digits <= digits.shape[0]:
        raise ValueError("each digit needs a letter")
    cdef i64 k
    for k in range(1, places.shape[0]):
        if places[k] <= places[k - 1]:
            raise ValueError("the places must rise")
    for k in range(digits.shape[0]):
        if digits[k] >= n_digits:
            raise IndexError(f"the digit {digits[k]} is not below {n_digits}")

    cdef Arena arena = Arena()
    sums = np.zeros((n_digits, 2))
    starts = np.zeros(n_digits + 1, np.int64)
    cdef double[:, ::1] sum_view = sums
    cdef i64[::1] cursors = starts[1:]
    cdef Scan scan = Scan(
        places=&places[0],
        weights=&weights[0],
        n_places=places.shape[0],
        digits=&digits[0],
        n_letters=digits.shape[0],
        lam=lam,
        cursors=&cursors[0],
        sums=&sum_view[0, 0],
        new_places=NULL,
        new_weights=NULL,
    )
    with nogil:
        run(&scan, tokens, arena)
    if not with_ends:
        return sums, None

    starts = starts.cumsum()
    new_places = np.empty(starts[n_digits], np.int64)
    new_weights = np.empty(starts[n_digits])
    cdef i64[::1] place_view = new_places
    cdef double[::1] weight_view = new_weights
    cursors = starts.copy()
    if place_view.shape[0]:
        scan.cursors = &cursors[0]
        scan.new_places = &place_view[0]
        scan.new_weights = &weight_view[0]
        with nogil:
            run(&scan, tokens, arena)
    return sums, (starts, new_places, new_weights)


cdef int run(Scan* scan, TokenRows tokens, Arena arena) except -1 nogil:
    """Go from each sequence's first place to its end, with the decayed sum of the weights so far."""
    cdef i64 k = 0, sequence = 0, first, stop, place, slot
    cdef double weight
    while k < scan.n_places:
        first = scan.places[k]
        sequence = owner_from(tokens, sequence, first)
        stop = tokens.starts[sequence + 1]
        weight = scan.weights[k]
        k += 1
        for place in range(first + 1, stop):
            for slot in range(tokens.n_slots):
                note(scan, tokens.letters[place * tokens.n_slots + slot], place, weight)
            weight *= scan.lam
            if k < scan.n_places and scan.places[k] == place:
                weight += scan.weights[k]
                k += 1
        spend(arena, LETTER_STEPS * tokens.n_slots * (stop - first))
    return 0


cdef inline void note(Scan* scan, i32 letter, i64 place, double weight) noexcept nogil:
    if not 0 <= letter < scan.n_letters or scan.digits[letter] < 0 or weight == 0:
        return
    cdef i32 digit = scan.digits[letter]
    if scan.new_places == NULL:
        scan.sums[2 * digit] += weight
        scan.sums[2 * digit + 1] += abs(weight)
    else:
        scan.new_places[scan.cursors[digit]] = place
        scan.new_weights[scan.cursors[digit]] = weight
    scan.cursors[digit] += 1


cdef inline i64 owner_from(TokenRows tokens, i64 low, i64 place) noexcept nogil:
    """The sequence that has this place, which is `low` or a later one."""
    cdef i64 middle, high = tokens.n_sequences
    while high - low > 1:
        middle = (low + high) // 2
        if tokens.starts[middle] <= place:
            low = middle
        else:
            high = middle
    return low
