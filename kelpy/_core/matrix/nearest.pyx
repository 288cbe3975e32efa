"""Keeps each query's k largest values while the tiles go by.

Each query has a heap with its worst candidate on top. A candidate is worse when its value is lower, or
equal and its position later; that order is total, so the order of the tiles does not matter.
"""

from kelpy._core.support.runtime cimport i64


def offer(
    const double[:, ::1] tile not None, i64 first, bint transposed,
    double[:, ::1] values not None, i64[:, ::1] positions not None,
):
    """Offer a tile to its rows' heaps or, if `transposed`, to its columns'. Candidates count from `first`."""
    cdef i64 row, column, k = values.shape[1]
    cdef i64 n_queries = tile.shape[1] if transposed else tile.shape[0]
    if values.shape[0] != n_queries or k == 0:
        raise ValueError("every query needs a heap")
    if positions.shape[0] != values.shape[0] or positions.shape[1] != k:
        raise ValueError("every value needs a position")
    with nogil:
        for row in range(tile.shape[0]):
            if transposed:
                for column in range(tile.shape[1]):
                    if tile[row, column] >= values[column, 0]:
                        push(&values[column, 0], &positions[column, 0], k, tile[row, column], first + row)
            else:
                for column in range(tile.shape[1]):
                    if tile[row, column] >= values[row, 0]:
                        push(&values[row, 0], &positions[row, 0], k, tile[row, column], first + column)


cdef inline bint is_worse(double value, i64 position, double other, i64 other_position) noexcept nogil:
    return value < other or (value == other and position > other_position)


cdef inline void push(double* values, i64* positions, i64 k, double value, i64 position) noexcept nogil:
    cdef i64 child, at = 0
    if not is_worse(values[0], positions[0], value, position):
        return
    while 2 * at + 1 < k:
        child = 2 * at + 1
        if child + 1 < k:
            # The worse of the two children, without a branch that would mispredict half the time.
            child += is_worse(values[child + 1], positions[child + 1], values[child], positions[child])
        if not is_worse(values[child], positions[child], value, position):
            break
        values[at] = values[child]
        positions[at] = positions[child]
        at = child
    values[at] = value
    positions[at] = position
