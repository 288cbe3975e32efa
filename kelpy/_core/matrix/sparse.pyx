"""Samples with sparse features: their rows, and the ways to make them."""

cimport cython
from libc.string cimport memcpy

from kelpy._core.support.int_map cimport IntMap, map_add, map_find, map_reset
from kelpy._core.support.runtime cimport (
    LOOKUP_STEPS,
    Arena,
    check_pairs,
    check_starts,
    i32,
    i64,
    prefetch,
    reserve,
    spend,
)

import numpy as np

cdef enum:
    LARGEST_FIRST_TABLE = 1 << 12  # of one row's features; it doubles if they are more


@cython.final
cdef class SparseRows:
    """Samples in CSR form. No sample has a feature twice; their order does not matter.

    Two values of a feature meet in their product or, `by_minimum`, in the smaller. None may then be negative.
    """

    def __cinit__(self, starts, features, values, bint by_minimum=False):
        self.by_minimum = by_minimum
        self.arrays = starts, features, values
        self.starts = starts
        self.features = features
        self.values = values
        if len(features) != len(values) or (len(features) and features.min() < 0):
            raise ValueError("every value needs a feature, which cannot be negative")
        check_starts(self.starts, len(values))
        self.n_rows = len(starts) - 1
        self.width = <i64>features.max(initial=-1) + 1

    def __reduce__(self):
        return SparseRows, (*self.arrays, self.by_minimum)

    def paired(
        self, const i64[::1] rows not None, SparseRows other not None, const i64[::1] columns not None
    ):
        """Return the value of each row here with its column in `other`."""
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
                        dots[pair] += meet(self.values[k], self.values[k], self.by_minimum)
                    continue
                map_reset(&places, arena, end - first)
                for k in range(first, end):
                    map_add(&places, arena, self.features[k])
                for k in range(other.starts[columns[pair]], other.starts[columns[pair] + 1]):
                    found = map_find(&places, other.features[k])
                    if found >= 0:
                        dots[pair] += meet(self.values[first + found], other.values[k], self.by_minimum)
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
    return Picked(features=&rows.features[start], values=&rows.values[start], size=size_of(rows, row))


def shared_rows(SparseRows rows not None):
    """Return the rows without the features that one of them alone has, and what those add to its own value.

    The features that remain are numbered anew, without gaps. It takes 4 bytes for each possible feature.
    """
    cdef Arena arena = Arena()
    cdef i32* numbers = <i32*>arena.zeros(rows.width, sizeof(i32))  # first counts, which stop at 2
    cdef i64 row, k, feature, end = 0, size = rows.features.shape[0]
    cdef i32 number, n_shared = 0
    with nogil:
        for k in range(size):
            numbers[rows.features[k]] += numbers[rows.features[k]] < 2
        for feature in range(rows.width):
            number = n_shared if numbers[feature] == 2 else -1
            size -= numbers[feature] == 1
            n_shared += numbers[feature] == 2
            numbers[feature] = number
    starts = np.zeros(rows.n_rows + 1, np.int64)
    features = np.empty(size + 1, np.int32)  # with a place for the last entry that is dropped
    values = np.empty(size + 1)
    privates = np.empty(rows.n_rows)
    cdef i64[::1] start_view = starts
    cdef i32[::1] feature_view = features
    cdef double[::1] value_view = values
    cdef double[::1] private_view = privates
    cdef double value, private
    with nogil:
        for row in range(rows.n_rows):
            private = 0
            for k in range(rows.starts[row], rows.starts[row + 1]):
                number = numbers[rows.features[k]]
                value = rows.values[k]
                feature_view[end] = number
                value_view[end] = value
                end += number >= 0
                private += 0 if number >= 0 else meet(value, value, rows.by_minimum)
            start_view[row + 1] = end
            private_view[row] = private
            spend(arena, size_of(rows, row))
    return SparseRows(starts, features[:size], values[:size], rows.by_minimum), privates
