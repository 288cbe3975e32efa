"""Turns explicit sparse features into Gram tiles, for every kernel that has them.

    K(x, y) = Σ_f x[f] y[f]

Features that many of a block's samples have go through one dense BLAS product. The rest go through an
inverted index, straight into the tile.
"""

cimport cython
from libc.string cimport memset

from kelpy._core.support.int_map cimport IntMap, map_add, map_find, map_reset
from kelpy._core.support.runtime cimport (
    Arena,
    check_indices,
    check_starts,
    check_tile,
    i32,
    i64,
    reserve,
    spend,
)

import numpy as np


@cython.final
cdef class SparseRows:
    """Samples in CSR form. No sample has a feature twice; their order does not matter."""

    cdef readonly tuple arrays
    cdef const i64[::1] starts
    cdef const i32[::1] features
    cdef const double[::1] values
    cdef i64 n_rows

    def __cinit__(self, starts, features, values):
        self.arrays = starts, features, values
        self.starts, self.features, self.values = self.arrays
        if len(features) != len(values) or (len(features) and features.min() < 0):
            raise ValueError("every value needs a feature, which cannot be negative")
        check_starts(self.starts, len(values))
        self.n_rows = len(starts) - 1

    def __reduce__(self):
        return SparseRows, self.arrays

    def paired(
        self, const i64[::1] rows not None, SparseRows other not None, const i64[::1] columns not None
    ):
        """Return the dot product of each row here with its column in `other`."""
        check_indices(rows, self.n_rows)
        check_indices(columns, other.n_rows)
        if rows.shape[0] != columns.shape[0]:
            raise ValueError("each row needs one column")
        result = np.zeros(rows.shape[0])
        cdef double[::1] dots = result
        cdef Arena arena = Arena()
        cdef IntMap places
        cdef i64 pair, k, first, end, found
        cdef bint same = other is self
        places.slots = NULL
        with nogil:
            for pair in range(rows.shape[0]):
                first, end = self.starts[rows[pair]], self.starts[rows[pair] + 1]
                spend(arena, 10 * (end - first))
                if same and rows[pair] == columns[pair]:
                    for k in range(first, end):
                        dots[pair] += self.values[k] * self.values[k]
                    continue
                map_reset(&places, arena, end - first)
                for k in range(first, end):
                    map_add(&places, arena, self.features[k])
                for k in range(other.starts[columns[pair]], other.starts[columns[pair] + 1]):
                    found = map_find(&places, other.features[k])
                    if found >= 0:
                        dots[pair] += self.values[first + found] * other.values[k]
        return result


def add_up(const i64[::1] starts not None, const i32[::1] features not None, const double[::1] values=None):
    """Return CSR arrays in which each sample's repeated features are summed. Without `values`, counted."""
    check_starts(starts, features.shape[0])
    cdef bint counting = values is None
    if not counting and values.shape[0] != features.shape[0]:
        raise ValueError("every feature needs a value")
    result = np.zeros(len(starts), np.int64), np.empty(len(features), np.int32), np.empty(len(features))
    cdef i64[::1] new_starts = result[0]
    cdef i32[::1] new_features = result[1]
    cdef double[::1] sums = result[2]
    cdef Arena arena = Arena()
    cdef IntMap places
    cdef i64 row, k, at, end = 0
    places.slots = NULL
    with nogil:
        for row in range(starts.shape[0] - 1):
            map_reset(&places, arena, starts[row + 1] - starts[row])
            for k in range(starts[row], starts[row + 1]):
                if features[k] < 0 or not (counting or values[k]):
                    continue
                at = new_starts[row] + map_add(&places, arena, features[k])
                if at == end:
                    new_features[at], sums[at] = features[k], 0
                    end += 1
                sums[at] += 1 if counting else values[k]
            new_starts[row + 1] = end
            spend(arena, 10 * (starts[row + 1] - starts[row]))
    return result[0], result[1][:end], result[2][:end]


cdef struct Feature:
    i32 start  # of its postings, which end where the next feature's start
    i32 dense  # its row of the dense matrix, or -1


