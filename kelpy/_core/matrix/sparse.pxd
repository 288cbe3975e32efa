cimport cython

from kelpy._core.support.runtime cimport i32, i64


@cython.final
cdef class SparseRows:
    cdef readonly tuple arrays
    cdef const i64[::1] starts
    cdef const i32[::1] features
    cdef const double[::1] values
    cdef readonly bint by_minimum
    cdef i64 n_rows
    cdef i64 width  # one more than the largest feature


cdef inline i64 size_of(SparseRows rows, i64 row) noexcept nogil:
    return rows.starts[row + 1] - rows.starts[row]


cdef inline double meet(double ours, double theirs, bint by_minimum) noexcept nogil:
    """What two samples' values of one feature add to the kernel."""
    return min(ours, theirs) if by_minimum else ours * theirs
