"""Turns explicit sparse features into Gram tiles, for every kernel that has them.

    K(x, y) = Σ_f x[f] y[f], or Σ_f min(x[f], y[f])

A few rows at a time, the lines of their frequent features are summed into the tile, in registers or by BLAS.
Then the postings of their other features are added, while that part of the tile is still in the cache.
"""

# Built twice: see kelpy/_simd.py.

from libc.string cimport memcpy

from kelpy._core.matrix.sparse cimport SparseRows, meet, size_of
from kelpy._core.matrix.sparse_block cimport CHUNK, Feature, SparseBlock, feature_of
from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, least, load, mul, store
from kelpy._core.support.runtime cimport Arena, check_indices, check_tile, i32, i64, reserve, spend

import numpy as np

cdef enum:
    N_SUMS = 8  # registers, of LANES columns each, which make a chunk
    BAND_CELLS = 1 << 15  # of the tile, which are filled together
    BLAS_BAND_CELLS = 1 << 20  # of the rows' weights. BLAS wants many rows at once


cdef struct Weight:  # a row's value of a frequent feature
    double value
    i64 line


cdef struct Postings:  # those of one of a row's features
    double value
    i32 start
    i32 end


cdef struct Band:  # some rows, with their features looked up in the block
    i64 n_rows
    Weight* weights
    i64* weight_starts
    Postings* postings
    i64* posting_starts


def fill(SparseRows samples not None, const i64[::1] rows not None, SparseBlock block not None, out):
    """Fill `out` with the values of the rows and the block's columns."""
    check_indices(rows, samples.n_rows)
    check_tile(out, rows.shape[0], block.n_columns)
    if samples.by_minimum != block.by_minimum:
        raise ValueError("the rows and the columns must meet in the same way")
    if not block.n_columns:
        return
    if block.by_blas:
        fill_by_blas(samples, rows, block, out)
    else:
        fill_by_lanes(samples, rows, block, out)


