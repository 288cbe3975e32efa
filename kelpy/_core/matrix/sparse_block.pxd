cimport cython

from kelpy._core.matrix.sparse cimport SparseRows
from kelpy._core.support.int_map cimport IntMap, map_find
from kelpy._core.support.runtime cimport Arena, i32, i64

cdef enum:
    CHUNK = 32  # columns whose sums stay in the registers


cdef struct Feature:
    i32 start  # of its postings, which end where the next feature's start
    i32 line  # of the frequent features' matrix, or -1


@cython.final
cdef class SparseBlock:
    cdef Arena arena
    cdef i64 n_columns
    cdef bint by_minimum  # then neither BLAS nor twins can be used, since they need products

    # A feature below `n_direct` is its own number. Number `n_direct` is that of any feature that the block
    # lacks, and the table `others` numbers the rest from there.
    cdef i32 n_direct
    cdef IntMap others
    cdef Feature* features  # by number
    cdef i32* posting_columns
    cdef double* posting_values

    cdef readonly bint by_blas
    cdef readonly i32 n_lines
    cdef object frequent  # (lines, columns) for BLAS, or else (chunks, lines, CHUNK)

    cdef int count_features(
        self, SparseRows samples, const i64[::1] columns, i32* numbers, i32* counts
    ) except -1 nogil
    cdef int lay_out_features(self, const i32* counts) except -1 nogil
    cdef int place_values(
        self, SparseRows samples, const i64[::1] columns, const i32* numbers, i32* n_left,
        double[:, ::1] lines,
    ) except -1 nogil
    cdef object without_twins(self, lines)


cdef inline const Feature* feature_of(SparseBlock block, i32 feature) noexcept nogil:
    if feature < block.n_direct:
        return block.features + feature
    return block.features + block.n_direct + 1 + map_find(&block.others, feature)
