"""Counts the set bits of each lane, in a binary counter whose digits are Bits (Harley and Seal's method)."""

from kelpy._core.kmers.bits cimport (
    N_WORDS,
    WORD_BITS,
    Bits,
    both,
    differing,
    either,
    every_lane,
    get,
    lowest_bit,
    put,
)
from kelpy._core.support.runtime cimport i64, u64

cdef enum:
    N_DIGITS = 15  # enough for all the pairs of two pieces' windows
    BATCH = 16  # the Bits that are added at a time
    BATCH_DIGITS = 4


cdef inline Bits add_two(Bits* digit, Bits a, Bits b) noexcept nogil:
    """Return the carry."""
    cdef Bits odd = differing(a, b)
    cdef Bits carry = either(both(a, b), both(odd, get(digit)))
    put(digit, differing(odd, get(digit)))
    return carry


cdef inline Bits masked(const Bits* items, const Bits* masks, i64 k) noexcept nogil:
    return both(get(items + k), get(masks + k))


cdef inline Bits add_four(Bits* digits, const Bits* items, const Bits* masks) noexcept nogil:
    cdef Bits first = add_two(digits, masked(items, masks, 0), masked(items, masks, 1))
    return add_two(digits + 1, first, add_two(digits, masked(items, masks, 2), masked(items, masks, 3)))


cdef inline Bits add_eight(Bits* digits, const Bits* items, const Bits* masks) noexcept nogil:
    cdef Bits first = add_four(digits, items, masks)
    return add_two(digits + 2, first, add_four(digits, items + 4, masks + 4))


cdef inline i64 pad_to_batches(Bits* items, i64 n) noexcept nogil:
    """Fill the last batch with zeros, and return the number of batches."""
    while n % BATCH:
        put(items + n, every_lane(0))
        n += 1
    return n // BATCH


cdef inline void add_batches(
    Bits* digits, const Bits* items, const Bits* masks, i64 n_batches
) noexcept nogil:
    """Count the bits that are set in both an item and its mask."""
    cdef Bits low[BATCH_DIGITS]  # in registers
    cdef Bits carry, digit
    cdef i64 _batch, place
    for place in range(BATCH_DIGITS):
        put(&low[place], get(digits + place))
    for _batch in range(n_batches):
        carry = add_eight(low, items, masks)
        carry = add_two(&low[3], carry, add_eight(low, items + 8, masks + 8))
        for place in range(BATCH_DIGITS, N_DIGITS):
            digit = get(digits + place)
            put(digits + place, differing(digit, carry))
            carry = both(digit, carry)
        items += BATCH
        masks += BATCH
    for place in range(BATCH_DIGITS):
        put(digits + place, get(&low[place]))


cdef inline void pay_out(Bits* digits, double weight, double* totals) noexcept nogil:
    """Add each lane's count, times `weight`, to its total, and clear the counter."""
    cdef i64 place, k
    cdef u64 word
    for place in range(N_DIGITS):
        for k in range(N_WORDS):
            word = (<u64*>(digits + place))[k]
            while word:
                totals[k * WORD_BITS + lowest_bit(word)] += weight
                word &= word - 1
        put(digits + place, every_lane(0))
        weight *= 2
