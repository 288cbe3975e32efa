# Two 32-bit numbers in one 64-bit key, which sorts by the high one and then by the low one.

from libc.stdint cimport INT64_MAX

from kelpy._core.support.runtime cimport i32, i64, u64

cdef enum:
    RUN = 8  # keys that one sorting network takes


cdef inline i64 pack(i32 high, i32 low) noexcept nogil:
    return <i64>(<u64>high << 32 | <unsigned int>low)


cdef inline i32 high_of(i64 key) noexcept nogil:
    return <i32>(key >> 32)


cdef inline i32 low_of(i64 key) noexcept nogil:
    return <i32>key


cdef inline i64 room_to_sort(i64 n) noexcept nogil:
    return 2 * (n + RUN)


cdef inline const i64* sorted_keys(i64* keys, i64 n) noexcept nogil:
    """Return the first n keys in order, somewhere among the `room_to_sort(n)` items of `keys`.

    No branch depends on a key, since it would mispredict half the time.
    """
    cdef i64 k
    if n <= 1:
        return keys
    for k in range(RUN):
        keys[n + k] = INT64_MAX
    if n <= 4:
        sort_four(keys)
        return keys
    k = 0
    while k < n:
        sort_eight(keys + k)
        k += RUN
    return merge_runs(keys, keys + n + RUN, n)


cdef inline void order(i64* keys, int first, int second) noexcept nogil:
    cdef i64 a = keys[first], b = keys[second]
    keys[first] = min(a, b)
    keys[second] = max(a, b)


cdef inline void sort_four(i64* keys) noexcept nogil:
    order(keys, 0, 1)
    order(keys, 2, 3)
    order(keys, 0, 2)
    order(keys, 1, 3)
    order(keys, 1, 2)


cdef inline void sort_eight(i64* keys) noexcept nogil:
    """Batcher's odd-even merge of two sorted fours."""
    sort_four(keys)
    sort_four(keys + 4)
    order(keys, 0, 4)
    order(keys, 1, 5)
    order(keys, 2, 6)
    order(keys, 3, 7)
    order(keys, 2, 4)
    order(keys, 3, 5)
    order(keys, 1, 2)
    order(keys, 3, 4)
    order(keys, 5, 6)


cdef inline const i64* merge_runs(i64* keys, i64* spare, i64 n) noexcept nogil:
    """Merge sorted runs two by two, back and forth between the arrays. Return the one that has the result."""
    cdef i64 start, width = RUN
    while width < n:
        start = 0
        while start < n:
            merge_two(keys, spare, start, min(n, start + width), min(n, start + 2 * width))
            start += 2 * width
        keys, spare = spare, keys
        width *= 2
    return keys


cdef inline void merge_two(const i64* keys, i64* merged, i64 start, i64 middle, i64 stop) noexcept nogil:
    cdef i64 k, takes_right, left = start, right = middle, at = start
    while left < middle and right < stop:
        takes_right = keys[right] < keys[left]
        merged[at] = min(keys[left], keys[right])
        right += takes_right
        left += 1 - takes_right
        at += 1
    for k in range(left, middle):
        merged[at + k - left] = keys[k]
    for k in range(right, stop):
        merged[k] = keys[k]
