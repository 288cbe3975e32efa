"""Turns explicit sparse features into Gram tiles, for every kernel that has them.

    K(x, y) = Σ_f x[f] y[f]

Features that many of a block's samples have go through one dense BLAS product. The rest go through an
inverted index, straight into the tile.
"""

cimport cython
from libc.string cimport memcpy, memset

from kelpy._core.support.int_map cimport IntMap, map_add, map_find, map_reset
from kelpy._core.support.runtime cimport (
    BLOCK_LIMIT,
    LOOKUP_STEPS,
    Arena,
    check_indices,
    check_pairs,
    check_starts,
    check_tile,
    i32,
    i64,
    prefetch,
    reserve,
    spend,
)

import numpy as np

cdef enum:
    # A feature is dense if one column in DENSE_SHARE has it, and at least FEWEST_DENSE do. Its postings
    # would cost the square of that share, and one costs about as much as 25 cells of a dense product.
    DENSE_SHARE = 5
    FEWEST_DENSE = 4
    STRIP_CELLS = 1 << 22  # keeps the rows' dense part under 32 MB
    USUAL_REPEATS = 8  # of a feature in a block: a guess, for the first size of the table of features
    LARGEST_FIRST_TABLE = 1 << 12  # of one row's features; it doubles if they are more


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
        self.starts = starts
        self.features = features
        self.values = values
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
        check_pairs(rows, self.n_rows, columns, other.n_rows)
        result = np.zeros(rows.shape[0])
        cdef double[::1] dots = result
        cdef Arena arena = Arena()
        cdef IntMap places
        cdef i64 pair, k, first, end, found
        cdef bint same = other is self
        places.slots = NULL
        with nogil:
            for pair in range(rows.shape[0]):
                first = self.starts[rows[pair]]
                end = self.starts[rows[pair] + 1]
                spend(arena, LOOKUP_STEPS * (end - first))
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
    new_starts = np.zeros(len(starts), np.int64)
    new_features = np.empty(len(features), np.int32)
    sums = np.empty(len(features))
    cdef i64[::1] start_view = new_starts
    cdef i32[::1] feature_view = new_features
    cdef double[::1] sum_view = sums
    cdef Arena arena = Arena()
    cdef IntMap places
    cdef i64 row, k, at, end = 0
    cdef double value
    places.slots = NULL
    with nogil:
        for row in range(starts.shape[0] - 1):
            map_reset(&places, arena, starts[row + 1] - starts[row])
            for k in range(starts[row], starts[row + 1]):
                value = 1 if counting else values[k]
                if features[k] < 0 or value == 0:
                    continue
                at = start_view[row] + map_add(&places, arena, features[k])
                if at == end:
                    feature_view[at] = features[k]
                    sum_view[at] = 0
                    end += 1
                sum_view[at] += value
            start_view[row + 1] = end
            spend(arena, LOOKUP_STEPS * (starts[row + 1] - starts[row]))
    return new_starts, new_features[:end], sums[:end]


