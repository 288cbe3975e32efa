from kelpy._core.trees.forest cimport Child, Forest
from kelpy._core.support.int_map cimport IntMap
from kelpy._core.support.runtime cimport Arena, i32, i64


cdef struct Node:
    Child place  # its group, and its offset among the pair's Δ values
    i32 arity
    Child* children


cdef class TreePair:
    cdef Arena arena
    cdef Forest row_forest, column_forest
    cdef const i64[::1] row_trees, column_trees
    cdef i64 n_pairs
    cdef IntMap group_of_key
    cdef i32 n_rows  # nodes of the row tree
    cdef i32 n_columns
    cdef Node* rows
    cdef Node* columns
    cdef i32* members  # the column nodes, group by group
    cdef i32* member_starts
    cdef Child* children
    cdef Child* stack
    cdef i64 n_matches
    cdef double* deltas  # for each row node in turn, its Δ with each member of its group

    cdef int load(self, i64 pair) except -1 nogil
