"""Pairs of trees, one at a time: lists the pairs of nodes with equal keys, the only ones with a Δ."""

cimport cython
from libc.string cimport memset

from kelpy._core.support.int_map cimport map_add, map_find, map_reset
from kelpy._core.support.runtime cimport LOOKUP_STEPS, check_pairs, reserve, spend
from kelpy._core.trees.forest cimport size_of

import numpy as np


@cython.final
cdef class TreePair:
    """A cursor over the pairs (row_trees[k], column_trees[k]), for one thread."""

    def __cinit__(
        self, Forest row_forest not None, const i64[::1] row_trees not None,
        Forest column_forest not None, const i64[::1] column_trees not None,
    ):
        check_pairs(row_trees, row_forest.n_trees, column_trees, column_forest.n_trees)
        self.arena = Arena()
        self.n_pairs = row_trees.shape[0]
        self.row_forest = row_forest
        self.row_trees = row_trees
        self.column_forest = column_forest
        self.column_trees = column_trees

    cdef int load(self, i64 pair) except -1 nogil:
        """Make `pair` the current one: group its nodes, link them, and make room for their Δ."""
        cdef i64 first_row = self.row_forest.starts[self.row_trees[pair]]
        cdef i64 first_column = self.column_forest.starts[self.column_trees[pair]]
        cdef i64 n = size_of(self.row_forest, self.row_trees[pair])
        cdef i64 m = size_of(self.column_forest, self.column_trees[pair])
        self.n_rows = n
        self.n_columns = m
        # The arrays are allocated two at a time.
        self.rows = <Node*>reserve(self.arena, self.rows, n + m, sizeof(Node))
        self.columns = self.rows + n
        self.members = <i32*>reserve(self.arena, self.members, 2 * m + 1, sizeof(i32))
        self.member_starts = self.members + m
        self.children = <Child*>reserve(self.arena, self.children, 2 * (n + m), sizeof(Child))
        self.stack = self.children + n + m

        group_columns(self, self.column_forest.keys + first_column)
        place_rows(self, self.row_forest.keys + first_row)
        link(self.rows, n, self.row_forest.arities + first_row, self.children, self.stack)
        link(self.columns, m, self.column_forest.arities + first_column, self.children + n, self.stack)
        self.deltas = <double*>reserve(self.arena, self.deltas, self.n_matches, sizeof(double))
        return spend(self.arena, LOOKUP_STEPS * (n + m))

    def matches(self):
        """Return the row and the column node of every match, in the order in which Δ is computed."""
        cdef i64 pair, first_row, first_column, at = 0
        cdef i32 x, k, g
        with nogil:
            for pair in range(self.n_pairs):
                self.load(pair)
                at += self.n_matches
        result = np.empty((2, at), np.int64)
        cdef i64[::1] row_nodes, column_nodes
        row_nodes, column_nodes = result
        at = 0
        with nogil:
            for pair in range(self.n_pairs):
                self.load(pair)
                first_row = self.row_forest.starts[self.row_trees[pair]]
                first_column = self.column_forest.starts[self.column_trees[pair]]
                for x in range(self.n_rows):
                    g = self.rows[x].place.group
                    if g < 0:
                        continue
                    for k in range(self.member_starts[g], self.member_starts[g + 1]):
                        row_nodes[at] = first_row + x
                        column_nodes[at] = first_column + self.members[k]
                        at += 1
        return result


cdef int group_columns(TreePair pair, const i32* keys) except -1 nogil:
    """Give each column node its group and its rank there, and list each group's members."""
    cdef i32* starts = pair.member_starts
    cdef i32 y, g, m = pair.n_columns
    map_reset(&pair.group_of_key, pair.arena, m)
    memset(starts, 0, (m + 1) * sizeof(i32))
    for y in range(m):
        g = map_add(&pair.group_of_key, pair.arena, keys[y])
        pair.columns[y].place = Child(group=g, offset=starts[g + 1])
        starts[g + 1] += 1
    for g in range(pair.group_of_key.size):
        starts[g + 1] += starts[g]
    for y in range(m):
        pair.members[starts[pair.columns[y].place.group] + pair.columns[y].place.offset] = y
    return 0


cdef void place_rows(TreePair pair, const i32* keys) noexcept nogil:
    """Give each row node its group and the offset of its Δ values, and count the matches."""
    cdef i32 x, g
    pair.n_matches = 0
    for x in range(pair.n_rows):
        g = map_find(&pair.group_of_key, keys[x])
        pair.rows[x].place = Child(group=g, offset=pair.n_matches)
        if g >= 0:
            pair.n_matches += pair.member_starts[g + 1] - pair.member_starts[g]


cdef void link(Node* nodes, i64 n, const i32* arities, Child* children, Child* stack) noexcept nogil:
    """Give each node the places of its children."""
    cdef i64 node, k, top = 0
    for node in range(n):
        nodes[node].arity = arities[node]
        nodes[node].children = children
        top -= arities[node]
        for k in range(arities[node]):
            children[k] = stack[top + k]
        children += arities[node]
        stack[top] = nodes[node].place
        top += 1