def sum_rows(
    const i64[::1] starts not None, const i32[::1] picks not None, SparseRows first not None,
    SparseRows second not None,
):
    """Return CSR arrays in which row k is the sum of the rows picks[starts[k]:starts[k + 1]].

    The rows of `second` are numbered on from those of `first`.
    """
    check_starts(starts, picks.shape[0])
    cdef i64 row, k, entry, at, pick, end = 0
    for k in range(picks.shape[0]):
        if not 0 <= picks[k] < first.n_rows + second.n_rows:
            raise IndexError(f"there is no row {picks[k]}")
    new_starts = np.zeros(len(starts), np.int64)
    cdef i64[::1] start_view = new_starts
    cdef Arena arena = Arena()
    cdef i32* features = <i32*>arena.take(0, sizeof(i32))
    cdef double* sums = <double*>arena.take(0, sizeof(double))
    cdef Picked* picked = NULL
    cdef i64 n_picked, n_entries
    cdef IntMap places
    places.slots = NULL
    with nogil:
        for row in range(starts.shape[0] - 1):
            n_picked = starts[row + 1] - starts[row]
            picked = <Picked*>reserve(arena, picked, n_picked, sizeof(Picked))
            n_entries = 0
            for k in range(n_picked):  # a loop of its own, so that the cache misses overlap
                pick = picks[starts[row] + k]
                if pick < first.n_rows:
                    picked[k] = row_of(first, pick)
                else:
                    picked[k] = row_of(second, pick - first.n_rows)
                prefetch(picked[k].features)
                prefetch(picked[k].values)
                n_entries += picked[k].size
            map_reset(&places, arena, min(n_entries, LARGEST_FIRST_TABLE))
            for k in range(n_picked):
                features = <i32*>reserve(arena, features, end + picked[k].size, sizeof(i32))
                sums = <double*>reserve(arena, sums, end + picked[k].size, sizeof(double))
                for entry in range(picked[k].size):
                    at = start_view[row] + map_add(&places, arena, picked[k].features[entry])
                    if at == end:
                        features[at] = picked[k].features[entry]
                        sums[at] = 0
                        end += 1
                    sums[at] += picked[k].values[entry]
                spend(arena, LOOKUP_STEPS * picked[k].size)
            start_view[row + 1] = end
    new_features = np.empty(end, np.int32)
    new_sums = np.empty(end)
    cdef i32[::1] feature_view = new_features
    cdef double[::1] sum_view = new_sums
    if end:
        memcpy(&feature_view[0], features, end * sizeof(i32))
        memcpy(&sum_view[0], sums, end * sizeof(double))
    return new_starts, new_features, new_sums


cdef struct Picked:
    const i32* features
    const double* values
    i64 size


