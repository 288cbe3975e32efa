from kelpy._core.support.budget cimport Meter
from kelpy._core.subsequences.proportional cimport Entry, Vector
from kelpy._core.support.runtime cimport i32, i64


cdef struct Link:
    i32 shorter  # the name of the subsequence without its last symbol, or -1 for an empty one
    i32 last  # that symbol's name; for an empty subsequence, the label that it is under


cdef class RowStack:
    cdef Meter meter
    cdef i64 n_rows
    cdef i64* starts
    cdef Entry* entries
    cdef i32 n_columns
    cdef i32* names  # of the columns: the number of a link, or ~x for what only x has
    cdef i32 n_links
    cdef Link* links  # never popped

    cdef int push_row(self, i64 size) except -1 nogil
    cdef i32 push_column(self, i32 name) except -1 nogil
    cdef i32 push_link(self, i32 shorter, i32 last) except -1 nogil


cdef inline Vector row_of(RowStack rows, i64 row) noexcept nogil:
    """It lasts until the next push_row."""
    return Vector(rows.entries + rows.starts[row], rows.starts[row + 1] - rows.starts[row])
