from kelpy._core.trees.forest cimport Child, Forest
from kelpy._core.support.int_map cimport IntMap
from kelpy._core.support.lanes cimport LANES
from kelpy._core.support.runtime cimport Arena, i32, i64

cdef enum:
    # Without `positional`, wider nodes stay out of the edge lists, so that a set of positions fits a word.
    NARROW = 32


cdef struct Quad:
    i32 parent  # the rank of the first of four nodes in their group, a multiple of LANES
    i32 children[LANES]  # the rank of each one's child, or -1 where it has none in this list


cdef struct Run:
    i32 position  # of the child, in all these quads
    i32 start  # the quads end where the next run's start


cdef struct EdgeList:
    i32 first_run  # by descending position; the runs end where the next list's start
    i32 n_edges
    i64 n_occurrences  # of the edges' parents
    i64 n_earlier  # the sum of its quads' positions, so the most planes that they read


cdef struct Group:
    i32 first  # its nodes are first .. first + size: the widest first, and the leaves last
    i32 size
    i32 n_wide  # nodes wider than NARROW
    i32 n_leaves
    i32 first_frequent  # in `frequent`, up to the next group's
    i32 first_position  # numbers (group, position) pairs, with a spare one that ends the last plane
    i32 counts  # the row of `counts` that has its nodes in each tree, or -1
    i64 sums  # where its part starts, in a vector over all the groups in whole lanes


cdef struct Occurrence:
    i32 rank
    i32 tree


cdef struct Frequent:
    i32 rank
    i32 counts  # the row of `counts` that has its occurrences in each tree


cdef class TreeBlock:
    cdef Arena arena
    cdef bint positional
    cdef i32 n_trees
    cdef i32 n_nodes  # distinct ones, group by group
    cdef i32 n_places  # the trees' nodes, end to end
    cdef i32* node_at  # the distinct node at each of those
    cdef i32 n_groups
    cdef i32 largest_group
    cdef IntMap group_of_key
    cdef Group* groups
    cdef i32* kinds
    cdef i32* child_starts
    cdef Child* children
    cdef i64* planes  # for each (group, position): the nodes with a child at earlier ones, in whole lanes
    cdef i64 most_planes  # that number over all its positions, for the group where it is largest
    cdef IntMap list_of_groups  # by pair_key(parent's group or position, child's group)
    cdef EdgeList* lists
    cdef Run* runs
    cdef Quad* quads
    cdef i32* occurrence_starts  # for each node; a frequent one has none
    cdef Occurrence* occurrences
    cdef Frequent* frequent  # nodes that occur so often that they have a row of `counts`
    cdef double* counts  # rows of padded(n_trees)


cdef inline i32 arity_of(TreeBlock block, i32 node) noexcept nogil:
    return block.child_starts[node + 1] - block.child_starts[node]


cdef inline i32 n_positions(const Group* group) noexcept nogil:
    """The largest arity among the group's nodes that are in the edge lists."""
    return max(0, group[1].first_position - group.first_position - 1)
