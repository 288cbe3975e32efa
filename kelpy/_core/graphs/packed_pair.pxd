# Two 32-bit numbers in one 64-bit key, which sorts by the high one and then by the low one.

from libc.stdlib cimport qsort

from kelpy._core.support.runtime cimport i32, i64, u64


cdef inline i64 pack(i32 high, i32 low) noexcept nogil:
    return <i64>(<u64>high << 32 | <unsigned int>low)


cdef inline i32 high_of(i64 key) noexcept nogil:
    return <i32>(key >> 32)


cdef inline i32 low_of(i64 key) noexcept nogil:
    return <i32>key


cdef inline void sort_keys(i64* keys, i64 n) noexcept nogil:
    qsort(keys, n, sizeof(i64), compare_keys)


cdef inline int compare_keys(const void* a, const void* b) noexcept nogil:
    cdef i64 first = (<const i64*>a)[0], second = (<const i64*>b)[0]
    return (first > second) - (first < second)  # -1, 0 or 1, without a branch that would mispredict
