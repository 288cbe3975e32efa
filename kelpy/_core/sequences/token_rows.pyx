"""A collection of sequences as flat arrays, checked once so that the dynamic programs can trust them."""

cimport cython

from kelpy._core.support.runtime cimport check_starts


@cython.final
cdef class TokenRows:
    def __cinit__(self, starts, letters):
        cdef const i64[::1] start_view = starts
        cdef const i32[:, ::1] letter_view = letters
        check_starts(start_view, letter_view.shape[0])
        if letter_view.shape[1] == 0:
            raise ValueError("tokens need a slot")
        self.arrays = starts, letters
        self.n_sequences = len(starts) - 1
        self.n_slots = letter_view.shape[1]
        self.starts = &start_view[0]
        self.letters = &letter_view[0, 0]

    def __reduce__(self):
        return TokenRows, self.arrays


cdef Rule make_rule(parameters) except *:
    lam, lead, min_length, max_length = parameters
    if not (0 < lam <= 1 and 0 < lead <= 1 and 1 <= min_length <= max_length):
        raise ValueError("the decays must be in (0, 1], and 1 <= min_length <= max_length")
    return Rule(lam, lead, min_length, max_length)


cdef Table make_table(const double[:, ::1] values, TokenRows rows, TokenRows columns) except *:
    """The caller keeps `values` alive."""
    if values is None:
        return Table(NULL, 0)
    check_letters(rows, values.shape[0])
    check_letters(columns, values.shape[1])
    return Table(&values[0, 0], values.shape[1])


cdef int check_letters(TokenRows tokens, i64 limit) except -1:
    cdef i64 k
    if tokens.n_slots != 1:
        raise ValueError("a table of similarities is for tokens of one slot")
    for k in range(tokens.starts[tokens.n_sequences]):
        if not 0 <= tokens.letters[k] < limit:
            raise ValueError("the table of similarities lacks a letter")
    return 0
