"""The vectors of the occurrences of words, read in place from their trees' float32 matrices.

    cosine(x, y) = x·y / (|x| |y|),  or 0 if either is zero

All the arithmetic is in float64, so that a cosine is the same, to rounding, in a tile and in a single pair.
"""

cimport cython
from libc.math cimport sqrt

from kelpy._core.support.runtime cimport Arena, check_indices, check_pairs, check_starts, i32, i64, spend

import numpy as np

cdef enum:
    N_SUMS = 8  # running sums in a dot product, which a compiler can keep in SIMD registers


cdef struct Occurrence:
    const float* vector
    double scale  # 1 / |vector|, or 0


@cython.final
cdef class Occurrences:
    """The occurrences from starts[k] to starts[k + 1] have those `rows` of matrices[k]."""

    cdef Arena arena
    cdef Occurrence* occurrences
    cdef list views  # which keep the matrices' memory in place
    cdef tuple arguments
    cdef readonly i64 size
    cdef readonly i64 width

    def __cinit__(self, list matrices not None, starts, rows, i64 width):
        cdef const i64[::1] start_view = starts
        cdef const i32[::1] row_view = rows
        if width < 0 or len(starts) != len(matrices) + 1:
            raise ValueError("every matrix needs a start, and the width cannot be negative")
        self.size = len(rows)
        check_starts(start_view, self.size)
        self.arguments = matrices, starts, rows, width
        self.width = width
        self.views = []
        self.arena = Arena()
        self.occurrences = <Occurrence*>self.arena.take(self.size, sizeof(Occurrence))

        cdef const float[:, ::1] matrix
        cdef i64 tree, k
        for tree, given in enumerate(tuple(matrices)):
            if start_view[tree] == start_view[tree + 1]:
                continue
            matrix = given
            if given is None or matrix.shape[1] != width:
                raise ValueError("every matrix needs the same width")
            self.views.append(matrix)
            for k in range(start_view[tree], start_view[tree + 1]):
                if not 0 <= row_view[k] < matrix.shape[0]:
                    raise IndexError("a word is outside its tree's matrix")
                self.occurrences[k].vector = &matrix[row_view[k], 0]
        with nogil:
            self.measure()

    cdef int measure(self) except -1 nogil:
        cdef double square
        cdef i64 k
        for k in range(self.size):
            square = dot(self.occurrences[k].vector, self.occurrences[k].vector, self.width)
            self.occurrences[k].scale = 1 / sqrt(square) if square > 0 else 0
            spend(self.arena, self.width)
        return 0

    def __reduce__(self):
        return Occurrences, self.arguments

    def units(self, const i64[::1] words not None):
        """Return these occurrences' unit vectors, as float64."""
        check_indices(words, self.size)
        result = np.empty((words.shape[0], self.width))
        cdef double[:, ::1] units = result
        cdef Arena arena = Arena()
        cdef i64 row
        with nogil:
            for row in range(words.shape[0]):
                store_unit(&units[row, 0], self.occurrences[words[row]], self.width)
                spend(arena, self.width)
        return result

    def paired(
        self, const i64[::1] rows not None, Occurrences other not None, const i64[::1] columns not None
    ):
        """Return the cosine of each rows[k] with the other's columns[k]."""
        check_pairs(rows, self.size, columns, other.size)
        if rows.shape[0] and self.width != other.width:
            raise ValueError("both sides need the same width")
        result = np.empty(rows.shape[0])
        cdef double[::1] cosines = result
        cdef Arena arena = Arena()
        cdef Occurrence x, y
        cdef i64 k
        with nogil:
            for k in range(rows.shape[0]):
                x = self.occurrences[rows[k]]
                y = other.occurrences[columns[k]]
                cosines[k] = dot(x.vector, y.vector, self.width) * (x.scale * y.scale)
                spend(arena, self.width)
        return result


cdef inline void store_unit(double* unit, Occurrence word, i64 width) noexcept nogil:
    cdef i64 k
    for k in range(width):
        unit[k] = word.scale * word.vector[k]


cdef inline double dot(const float* x, const float* y, i64 n) noexcept nogil:
    cdef double sums[N_SUMS]
    cdef double total = 0
    cdef i64 lane, k = 0
    for lane in range(N_SUMS):
        sums[lane] = 0
    while k + N_SUMS <= n:
        for lane in range(N_SUMS):
            sums[lane] += <double>x[k + lane] * y[k + lane]
        k += N_SUMS
    for lane in range(n - k):
        total += <double>x[k + lane] * y[k + lane]
    for lane in range(N_SUMS):
        total += sums[lane]
    return total
