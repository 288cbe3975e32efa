"""Keeps each query's k largest values while the tiles go by.

Each query has a heap with its worst candidate on top. A candidate is worse when its value is lower, or
equal and its position later; that order is total, so the order of the tiles does not matter.
"""

from libc.stdint cimport INT64_MAX

from kelpy._core.support.runtime cimport i64


def offer(
    const double[:, ::1] tile not None, i64 first_query, i64 first_candidate, bint transposed,
    double[:, ::1] values not None, i64[:, ::1] positions not None,
):
    """Offer some of a tile's rows or, if `transposed`, of its columns, to these heaps.

    The heaps are those of the tile's queries from `first_query` on. Candidates count from `first_candidate`.
    """
    cdef i64 query, candidate, position, n_queries = values.shape[0], k = values.shape[1]
    cdef i64 tile_queries = tile.shape[1] if transposed else tile.shape[0]
    cdef const double* line
    if not 0 <= first_query <= tile_queries - n_queries or k == 0:
        raise ValueError("every heap needs a query, and room for a value")
    if positions.shape[0] != n_queries or positions.shape[1] != k:
        raise ValueError("every value needs a position")
    if not 0 <= first_candidate < INT64_MAX // 2:
        raise ValueError("the candidates must have positions")
    with nogil:
        if transposed:
            for candidate in range(tile.shape[0]):
                line = &tile[candidate, first_query]
                position = first_candidate + candidate
                for query in range(n_queries):
                    if line[query] >= values[query, 0]:
                        push(&values[query, 0], &positions[query, 0], k, line[query], position)
        else:
            for query in range(n_queries):
                line = &tile[first_query + query, 0]
                for candidate in range(tile.shape[1]):
                    if line[candidate] >= values[query, 0]:
                        position = first_candidate + candidate
                        push(&values[query, 0], &positions[query, 0], k, line[candidate], position)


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
