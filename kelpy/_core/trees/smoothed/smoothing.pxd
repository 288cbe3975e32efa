from kelpy._core.support.runtime cimport i32, i64
from kelpy._core.trees.forest cimport Forest
from kelpy._core.trees.tree_block cimport TreeBlock


cdef class Smoothing:
    cdef const double[::1] table
    cdef const i64[::1] row_offsets
    cdef const i32[::1] columns
    cdef i64[::1] widths  # of each group's rows in the table; `check` finds them
    cdef double floor  # σ counts if it is positive and reaches the threshold, that is, if it is above this

    cdef int check(self, Forest forest, const i64[::1] rows, TreeBlock block) except -1
