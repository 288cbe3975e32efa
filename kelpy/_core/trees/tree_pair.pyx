"""Pairs of trees, one at a time: lists the pairs of nodes with equal keys, the only ones with a Δ."""

cimport cython
from libc.string cimport memset

from kelpy._core.support.int_map cimport map_add, map_find, map_reset
from kelpy._core.support.runtime cimport check_indices, reserve, spend

import numpy as np


@cython.final
cdef class TreePair:
    """A cursor over the pairs (row_trees[k], column_trees[k]), for one thread."""

    def __cinit__(
        self, Forest row_forest not None, const i64[::1] row_trees not None,
        Forest column_forest not None, const i64[::1] column_trees not None,
    ):
        check_indices(row_trees, row_forest.n_trees)
        check_indices(column_trees, column_forest.n_trees)
        if row_trees.shape[0] != column_trees.shape[0]:
            raise ValueError("each row tree needs one column tree")
        self.arena, self.n_pairs = Arena(), row_trees.shape[0]
        self.row_forest, self.row_trees = row_forest, row_trees
        self.column_forest, self.column_trees = column_forest, column_trees

    cdef int load(self, i64 pair) except -1 nogil:
        cdef i64 x0 = self.row_forest.starts[self.row_trees[pair]]
        cdef i64 y0 = self.column_forest.starts[self.column_trees[pair]]
        cdef i64 n = self.row_forest.starts[self.row_trees[pair] + 1] - x0
        cdef i64 m = self.column_forest.starts[self.column_trees[pair] + 1] - y0
        cdef i32 x, y, g
        self.rows = <Node*>reserve(self.arena, self.rows, n + m, sizeof(Node))
        self.members = <i32*>reserve(self.arena, self.members, 2 * m + 1, sizeof(i32))
        self.children = <Child*>reserve(self.arena, self.children, 2 * (n + m), sizeof(Child))
        self.columns, self.member_starts = self.rows + n, self.members + m
        self.stack, self.n_rows, self.n_matches = self.children + n + m, n, 0
        cdef i32* starts = self.member_starts

        map_reset(&self.group_of_key, self.arena, m)
        memset(starts, 0, (m + 1) * sizeof(i32))
        for y in range(m):
            g = map_add(&self.group_of_key, self.arena, self.column_forest.keys[y0 + y])
            self.columns[y].place = Child(g, starts[g + 1])
            starts[g + 1] += 1
        for g in range(self.group_of_key.size):
            starts[g + 1] += starts[g]
        for y in range(m):
            self.members[starts[self.columns[y].place.group] + self.columns[y].place.offset] = y
        for x in range(n):
            g = map_find(&self.group_of_key, self.row_forest.keys[x0 + x])
            self.rows[x].place = Child(g, self.n_matches)
            if g >= 0:
                self.n_matches += starts[g + 1] - starts[g]
        link(self.rows, n, self.row_forest.arities + x0, self.children, self.stack)
        link(self.columns, m, self.column_forest.arities + y0, self.children + n, self.stack)
        self.deltas = <double*>reserve(self.arena, self.deltas, self.n_matches, sizeof(double))
        return spend(self.arena, 10 * (n + m))

    def matches(self):
        """Return the row and the column node of every match, in the order in which Δ is computed."""
        cdef i64 pair, at = 0
        cdef i32 x, k, g
        with nogil:
            for pair in range(self.n_pairs):
                self.load(pair)
                at += self.n_matches
        result = np.empty((2, at), np.int64)
        cdef i64[:, ::1] nodes = result
        at = 0
        with nogil:
            for pair in range(self.n_pairs):
                self.load(pair)
                for x in range(self.n_rows):
                    g = self.rows[x].place.group
                    if g < 0:
                        continue
                    for k in range(self.member_starts[g], self.member_starts[g + 1]):
                        nodes[0, at] = self.row_forest.starts[self.row_trees[pair]] + x
                        nodes[1, at] = self.column_forest.starts[self.column_trees[pair]] + self.members[k]
                        at += 1
        return result

    def last_deltas(self):
        """Return the Δ of every match of the pair that a kernel evaluated last."""
        cdef i64 k
        return np.array([self.deltas[k] for k in range(self.n_matches)])


cdef void link(Node* nodes, i64 n, const i32* arities, Child* children, Child* stack) noexcept nogil:
    """Give each node the places of its children."""
    cdef i64 node, k, top = 0
    for node in range(n):
        nodes[node].arity, nodes[node].children = arities[node], children
        top -= arities[node]
        for k in range(arities[node]):
            children[k] = stack[top + k]
        children += arities[node]
        stack[top] = nodes[node].place
        top += 1
