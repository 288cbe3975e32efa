from libc.stdint cimport int32_t, int64_t, uint64_t

ctypedef int32_t i32
ctypedef int64_t i64
ctypedef uint64_t u64

cdef enum:
    # A block holds fewer items than this, so that its counts, and sums of two of them, fit 32 bits.
    BLOCK_LIMIT = 1 << 30

    # `spend` counts steps of about a nanosecond. Costs are rough: they only pace the looks for Ctrl-C.
    LOOKUP_STEPS = 10  # a key in a hash table, or an item's bookkeeping
    INTERN_STEPS = 30  # a short tuple in an Interner
    STEPS_BETWEEN_CHECKPOINTS = 30_000_000  # tens of milliseconds, since a checkpoint takes the GIL


cdef struct Allocation:
    Allocation* previous
    Allocation* next
    i64 n_bytes  # of the array that follows this header
    i64 shift  # of this header from what malloc gave, which puts the array on a cache line


cdef class Arena:
    cdef Allocation* newest
    cdef i64 work  # steps since the last checkpoint

    cdef void* take(self, i64 count, i64 size) except NULL nogil
    cdef void* zeros(self, i64 count, i64 size) except NULL nogil
    cdef void* grow(self, void* array, i64 count, i64 size) except NULL nogil
    cdef void release(self, void* array) noexcept nogil


cdef int check_interrupt() except -1 nogil
cdef int check_indices(const i64[::1] indices, i64 limit) except -1
cdef int check_pairs(const i64[::1] rows, i64 n_rows, const i64[::1] columns, i64 n_columns) except -1
cdef int check_starts(const i64[::1] starts, i64 total) except -1
cdef int check_tile(double[:, ::1] tile, i64 n_rows, i64 n_columns) except -1


cdef inline void* reserve(Arena arena, void* array, i64 count, i64 size) except NULL nogil:
    """Return `array` (or a new one, for NULL) with room for `count` items and its contents kept."""
    if array != NULL and count * size <= (<Allocation*>array - 1).n_bytes:
        return array
    return arena.grow(array, count, size)


cdef inline int spend(Arena arena, i64 steps) except -1 nogil:
    """Count work, and look for Ctrl-C after some tens of milliseconds of it."""
    arena.work += steps
    if arena.work > STEPS_BETWEEN_CHECKPOINTS:
        arena.work = 0
        check_interrupt()
    return 0


cdef extern from *:
    """
    #ifdef __GNUC__
    #define kelpy_prefetch(address) __builtin_prefetch(address)
    #else
    #define kelpy_prefetch(address) ((void)0)
    #endif
    """
    void prefetch "kelpy_prefetch"(const void* address) noexcept nogil
