from kelpy._core.support.runtime cimport Arena, i32, i64, u64


cdef struct Entry:
    i32 number  # -1 where the entry is empty
    unsigned int tag  # the top half of the hash


cdef class Interner:
    cdef Arena arena
    cdef Interner base
    cdef i32 first  # the first number that is not the base's
    cdef i32 count  # of its own tuples
    cdef i32* words  # those tuples, end to end
    cdef i64* starts
    cdef Entry* entries
    cdef i32 bits  # there are 2**bits entries

    cdef i32 add(self, const i32* words, i64 length) except -1 nogil
    cdef int add_many(self, const i32* words, const i64* starts, i64 n, i32* numbers) except -1 nogil
