from kelpy._core.support.budget cimport Meter
from kelpy._core.subsequences.label_groups cimport Groups
from kelpy._core.support.int_map cimport IntMap
from kelpy._core.support.runtime cimport i32, i64
from kelpy._core.trees.forest cimport Child
from kelpy._core.trees.partial_delta cimport Rule


cdef class Subtrees:
    cdef tuple arrays  # owns what the pointers see
    cdef Rule rule
    cdef double terminal_factor  # τ
    cdef i32 count
    cdef i32 n_training  # the first ones
    cdef const i32* words  # subtree x is the tuple (children..., label) at starts[x] .. starts[x + 1]
    cdef const i64* starts
    cdef double* own_deltas  # Δ(x, x), for the first n_known
    cdef i32 n_known


cdef struct Task:
    i32 x
    i32 y


cdef class Deltas:
    cdef Subtrees subtrees
    cdef Meter meter
    cdef Rule rule  # with scratch space of its own
    cdef IntMap pairs  # numbers those that are known
    cdef double* values
    cdef Task* tasks
    cdef i64 n_tasks

    # For the task at hand.
    cdef Groups columns  # y's children
    cdef IntMap rows  # numbers x's children
    cdef i64* row_starts
    cdef Child* children  # x's, then y's
    cdef double* table

    cdef double between(self, i32 x, i32 y) except? -1 nogil


cdef inline i32 arity_of(Subtrees subtrees, i32 x) noexcept nogil:
    return subtrees.starts[x + 1] - subtrees.starts[x] - 1


cdef inline const i32* children_of(Subtrees subtrees, i32 x) noexcept nogil:
    return subtrees.words + subtrees.starts[x]


cdef inline i32 label_of(Subtrees subtrees, i32 x) noexcept nogil:
    return subtrees.words[subtrees.starts[x + 1] - 1]