cdef int fill_by_blas(SparseRows samples, const i64[::1] rows, SparseBlock block, out) except -1:
    cdef Arena arena = Arena()
    cdef i64 first, row, k, height = max(1, BLAS_BAND_CELLS // max(1, block.n_lines))
    cdef Band band = new_band(arena, min(height, rows.shape[0]))
    cdef double[:, ::1] tile = out
    cdef double[:, ::1] dense
    for first in range(0, rows.shape[0], height):
        band.n_rows = min(height, rows.shape[0] - first)
        weights = np.zeros((band.n_rows, block.n_lines))
        dense = weights
        with nogil:
            look_up(&band, arena, samples, &rows[first], block)
            for row in range(band.n_rows):
                for k in range(band.weight_starts[row], band.weight_starts[row + 1]):
                    dense[row, band.weights[k].line] += band.weights[k].value
        np.matmul(weights, block.frequent, out=out[first:first + band.n_rows])
        with nogil:
            add_postings(&band, arena, block, &tile[first, 0])
    return 0


cdef int fill_by_lanes(
    SparseRows samples, const i64[::1] rows, SparseBlock block, double[:, ::1] tile
) except -1:
    cdef Arena arena = Arena()
    cdef i64 first = 0, height = max(1, BAND_CELLS // block.n_columns)
    cdef Band band = new_band(arena, min(height, rows.shape[0]))
    cdef const double[:, :, ::1] chunks = block.frequent
    cdef i64* places = <i64*>arena.zeros(block.n_lines, sizeof(i64))
    with nogil:
        while first < rows.shape[0]:
            band.n_rows = min(height, rows.shape[0] - first)
            look_up(&band, arena, samples, &rows[first], block)
            merge_twins(&band, places)
            sum_lines(&band, arena, block, &chunks[0, 0, 0], &tile[first, 0])
            add_postings(&band, arena, block, &tile[first, 0])
            first += height
    return 0


cdef Band new_band(Arena arena, i64 most_rows) except *:
    return Band(
        n_rows=0,
        weights=NULL,
        weight_starts=<i64*>arena.zeros(most_rows + 1, sizeof(i64)),
        postings=NULL,
        posting_starts=<i64*>arena.zeros(most_rows + 1, sizeof(i64)),
    )


cdef int look_up(
    Band* band, Arena arena, SparseRows samples, const i64* rows, SparseBlock block
) except -1 nogil:
    """Each entry is written to both lists and kept in at most one, since a branch would be mispredicted."""
    cdef i64 row, k, size = 0, n_weights = 0, n_postings = 0
    for row in range(band.n_rows):
        size += size_of(samples, rows[row])
    cdef Weight* weights = <Weight*>reserve(arena, band.weights, size, sizeof(Weight))
    band.weights = weights
    cdef Postings* postings = <Postings*>reserve(arena, band.postings, size, sizeof(Postings))
    band.postings = postings
    cdef const i32* features = &samples.features[0]
    cdef const double* values = &samples.values[0]
    cdef const Feature* found
    for row in range(band.n_rows):
        for k in range(samples.starts[rows[row]], samples.starts[rows[row] + 1]):
            found = feature_of(block, features[k])
            weights[n_weights] = Weight(value=values[k], line=found.line)
            postings[n_postings] = Postings(value=values[k], start=found.start, end=found[1].start)
            n_weights += found.line >= 0
            n_postings += found.start < found[1].start
        band.weight_starts[row + 1] = n_weights
        band.posting_starts[row + 1] = n_postings
    return spend(arena, size)


cdef void merge_twins(Band* band, i64* places) noexcept nogil:
    """Sum each row's weights that share a line. `places` is scratch: where each line's weight last went."""
    cdef i64 row, k, place, first, start = 0, end = 0
    cdef Weight weight
    for row in range(band.n_rows):
        first = end
        for k in range(start, band.weight_starts[row + 1]):
            weight = band.weights[k]
            place = places[weight.line]
            if first <= place < end and band.weights[place].line == weight.line:
                band.weights[place].value += weight.value
            else:
                places[weight.line] = end
                band.weights[end] = weight
                end += 1
        start = band.weight_starts[row + 1]
        band.weight_starts[row + 1] = end


cdef int sum_lines(
    const Band* band, Arena arena, SparseBlock block, const double* chunk, double* tile
) except -1 nogil:
    """Overwrite each row of the tile with the weighted sum of its frequent features' lines."""
    cdef double last[CHUNK]  # for the columns that do not fill a chunk
    cdef double* out
    cdef i64 row, left = 0, width = block.n_columns
    cdef const i64* starts = band.weight_starts
    while left < width:
        for row in range(band.n_rows):
            out = tile + row * width + left if left + CHUNK <= width else &last[0]
            if block.by_minimum:  # a constant in each call, so that the compiler makes two loops
                sum_chunk(band.weights, starts[row], starts[row + 1], chunk, out, True)
            else:
                sum_chunk(band.weights, starts[row], starts[row + 1], chunk, out, False)
            if left + CHUNK > width:
                memcpy(tile + row * width + left, last, (width - left) * sizeof(double))
        spend(arena, LANES * starts[band.n_rows])
        chunk += block.n_lines * CHUNK
        left += CHUNK
    return 0


cdef inline void sum_chunk(
    const Weight* weights, i64 start, i64 end, const double* chunk, double* out, bint by_minimum
) noexcept nogil:
    cdef Lanes sums[N_SUMS]
    cdef Lanes weight, values
    cdef const double* line
    cdef i64 k, part
    for part in range(N_SUMS):
        sums[part] = all_lanes(0)
    for k in range(start, end):
        weight = all_lanes(weights[k].value)
        line = chunk + weights[k].line * CHUNK
        for part in range(N_SUMS):
            values = load(line + part * LANES)
            sums[part] = add(sums[part], least(weight, values) if by_minimum else mul(weight, values))
    for part in range(N_SUMS):
        store(out + part * LANES, sums[part])


cdef int add_postings(const Band* band, Arena arena, SparseBlock block, double* tile) except -1 nogil:
    cdef const i32* columns = block.posting_columns
    cdef const double* values = block.posting_values
    cdef bint by_minimum = block.by_minimum
    cdef Postings postings
    cdef double* sums
    cdef i64 row, k, p, work
    for row in range(band.n_rows):
        sums = tile + row * block.n_columns
        work = 0
        for k in range(band.posting_starts[row], band.posting_starts[row + 1]):
            postings = band.postings[k]
            for p in range(postings.start, postings.end):
                sums[columns[p]] += meet(postings.value, values[p], by_minimum)
            work += postings.end - postings.start
        spend(arena, work)
    return 0
