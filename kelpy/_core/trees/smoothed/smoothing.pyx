"""The similarities σ that a walk reads."""

cimport cython
from libc.math cimport nextafter

from kelpy._core.support.int_map cimport map_find

import numpy as np


@cython.final
cdef class Smoothing:
    """σ for one tile. Row node k against distinct column node y is table[row_offsets[k] + columns[y]].

    k counts the nodes of the tile's rows, end to end. An offset of -1 means 1 for the node's whole group.
    """

    def __cinit__(
        self, const double[::1] table not None, const i64[::1] row_offsets not None,
        const i32[::1] columns not None, double threshold,
    ):
        self.table = table
        self.row_offsets = row_offsets
        self.columns = columns
        self.floor = max(0, nextafter(threshold, -1))

    cdef int check(self, Forest forest, const i64[::1] rows, TreeBlock block) except -1:
        cdef i64[::1] widths = np.zeros(block.n_groups, np.int64)
        cdef i64 g, y, x, row, k = 0
        if self.columns.shape[0] != block.n_nodes:
            raise ValueError("every column node needs a place in the table")
        for g in range(block.n_groups):
            for y in range(block.groups[g].first, block.groups[g + 1].first):
                if self.columns[y] < 0:
                    widths[g] = self.table.shape[0] + 1  # no row may read this group
                else:
                    widths[g] = max(widths[g], <i64>self.columns[y] + 1)
        for row in range(rows.shape[0]):
            for x in range(forest.starts[rows[row]], forest.starts[rows[row] + 1]):
                if k == self.row_offsets.shape[0]:
                    raise ValueError("every row node needs an offset")
                g = map_find(&block.group_of_key, forest.keys[x]) if self.row_offsets[k] >= 0 else -1
                if g >= 0 and self.row_offsets[k] > self.table.shape[0] - widths[g]:
                    raise ValueError("a row of similarities lies outside the table")
                k += 1
        self.widths = widths
        return 0