cdef inline Picked row_of(SparseRows rows, i64 row) noexcept nogil:
    cdef i64 start = rows.starts[row]
    cdef i64 size = rows.starts[row + 1] - start
    return Picked(features=&rows.features[start], values=&rows.values[start], size=size)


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
        cdef i64 column, size = 0
        for column in range(columns.shape[0]):
            size += samples.starts[columns[column] + 1] - samples.starts[columns[column]]
        if max(size, columns.shape[0]) >= BLOCK_LIMIT:
            raise MemoryError("a block cannot hold 2**30 features: pass smaller samples")
        self.arena = Arena()
        self.n_columns = columns.shape[0]
        cdef Arena scratch = Arena()
        cdef i32* numbers = <i32*>scratch.take(size, sizeof(i32))  # of each value's feature
        cdef i32* counts = <i32*>scratch.zeros(size, sizeof(i32))  # of each feature's values
        cdef i32 n_dense
        with nogil:
            map_reset(&self.numbers, self.arena, size // USUAL_REPEATS)
            self.count_features(samples, columns, numbers, counts)
            n_dense = self.lay_out_features(counts)
        self.dense = np.zeros((n_dense, self.n_columns))
        cdef double[:, ::1] dense = self.dense
        with nogil:
            self.place_values(scratch, samples, columns, numbers, dense)
        self.merge_twins()

    cdef int count_features(
        self, SparseRows samples, const i64[::1] columns, i32* numbers, i32* counts
    ) except -1 nogil:
        cdef i64 column, k, at = 0
        for column in range(self.n_columns):
            for k in range(samples.starts[columns[column]], samples.starts[columns[column] + 1]):
                numbers[at] = map_add(&self.numbers, self.arena, samples.features[k])
                counts[numbers[at]] += 1
                at += 1
        return 0

    cdef i32 lay_out_features(self, const i32* counts) except -1 nogil:
        """Give each feature a dense row, or room for its postings. Return the number of dense rows."""
        cdef i64 frequent = max(FEWEST_DENSE, self.n_columns // DENSE_SHARE)
        cdef i32 f, n_dense = 0, n_postings = 0
        self.features = <Feature*>self.arena.take(self.numbers.size + 1, sizeof(Feature))
        for f in range(self.numbers.size):
            if counts[f] >= frequent:
                self.features[f] = Feature(start=n_postings, dense=n_dense)
                n_dense += 1
            else:
                self.features[f] = Feature(start=n_postings, dense=-1)
                n_postings += counts[f]
        self.features[self.numbers.size].start = n_postings
        self.posting_columns = <i32*>self.arena.take(n_postings, sizeof(i32))
        self.posting_values = <double*>self.arena.take(n_postings, sizeof(double))
        return n_dense

    cdef int place_values(
        self, Arena scratch, SparseRows samples, const i64[::1] columns, const i32* numbers,
        double[:, ::1] dense,
    ) except -1 nogil:
        cdef i32* ends = <i32*>scratch.take(self.numbers.size, sizeof(i32))  # of the postings so far
        cdef i64 column, k, at = 0
        cdef i32 f
        for f in range(self.numbers.size):
            ends[f] = self.features[f].start
        for column in range(self.n_columns):
            for k in range(samples.starts[columns[column]], samples.starts[columns[column] + 1]):
                f = numbers[at]
                at += 1
                if self.features[f].dense >= 0:
                    dense[self.features[f].dense, column] = samples.values[k]
                else:
                    self.posting_columns[ends[f]] = column
                    self.posting_values[ends[f]] = samples.values[k]
                    ends[f] += 1
        return 0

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
        cdef i64 first, step = max(1, STRIP_CELLS // max(1, len(self.dense)))
        for first in range(0, rows.shape[0], step):
            self.fill_strip(samples, rows[first:first + step], out[first:first + step])

    cdef int fill_strip(self, SparseRows samples, const i64[::1] rows, out) except -1:
        cdef double[:, ::1] tile = out
        dense_rows = np.zeros((rows.shape[0], len(self.dense)))
        cdef double[:, ::1] dense = dense_rows
        cdef Arena arena = Arena()
        cdef const i32* numbers
        cdef bint any_dense = len(self.dense) > 0
        with nogil:
            numbers = self.find_features(arena, samples, rows, dense)
        if any_dense:
            np.matmul(dense_rows, self.dense, out=out)
        with nogil:
            self.add_postings(arena, samples, rows, numbers, tile, not any_dense)
        return 0

    cdef const i32* find_features(
        self, Arena arena, SparseRows samples, const i64[::1] rows, double[:, ::1] dense
    ) except NULL nogil:
        """Fill the rows' `dense` part, and return the block's number (or -1) for each of their features."""
        cdef i64 row, k, size = 0, at = 0
        cdef i32 f
        for row in range(rows.shape[0]):
            size += samples.starts[rows[row] + 1] - samples.starts[rows[row]]
        cdef i32* numbers = <i32*>arena.take(size, sizeof(i32))
        for row in range(rows.shape[0]):
            for k in range(samples.starts[rows[row]], samples.starts[rows[row] + 1]):
                f = map_find(&self.numbers, samples.features[k])
                numbers[at] = f
                at += 1
                if f >= 0 and self.features[f].dense >= 0:
                    dense[row, self.features[f].dense] += samples.values[k]
        return numbers

    cdef int add_postings(
        self, Arena arena, SparseRows samples, const i64[::1] rows, const i32* numbers, double[:, ::1] tile,
        bint clear,
    ) except -1 nogil:
        """Add the products of the features that are not dense. `clear` first sets each line to 0."""
        cdef const i32* columns = self.posting_columns
        cdef const double* values = self.posting_values
        cdef double* line
        cdef double value
        cdef i64 row, k, p, at = 0
        cdef i32 f
        for row in range(rows.shape[0]):
            line = &tile[row, 0]
            if clear:
                memset(line, 0, self.n_columns * sizeof(double))
            for k in range(samples.starts[rows[row]], samples.starts[rows[row] + 1]):
                f = numbers[at]
                at += 1
                if f >= 0:
                    value = samples.values[k]
                    for p in range(self.features[f].start, self.features[f + 1].start):
                        line[columns[p]] += value * values[p]
                    spend(arena, self.features[f + 1].start - self.features[f].start)
        return 0
