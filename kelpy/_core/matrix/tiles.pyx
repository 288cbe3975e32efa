"""The passes over a finished tile, each of which NumPy would take several passes or a copy to do."""

from cython cimport floating
from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport fabs

from kelpy._core.support.dot cimport dot
from kelpy._core.support.runtime cimport Arena, check_indices, check_tile, i64

import numpy as np


cdef extern from *:
    """
    #if defined(__SSE2__) || defined(_M_X64)
      #include <emmintrin.h>
      static void kelpy_stream(double* out, const double* values, Py_ssize_t n) {
          Py_ssize_t k = 0, pair;
          for (; k < n && (size_t)(out + k) % 64; k++) out[k] = values[k];
          for (; k + 8 <= n; k += 8)
              for (pair = k; pair < k + 8; pair += 2) _mm_stream_pd(out + pair, _mm_loadu_pd(values + pair));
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
    cdef i64 k, lane, n = tile.shape[0] * tile.shape[1]
    cdef double sums[8]
    with nogil:
        # A sum of magnitudes that fits clears the whole tile, and compilers vectorize it.
        for lane in range(8):
            sums[lane] = 0
        for k in range(0, n - 7, 8):
            for lane in range(8):
                sums[lane] += fabs(values[k + lane])
        for lane in range(1, 8):
            sums[0] += sums[lane]
        k = n - n % 8 if sums[0] <= limit else 0
        while k < n and fabs(values[k]) <= limit:
            k += 1
    return divmod(k, tile.shape[1]) if k < n else None


def symmetrize(double[:, ::1] tile not None):
    """Copy a square tile's upper triangle onto the lower."""
    check_tile(tile, tile.shape[0], tile.shape[0])
    cdef i64 row, column
    with nogil:
        for row in range(tile.shape[0]):
            for column in range(row):
                tile[row, column] = tile[column, row]


def store(const double[:, ::1] tile not None, floating[:, :] out not None, bint transposed, bint far):
    """out[:] = tile, or its transpose. `far` says that `out` is part of a matrix too large for the cache."""
    cdef i64 n = tile.shape[0], m = tile.shape[1], left, row, column, width
    if out.shape[0] != (m if transposed else n) or out.shape[1] != (n if transposed else m):
        raise ValueError("the shapes differ")
    cdef Arena arena = Arena()
    cdef double* lines = <double*>arena.take(32 * (n + 8) if transposed else 0, sizeof(double))
    with nogil:
        for row in range(0 if transposed else n):
            store_line(&tile[row, 0], &out[row, 0], out.strides[1], m, far)
        # A band of 32 columns is turned in the cache, so that `out` is written in long lines.
        for left in range(0, m if transposed else 0, 32):
            width = min(32, m - left)
            for row in range(0, n - 1, 2):
                for column in range(width):
                    lines[column * (n + 8) + row] = tile[row, left + column]
                    lines[column * (n + 8) + row + 1] = tile[row + 1, left + column]
            for column in range(width):
                if n % 2:
                    lines[column * (n + 8) + n - 1] = tile[n - 1, left + column]
                store_line(lines + column * (n + 8), &out[left + column, 0], out.strides[1], n, far)
        finish_streaming()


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
    check_indices(rows, left.shape[0])
    check_indices(columns, right.shape[0])
    if rows.shape[0] != columns.shape[0] or left.shape[1] != right.shape[1]:
        raise ValueError("the shapes differ")
    result = np.empty(rows.shape[0])
    cdef double[::1] dots = result
    cdef i64 pair
    with nogil:
        for pair in range(rows.shape[0]):
            dots[pair] = dot(&left[rows[pair], 0], &right[columns[pair], 0], left.shape[1])
    return result
