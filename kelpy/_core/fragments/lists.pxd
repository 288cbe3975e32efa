# Lists of integers, end to end, which grow at their end.

from libc.string cimport memcpy

from kelpy._core.support.runtime cimport Arena, i32, i64, reserve


cdef struct Lists:  # it starts as zeros
    i32* items
    i64* ends  # of each list
    i64 count
    i64 n_items


cdef inline i32* lists_add(Lists* lists, Arena arena, i64 size) except NULL nogil:
    """Add a list, and return the room for its items."""
    lists.items = <i32*>reserve(arena, lists.items, lists.n_items + size, sizeof(i32))
    lists.ends = <i64*>reserve(arena, lists.ends, lists.count + 1, sizeof(i64))
    lists.n_items += size
    lists.ends[lists.count] = lists.n_items
    lists.count += 1
    return lists.items + lists.n_items - size


cdef inline void lists_cut(Lists* lists, i64 n_kept) noexcept nogil:
    lists.count = n_kept
    lists.n_items = lists.ends[n_kept - 1] if n_kept else 0


cdef inline tuple lists_arrays(const Lists* lists):
    """The items and the starts, as NumPy's."""
    import numpy as np

    items = np.empty(lists.n_items, np.int32)
    starts = np.zeros(lists.count + 1, np.int64)
    cdef i32[::1] item_view = items
    cdef i64[::1] start_view = starts
    if lists.count:
        memcpy(&item_view[0], lists.items, lists.n_items * sizeof(i32))
        memcpy(&start_view[1], lists.ends, lists.count * sizeof(i64))
    return items, starts
