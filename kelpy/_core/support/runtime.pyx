"""What every compiled module shares: memory that frees itself, interruption, and boundary checks."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport INT32_MAX, SIZE_MAX
from libc.stdlib cimport free, realloc
from libc.string cimport memmove, memset

import threading

from kelpy._memory import WORTH_CHECKING, require_memory

cdef extern from *:
    """
    #if defined(__SANITIZE_ADDRESS__)
      #include <sanitizer/asan_interface.h>
      #define kelpy_forbid(start, size) __asan_poison_memory_region(start, size)
    #else
      #define kelpy_forbid(start, size) ((void)0)
    #endif
    """
    # Without it, the room that aligning leaves would hide a small overrun from AddressSanitizer.
    void forbid "kelpy_forbid"(void* start, size_t size) noexcept nogil

cdef extern from *:
    """
    #ifdef __linux__
      #include <sys/mman.h>
      #include <unistd.h>
    #endif
    static void kelpy_ask_for_huge_pages(char* start, size_t size) {
    #ifdef MADV_HUGEPAGE
        size_t before = (size_t)start % (size_t)sysconf(_SC_PAGESIZE);
        madvise(start - before, size + before, MADV_HUGEPAGE);
    #endif
    }
    """
    # As NumPy does for its large arrays: it saves page faults, and misses in the table of pages.
    void ask_for_huge_pages "kelpy_ask_for_huge_pages"(char* start, size_t size) noexcept nogil

cdef enum:
    HUGE_ARRAY = 1 << 22  # bytes
    CACHE_LINE = 64  # bytes
    SPARE_ITEMS = 16  # so that a small array does not grow at every item

cdef i64 LARGE = WORTH_CHECKING
cdef double MOST_BYTES = SIZE_MAX // 4  # leaves room to add a header without overflow
cdef object this_thread = threading.local()


class Cancelled(BaseException):
    """Unwinds a worker thread whose call was interrupted, or failed on another thread."""


def stop_when(event):
    """Make this thread's checkpoints raise Cancelled once `event` is set."""
    this_thread.stop = event


def checkpoint():
    """Raise if the work should stop: Ctrl-C on the main thread, or the `stop_when` event on a worker."""
    PyErr_CheckSignals()
    stop = getattr(this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise Cancelled


cdef int check_interrupt() except -1 nogil:
    with gil:
        checkpoint()
    return 0


cdef int check_room(double n_bytes) except -1 with gil:
    require_memory(n_bytes, "this step", "pass smaller samples, or fewer")
    return 0


cdef int out_of_memory() except -1 with gil:
    raise MemoryError("this step ran out of memory: pass smaller samples, or fewer")


@cython.final
cdef class Arena:
    """Owns C arrays, each on a cache line, and frees them when it dies, so no error path can leak."""

    def __dealloc__(self):
        while self.newest != NULL:
            self.release(self.newest + 1)

    cdef void* take(self, i64 count, i64 size) except NULL nogil:
        return resize(self, NULL, count, size)

    cdef void* zeros(self, i64 count, i64 size) except NULL nogil:
        return memset(resize(self, NULL, count, size), 0, count * size)

    cdef void* grow(self, void* array, i64 count, i64 size) except NULL nogil:
        return resize(self, array, count + count // 2 + SPARE_ITEMS, size)

    cdef void release(self, void* array) noexcept nogil:
        cdef Allocation* header = <Allocation*>array - 1
        if header.previous != NULL:
            header.previous.next = header.next
        if header.next != NULL:
            header.next.previous = header.previous
        else:
            self.newest = header.previous
        free(<char*>header - header.shift)


cdef void* resize(Arena arena, void* array, i64 count, i64 size) except NULL nogil:
    """Return `array` (or a new one, for NULL) with exactly `count` items, and its contents kept."""
    cdef double n_bytes = <double>count * size
    if n_bytes >= LARGE:
        check_room(n_bytes)
    if not 0 <= n_bytes < MOST_BYTES:
        out_of_memory()

    cdef Allocation* header
    cdef char* start = NULL
    cdef i64 old_shift = 0, old_bytes = 0
    if array != NULL:
        header = <Allocation*>array - 1
        old_shift = header.shift
        old_bytes = header.n_bytes
        start = <char*>header - old_shift
    start = <char*>realloc(start, CACHE_LINE + sizeof(Allocation) + count * size)
    if start == NULL:
        out_of_memory()
    if n_bytes >= HUGE_ARRAY:
        ask_for_huge_pages(start, CACHE_LINE + sizeof(Allocation) + count * size)

    cdef i64 shift = (CACHE_LINE - (<size_t>start + sizeof(Allocation)) % CACHE_LINE) % CACHE_LINE
    header = <Allocation*>(start + shift)
    if array == NULL:
        header.previous = arena.newest
        header.next = NULL
    elif shift != old_shift:
        memmove(header, start + old_shift, sizeof(Allocation) + old_bytes)
    header.n_bytes = count * size
    header.shift = shift
    forbid(<char*>(header + 1) + header.n_bytes, CACHE_LINE - shift)
    link(arena, header)
    return header + 1


cdef inline void link(Arena arena, Allocation* header) noexcept nogil:
    """Point the neighbours of a new or moved header at it."""
    if header.previous != NULL:
        header.previous.next = header
    if header.next != NULL:
        header.next.previous = header
    else:
        arena.newest = header


cdef int check_indices(const i64[::1] indices, i64 limit) except -1:
    cdef i64 k
    for k in range(indices.shape[0]):
        if not 0 <= indices[k] < limit:
            raise IndexError(f"index {indices[k]} is outside 0..{limit - 1}")
    return 0


cdef int check_pairs(const i64[::1] rows, i64 n_rows, const i64[::1] columns, i64 n_columns) except -1:
    """Each (rows[k], columns[k]) must name one of `n_rows` samples and one of `n_columns`."""
    check_indices(rows, n_rows)
    check_indices(columns, n_columns)
    if rows.shape[0] != columns.shape[0]:
        raise ValueError("each row needs one column")
    return 0


cdef int check_starts(const i64[::1] starts, i64 total) except -1:
    """`starts` must cut `total` items into consecutive ranges, each of a length that fits 32 bits."""
    cdef i64 k, n = starts.shape[0] - 1
    if n < 0 or starts[0] != 0 or starts[n] != total:
        raise ValueError(f"the starts must run from 0 to {total}")
    for k in range(n):
        if not starts[k] <= starts[k + 1] < starts[k] + INT32_MAX:
            raise ValueError("the starts must not decrease, or leave 2**31 items to one sample")
    return 0


cdef int check_tile(double[:, ::1] tile, i64 n_rows, i64 n_columns) except -1:
    if tile.shape[0] != n_rows or tile.shape[1] != n_columns:
        raise ValueError(f"the tile must have the shape ({n_rows}, {n_columns})")
    return 0
