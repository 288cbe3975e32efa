from kelpy._core.support.budget cimport Meter
from kelpy._core.subsequences.proportional cimport Classes, Entry, Vector
from kelpy._core.subsequences.row_stack cimport RowStack
from kelpy._core.support.int_map cimport IntMap
from kelpy._core.support.runtime cimport i32, i64


cdef struct Owner:
    i32 sample  # the caller's number for it
    bint has_rest  # its shared features fall short of its value with itself
    double empty  # its feature for the empty subsequence
    i64 n_shared  # entries in its row, for shared features
    i64 n_private  # and for private ones, after those
    i32 rest_column  # of its private feature, or -1
    double rest  # that feature's value


cdef struct Item:
    const Entry* symbols
    i32 n_symbols
    i32 owner


cdef struct Bucket:
    # The entries of one state's extension by one symbol.
    i64 end
    i32 size
    i32 owner  # the only training owner among them, or SEVERAL


cdef struct Pair:
    i32 owner
    i32 training_owner
    double value  # Δ of the two


cdef class Step:
    cdef Meter meter
    cdef RowStack rows
    cdef double decay
    cdef double factor
    cdef i64 min_length
    cdef i64 max_length

    cdef Owner* owners
    cdef i32 n_owners
    cdef i32 n_training
    cdef Item* items
    cdef i32 n_items
    cdef i32 first_symbol
    cdef i64 first_row

    cdef Classes states  # of the length being extended
    cdef Classes longer  # of the next length
    cdef Classes features
    cdef Pair* pairs
    cdef i32 n_pairs
    cdef IntMap noted  # the pairs with a passenger

    # Scratch space.
    cdef Bucket* buckets
    cdef i32* touched
    cdef Entry* reach
    cdef Entry* extended
    cdef Entry* totals
    cdef double* dense

    cdef void begin(self, i64 first_row, i32 first_symbol) noexcept nogil
    cdef int add_owner(self, i32 sample, double empty, bint has_rest) except -1 nogil
    cdef int add_item(self, i64 row) except -1 nogil
    cdef int find(self, i32 n_training, i32 label) except -1 nogil
    cdef int finish(self) except -1 nogil
