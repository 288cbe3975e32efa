"""The passes over a finished tile, each of which NumPy would take several passes or a copy to do."""

from cython cimport floating
from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport fabs

from kelpy._core.dot cimport dot
from kelpy._core.runtime cimport check_indices, check_tile, i64

import numpy as np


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


def store(const double[:, ::1] tile not None, floating[:, :] out not None):
    """out[:] = tile"""
    if out.shape[0] != tile.shape[0] or out.shape[1] != tile.shape[1]:
        raise ValueError("the shapes differ")
    cdef i64 row, column
    with nogil:
        for row in range(tile.shape[0]):
            for column in range(tile.shape[1]):
                out[row, column] = <floating>tile[row, column]


def store_transposed(const double[:, ::1] tile not None, floating[:, :] out not None):
    """out[:] = tile.T, by patches that stay in the cache."""
    if out.shape[0] != tile.shape[1] or out.shape[1] != tile.shape[0]:
        raise ValueError("the shapes differ")
    cdef i64 band, top, row, column, n = tile.shape[0], m = tile.shape[1]
    with nogil:
        for band in range(0, m, 8):
            for top in range(0, n, 8):
                for column in range(band, min(band + 8, m)):
                    for row in range(top, min(top + 8, n)):
                        out[column, row] = <floating>tile[row, column]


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
