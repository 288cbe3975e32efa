"""Column samples with sparse features, laid out for their products with any rows (sparse_product.pyx).

A *frequent* feature has a dense *line*, with a value for each column. Any other has *postings*: the columns
that have it, and their values.
"""

cimport cython

from kelpy._core.matrix.sparse cimport SparseRows, size_of
from kelpy._core.support.int_map cimport map_add, map_reset
from kelpy._core.support.runtime cimport BLOCK_LIMIT, Arena, check_indices, i32, i64

import numpy as np

cdef enum:
    DIRECT_SHARE = 2  # features that need no hashing, for each of the block's entries
    FEWEST_FREQUENT = 4  # columns

# What one pair of samples pays for a feature that a share s of them have, in nanoseconds.
cdef double POSTING_COST = 1.0  # times s²
cdef double LINE_COST = 0.06  # times s, since a row adds only the lines of its own features
cdef double BLAS_COST = 0.03  # whatever s is


@cython.final
cdef class SparseBlock:
    """The samples at the positions `columns`."""

    def __cinit__(self, SparseRows samples not None, const i64[::1] columns not None):
        check_indices(columns, samples.n_rows)
        cdef i64 column, size = 0
        for column in range(columns.shape[0]):
            size += size_of(samples, columns[column])
        if max((DIRECT_SHARE + 1) * size, columns.shape[0]) >= 2 * <i64>BLOCK_LIMIT - 2:
            raise MemoryError("a block cannot hold 2**29 features: pass smaller samples")
        self.arena = Arena()
        self.n_columns = columns.shape[0]
        self.by_minimum = samples.by_minimum
        self.n_direct = min(samples.width, DIRECT_SHARE * size)
        cdef Arena scratch = Arena()
        cdef i64 most_numbers = self.n_direct + 1 + min(size, samples.width - self.n_direct)
        cdef i32* numbers = <i32*>scratch.take(size, sizeof(i32))  # of each entry's feature
        cdef i32* counts = <i32*>scratch.zeros(most_numbers, sizeof(i32))  # of each number's entries
        with nogil:
            self.count_features(samples, columns, numbers, counts)
            self.lay_out_features(counts)
        lines = np.zeros((self.n_lines, self.n_columns if self.by_blas else n_chunks(self.n_columns) * CHUNK))
        cdef double[:, ::1] line_view = lines
        with nogil:
            self.place_values(samples, columns, numbers, counts, line_view)
        if not self.by_minimum:
            lines = self.without_twins(lines)
        self.n_lines = len(lines)
        self.frequent = lines if self.by_blas else by_chunks(lines)

    cdef int count_features(
        self, SparseRows samples, const i64[::1] columns, i32* numbers, i32* counts
    ) except -1 nogil:
        cdef i64 column, k, at = 0
        cdef i32 number
        map_reset(&self.others, self.arena, 0)
        for column in range(self.n_columns):
            for k in range(samples.starts[columns[column]], samples.starts[columns[column] + 1]):
                number = samples.features[k]
                if number >= self.n_direct:
                    number = self.n_direct + 1 + map_add(&self.others, self.arena, number)
                numbers[at] = number
                counts[number] += 1
                at += 1
        return 0

    cdef int lay_out_features(self, const i32* counts) except -1 nogil:
        """Give each feature a line, or room for its postings."""
        cdef i32 number, n_postings = 0, n_numbers = self.n_direct + 1 + self.others.size
        self.by_blas = not self.by_minimum and is_blas_quicker(counts, n_numbers, self.n_columns)
        cdef double least_share = LINE_COST / POSTING_COST
        if self.by_blas:
            least_share = (BLAS_COST / POSTING_COST) ** 0.5
        cdef i64 fewest = max(<i64>FEWEST_FREQUENT, <i64>(least_share * self.n_columns))
        self.features = <Feature*>self.arena.take(n_numbers + 1, sizeof(Feature))
        for number in range(n_numbers):
            if counts[number] >= fewest:
                self.features[number] = Feature(start=n_postings, line=self.n_lines)
                self.n_lines += 1
            else:
                self.features[number] = Feature(start=n_postings, line=-1)
                n_postings += counts[number]
        self.features[n_numbers] = Feature(start=n_postings, line=-1)
        self.posting_columns = <i32*>self.arena.take(n_postings, sizeof(i32))
        self.posting_values = <double*>self.arena.take(n_postings, sizeof(double))
        return 0

    cdef int place_values(
        self, SparseRows samples, const i64[::1] columns, const i32* numbers, i32* n_left,
        double[:, ::1] lines,
    ) except -1 nogil:
        """`n_left` counts each feature's entries down, as they are placed."""
        cdef i64 column, k, at = 0
        cdef i32 number, place
        for column in range(self.n_columns):
            for k in range(samples.starts[columns[column]], samples.starts[columns[column] + 1]):
                number = numbers[at]
                at += 1
                if self.features[number].line >= 0:
                    lines[self.features[number].line, column] = samples.values[k]
                else:
                    place = self.features[number + 1].start - n_left[number]
                    n_left[number] -= 1
                    self.posting_columns[place] = column
                    self.posting_values[place] = samples.values[k]
        return 0

    cdef object without_twins(self, lines):
        """Features that are equal in every column, as a path and its reverse often are, share a line."""
        firsts = {}
        twins = [firsts.setdefault(line.tobytes(), k) for k, line in enumerate(lines)]
        if len(firsts) == len(twins):
            return lines
        kept, places = np.unique(twins, return_inverse=True)
        cdef i32[::1] merged = places.astype(np.int32)
        cdef i32 number
        for number in range(self.n_direct + 1 + self.others.size):
            if self.features[number].line >= 0:
                self.features[number].line = merged[self.features[number].line]
        return lines[kept]


cdef bint is_blas_quicker(const i32* counts, i32 n_numbers, i64 n_columns) noexcept nogil:
    """BLAS multiplies faster than our loop, but it multiplies the zeros too."""
    cdef double share, by_postings, saving = 0
    cdef i32 number
    for number in range(n_numbers):
        if counts[number] >= FEWEST_FREQUENT:
            share = <double>counts[number] / n_columns
            by_postings = POSTING_COST * share * share
            saving += min(by_postings, LINE_COST * share) - min(by_postings, BLAS_COST)
    return saving > 0


cdef inline i64 n_chunks(i64 n_columns) noexcept:
    return (n_columns + CHUNK - 1) // CHUNK


cdef object by_chunks(lines):
    """Each chunk's part of every line, together, so that it stays in the cache while the rows go by."""
    n_lines, width = lines.shape
    return np.ascontiguousarray(lines.reshape(n_lines, width // CHUNK, CHUNK).swapaxes(0, 1))