@cython.final
cdef class SparseBlock:
    """Column samples, prepared for products with any rows."""

    cdef Arena arena
    cdef i64 n_columns
    cdef IntMap numbers  # of the features that the block has
    cdef Feature* features
    cdef i32* posting_columns
    cdef double* posting_values
    cdef object dense  # (frequent features, columns)

    def __cinit__(self, SparseRows samples not None, const i64[::1] columns not None):
        check_indices(columns, samples.n_rows)
        cdef i64 column, k, at = 0, size = 0
        for column in range(columns.shape[0]):
            size += samples.starts[columns[column] + 1] - samples.starts[columns[column]]
        if max(size, columns.shape[0]) >= 1 << 30:
            raise MemoryError("a block cannot hold 2**30 features: pass smaller samples")
        self.arena, self.n_columns = Arena(), columns.shape[0]
        cdef Arena scratch = Arena()
        cdef i32* numbers = <i32*>scratch.take(size, sizeof(i32))
        cdef i32* counts = <i32*>scratch.zeros(size, sizeof(i32))
        cdef i32 f, n_dense = 0, n_postings = 0
        # A posting costs about as much as 25 cells of a dense product.
        cdef i64 frequent = max(4, self.n_columns // 5)
        with nogil:
            map_reset(&self.numbers, self.arena, size // 8)
            for column in range(self.n_columns):
                for k in range(samples.starts[columns[column]], samples.starts[columns[column] + 1]):
                    numbers[at] = map_add(&self.numbers, self.arena, samples.features[k])
                    counts[numbers[at]] += 1
                    at += 1
            self.features = <Feature*>self.arena.take(self.numbers.size + 1, sizeof(Feature))
            for f in range(self.numbers.size):
                self.features[f] = Feature(n_postings, n_dense if counts[f] >= frequent else -1)
                n_dense += counts[f] >= frequent
                n_postings += 0 if counts[f] >= frequent else counts[f]
                counts[f] = self.features[f].start
            self.features[self.numbers.size].start = n_postings
            self.posting_columns = <i32*>self.arena.take(n_postings, sizeof(i32))
            self.posting_values = <double*>self.arena.take(n_postings, sizeof(double))
        self.dense = np.zeros((n_dense, self.n_columns))
        cdef double[:, ::1] dense = self.dense
        at = 0
        with nogil:
            for column in range(self.n_columns):
                for k in range(samples.starts[columns[column]], samples.starts[columns[column] + 1]):
                    f = numbers[at]
                    at += 1
                    if self.features[f].dense >= 0:
                        dense[self.features[f].dense, column] = samples.values[k]
                    else:
                        self.posting_columns[counts[f]] = column
                        self.posting_values[counts[f]] = samples.values[k]
                        counts[f] += 1
        self.merge_twins()

    cdef int merge_twins(self) except -1:
        """Features that are equal in every column, as a path and its reverse often are, share a dense row."""
        firsts = {}
        twins = [firsts.setdefault(line.tobytes(), k) for k, line in enumerate(self.dense)]
        if len(firsts) == len(twins):
            return 0
        kept, places = np.unique(twins, return_inverse=True)
        cdef i32[::1] merged = places.astype(np.int32)
        cdef i32 f
        self.dense = self.dense[kept]
        for f in range(self.numbers.size):
            if self.features[f].dense >= 0:
                self.features[f].dense = merged[self.features[f].dense]
        return 0

    def fill(self, SparseRows samples not None, const i64[::1] rows not None, out):
        """Fill `out` with the dot products of the rows and this block's columns."""
        check_indices(rows, samples.n_rows)
        check_tile(out, rows.shape[0], self.n_columns)
        # The rows' dense part is kept under 32 MB.
        cdef i64 first, step = max(1, (1 << 22) // max(1, len(self.dense)))
        for first in range(0, rows.shape[0], step):
            self.fill_strip(samples, rows[first:first + step], out[first:first + step])

    cdef int fill_strip(self, SparseRows samples, const i64[::1] rows, out) except -1:
        cdef double[:, ::1] tile = out
        dense_rows = np.zeros((rows.shape[0], len(self.dense)))
        cdef double[:, ::1] dense = dense_rows
        cdef Arena arena = Arena()
        cdef i32* numbers = NULL
        cdef const i32* columns = self.posting_columns
        cdef const double* values = self.posting_values
        cdef double* line
        cdef double value
        cdef i64 row, k, p, first, end, at = 0
        cdef i32 f
        with nogil:
            for row in range(rows.shape[0]):
                first, end = samples.starts[rows[row]], samples.starts[rows[row] + 1]
                numbers = <i32*>reserve(arena, numbers, at + end - first, sizeof(i32))
                for k in range(first, end):
                    numbers[at] = f = map_find(&self.numbers, samples.features[k])
                    at += 1
                    if f >= 0 and self.features[f].dense >= 0:
                        dense[row, self.features[f].dense] += samples.values[k]
        if dense.shape[1]:
            np.matmul(dense_rows, self.dense, out=out)
        at = 0
        with nogil:
            for row in range(rows.shape[0]):
                line = &tile[row, 0]
                if dense.shape[1] == 0:
                    memset(line, 0, self.n_columns * sizeof(double))
                for k in range(samples.starts[rows[row]], samples.starts[rows[row] + 1]):
                    f, value = numbers[at], samples.values[k]
                    at += 1
                    if f >= 0:
                        for p in range(self.features[f].start, self.features[f + 1].start):
                            line[columns[p]] += value * values[p]
                        spend(arena, self.features[f + 1].start - self.features[f].start)
        return 0
