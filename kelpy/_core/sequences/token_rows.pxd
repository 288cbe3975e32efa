from kelpy._core.support.runtime cimport i32, i64


cdef extern from *:
    # The loops scale their sums by powers of 1 / λ, in place of decaying them. A band ends at this scale.
    const double LARGEST_SCALE "1e10"


cdef enum:
    LINE = 8  # doubles in a cache line


cdef struct Rule:
    double lam
    double lead  # the decay for each token before a subsequence: 1, or λ to count spans from the start
    i64 min_length
    i64 max_length


cdef class TokenRows:
    cdef readonly tuple arrays  # owns what the pointers see
    cdef i64 n_sequences
    cdef i64 n_slots
    cdef const i64* starts  # sequence s has the tokens starts[s] .. starts[s + 1]
    cdef const i32* letters  # n_slots for each token; a letter is a (slot, value) pair, and -1 is none


cdef struct Table:
    # The similarity of two tokens' first letters, which stands in for their count of matches.
    const double* values  # NULL where there is no such table
    i64 width


cdef Rule make_rule(parameters) except *
cdef Table make_table(const double[:, ::1] values, TokenRows rows, TokenRows columns) except *


cdef inline i64 length_of(TokenRows rows, i64 sequence) noexcept nogil:
    return rows.starts[sequence + 1] - rows.starts[sequence]


cdef inline const i32* letters_of(TokenRows rows, i64 sequence) noexcept nogil:
    return rows.letters + rows.starts[sequence] * rows.n_slots


cdef inline double* on_a_line(double* room) noexcept nogil:
    """The first place that starts a cache line, so that no SIMD step spans two. It skips under LINE items."""
    return room + (-(<size_t>room // sizeof(double))) % LINE
