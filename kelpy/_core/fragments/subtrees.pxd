from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport Arena, i32, i64
from kelpy._core.trees.forest cimport Forest

cdef enum:
    LEAF = -1  # in place of a child's production


cdef struct Edge:
    i32 child
    i32 production  # the child's, or LEAF
    double own_delta  # Δ(child, child), or 0 for a leaf, which adds nothing to its parent


cdef struct Node:
    i64 first_edge
    double own_delta
    i32 production
    i32 arity
    i32 first_parent  # of those whose highest-numbered child it is; or -1


cdef class Subtrees:
    cdef Arena arena
    cdef Forest forest
    cdef Subtrees base
    cdef Interner tuples  # (children..., production) of the subtrees that are no first parent
    cdef i32* of_tuple  # the subtree for each of its own tuples
    cdef readonly i32 first  # the first number that is not the base's
    cdef readonly i32 count  # of its own subtrees
    cdef readonly i32 n_productions
    cdef readonly object numbers  # of each of the forest's nodes
    cdef double lam
    cdef double leaf_delta
    cdef Node* nodes
    cdef Edge* edges
    cdef i64 n_edges
    cdef i64* production_starts  # cuts `by_production`
    cdef i32* by_production  # its own subtrees, with each production's anchors first
    cdef unsigned char* is_anchor  # for each of its own subtrees


cdef inline const Node* node_of(Subtrees subtrees, i32 number) noexcept nogil:
    if number < subtrees.first:
        return subtrees.base.nodes + number
    return subtrees.nodes + (number - subtrees.first)


cdef inline const Edge* edges_of(Subtrees subtrees, i32 number) noexcept nogil:
    if number < subtrees.first:
        return subtrees.base.edges + subtrees.base.nodes[number].first_edge
    return subtrees.edges + subtrees.nodes[number - subtrees.first].first_edge
