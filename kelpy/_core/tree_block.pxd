from kelpy._core.forest cimport Child, Forest
from kelpy._core.int_map cimport IntMap
from kelpy._core.runtime cimport Arena, i32, i64

cdef enum:
    NARROW = 32  # without `positional`, wider nodes stay out of the edge lists


cdef struct Edge:
    i32 parent  # its rank in its group
    i32 child  # likewise
    i32 slot  # the child's place among all the children of the parent's group


cdef struct Run:
    i32 position  # of the child, in all these edges
    i32 start  # the edges end where the next run's start


cdef struct EdgeList:
    i32 first_run  # by descending position; the runs end where the next list's start
    i32 n_edges
    i64 n_occurrences  # of the edges' parents


cdef struct Group:
    i32 first  # its nodes are first .. first + size
    i32 size
    i32 n_leaves
    i32 n_slots  # children of its narrow nodes
    i32 first_wide  # in `wide`, up to the next group's
    i32 first_frequent  # in `frequent`, up to the next group's
    i32 first_position  # numbers (group, position) pairs, in a positional block
    i32 counts  # the row of `counts` that has its nodes in each tree, or -1


cdef struct Occurrence:
    i32 rank
    i32 tree


cdef class TreeBlock:
    cdef Arena arena
    cdef bint positional
    cdef i32 n_trees
    cdef i32 n_nodes  # distinct ones, group by group
    cdef i32 n_groups
    cdef i32 largest_group
    cdef i32 most_slots
    cdef IntMap group_of_key
    cdef Group* groups
    cdef i32* kinds
    cdef i32* child_starts
    cdef Child* children
    cdef i32* wide  # ranks of the nodes wider than NARROW
    cdef IntMap list_of_groups  # by pair_key(parent's group or position, child's group)
    cdef EdgeList* lists
    cdef Run* runs
    cdef Edge* edges
    cdef i32* occurrence_starts  # for each node; a frequent one has none
    cdef Occurrence* occurrences
    cdef Occurrence* frequent  # nodes in so many trees that they have a row of `counts`, named by .tree
    cdef double* counts  # rows of n_trees
