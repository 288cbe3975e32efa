"""The passes over a finished tile, each of which NumPy would take several passes or a copy to do."""

from cython cimport floating
from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport fabs

from kelpy._core.support.dot cimport dot
from kelpy._core.support.runtime cimport Arena, check_indices, check_pairs, check_tile, i64

import numpy as np

cdef enum:
    N_SUMS = 8  # running sums, enough to fill the vector registers' pipeline
    BAND = 32  # columns that are transposed at a time: their lines stay in the cache
    LINE_GAP = 8  # doubles between those lines, or a length of 2**n would put them all in one cache set


cdef extern from *:
    """
    #if defined(__SSE2__) || defined(_M_X64)
      #include <emmintrin.h>
      static void kelpy_stream(double* out, const double* values, Py_ssize_t n) {
          enum { LINE = 8 };  /* doubles in a cache line: only whole lines are streamed */
          Py_ssize_t k = 0, pair;
          for (; k < n && (size_t)(out + k) % (LINE * sizeof(double)); k++) out[k] = values[k];
          for (; k + LINE <= n; k += LINE)
              for (pair = k; pair < k + LINE; pair += 2)
                  _mm_stream_pd(out + pair, _mm_loadu_pd(values + pair));
          for (; k < n; k++) out[k] = values[k];
      }
      #define kelpy_finish_streaming() _mm_sfence()
    #else
      #define kelpy_stream(out, values, n) memcpy(out, values, (n) * sizeof(double))
      #define kelpy_finish_streaming() ((void)0)
    #endif
    """
    # Writes past the cache, so that the lines of `out` are not read first.
    void stream "kelpy_stream"(double* out, const double* values, Py_ssize_t n) noexcept nogil
    void finish_streaming "kelpy_finish_streaming"() noexcept nogil


def first_unfit(const double[:, ::1] tile not None, bint single):
    """Return the (row, column) of a value that is NaN, infinite or too large for float32, or None."""
    cdef double limit = FLT_MAX if single else DBL_MAX
    cdef const double* values = &tile[0, 0]
    cdef i64 k = 0, n = tile.shape[0] * tile.shape[1]
    with nogil:
        if sum_of_magnitudes(values, n - n % N_SUMS) <= limit:  # then each of those values fits
            k = n - n % N_SUMS
        while k < n and fabs(values[k]) <= limit:
            k += 1
    return divmod(k, tile.shape[1]) if k < n else None


cdef inline double sum_of_magnitudes(const double* values, i64 n) noexcept nogil:
    """For a multiple of N_SUMS values. Compilers vectorize this, as they do not a search."""
    cdef double sums[N_SUMS]
    cdef i64 k, lane
    for lane in range(N_SUMS):
        sums[lane] = 0
    k = 0
    while k < n:
        for lane in range(N_SUMS):
            sums[lane] += fabs(values[k + lane])
        k += N_SUMS
    for lane in range(1, N_SUMS):
        sums[0] += sums[lane]
    return sums[0]


def symmetrize(double[:, ::1] tile not None):
    """Copy a square tile's upper triangle onto the lower."""
    check_tile(tile, tile.shape[0], tile.shape[0])
    cdef i64 row, column
    with nogil:
        for row in range(tile.shape[0]):
            for column in range(row):
                tile[row, column] = tile[column, row]


def store(const double[:, :] tile not None, floating[:, :] out not None, bint transposed, bint far):
    """out[:] = tile, or its transpose. `far` says that `out` is part of a matrix too large for the cache."""
    cdef i64 row, n = tile.shape[0], m = tile.shape[1]
    if out.shape[0] != (m if transposed else n) or out.shape[1] != (n if transposed else m):
        raise ValueError("the shapes differ")
    if m > 1 and tile.strides[1] != sizeof(double):
        raise ValueError("the values of a tile's row must be adjacent")
    cdef Arena arena = Arena()
    with nogil:
        if transposed:
            store_transposed(tile, out, far, arena)
        else:
            for row in range(n):
                store_line(&tile[row, 0], &out[row, 0], out.strides[1], m, far)
        finish_streaming()


cdef int store_transposed(
    const double[:, :] tile, floating[:, :] out, bint far, Arena arena
) except -1 nogil:
    """A band of columns is turned in the cache, so that `out` is written in long lines."""
    cdef i64 left, row, column, width, n = tile.shape[0], m = tile.shape[1]
    cdef i64 pitch = n + LINE_GAP
    cdef double* lines = <double*>arena.take(BAND * pitch, sizeof(double))
    cdef const double* upper
    cdef const double* lower
    left = 0
    while left < m:
        width = min(BAND, m - left)
        for row in range(0, n - 1, 2):
            upper = &tile[row, left]
            lower = &tile[row + 1, left]
            for column in range(width):
                lines[column * pitch + row] = upper[column]
                lines[column * pitch + row + 1] = lower[column]
        for column in range(width):
            if n % 2:
                lines[column * pitch + n - 1] = tile[n - 1, left + column]
            store_line(lines + column * pitch, &out[left + column, 0], out.strides[1], n, far)
        left += BAND
    return 0


cdef inline void store_line(const double* values, floating* out, i64 stride, i64 n, bint far) noexcept nogil:
    cdef i64 k
    if stride != sizeof(floating):
        for k in range(n):
            (<floating*>(<char*>out + k * stride))[0] = <floating>values[k]
        return
    if floating is double:
        if far:
            stream(out, values, n)
            return
    for k in range(n):
        out[k] = <floating>values[k]


def scale(double[:, ::1] tile not None, const double[::1] rows not None, const double[::1] columns not None):
    """Multiply each value by its row's factor and then by its column's."""
    check_tile(tile, rows.shape[0], columns.shape[0])
    cdef i64 row, column
    cdef double factor
    with nogil:
        for row in range(rows.shape[0]):
            factor = rows[row]
            for column in range(columns.shape[0]):
                tile[row, column] = tile[row, column] * factor * columns[column]


def add_scaled(double[:, ::1] tile not None, double own, const double[:, ::1] other not None, double weight):
    """tile[:] = own * tile + weight * other"""
    check_tile(tile, other.shape[0], other.shape[1])
    cdef i64 row, column
    with nogil:
        for row in range(tile.shape[0]):
            for column in range(tile.shape[1]):
                tile[row, column] = own * tile[row, column] + weight * other[row, column]


def row_dots(
    const double[:, ::1] left not None, const i64[::1] rows not None,
    const double[:, ::1] right not None, const i64[::1] columns not None,
):
    """Return left[rows[k]] @ right[columns[k]] for each k, without copying the rows."""
    check_pairs(rows, left.shape[0], columns, right.shape[0])
    if left.shape[1] != right.shape[1]:
        raise ValueError("the shapes differ")
    result = np.empty(rows.shape[0])
    cdef double[::1] dots = result
    cdef i64 pair
    with nogil:
        for pair in range(rows.shape[0]):
            dots[pair] = dot(&left[rows[pair], 0], &right[columns[pair], 0], left.shape[1])
    return result


def gather(
    const double[:, ::1] table not None, const i64[::1] rows not None, const i64[::1] columns not None,
    double[:, ::1] out not None,
):
    """out[:] = table[np.ix_(rows, columns)]"""
    check_indices(rows, table.shape[0])
    check_indices(columns, table.shape[1])
    check_tile(out, rows.shape[0], columns.shape[0])
    cdef i64 row, column
    cdef const double* line
    with nogil:
        for row in range(rows.shape[0]):
            line = &table[rows[row], 0]
            for column in range(columns.shape[0]):
                out[row, column] = line[columns[column]]
