"""Numbers tuples of integers exactly: equal tuples, and only those, get equal numbers.

Productions, subtrees, neighbourhoods and path types all become numbers this way.
"""

cimport cython
from libc.string cimport memcpy, memset

from kelpy._core.support.runtime cimport check_starts, reserve, spend

import numpy as np


@cython.final
cdef class Interner:
    """With a `base`, it keeps the base's numbers and continues after them. The base is only read."""

    def __cinit__(self, Interner base=None):
        if base is not None and base.base is not None:
            raise ValueError("a base cannot have a base of its own")
        self.arena, self.base = Arena(), base
        self.first = 0 if base is None else base.count
        self.words = <i32*>self.arena.take(256, sizeof(i32))
        self.starts = <i64*>self.arena.zeros(64, sizeof(i64))
        rehash(self, 7)

    def __len__(self):
        return self.first + self.count

    def __reduce__(self):
        return Interner, (self.base,), self.tuples()

    def __setstate__(self, tuples):
        self.add_all(*tuples)

    cdef i32 add(self, const i32* words, i64 length) except -1 nogil:
        return add_hashed(self, words, length, tag_of(words, length))

    def add_all(self, const i32[::1] words not None, const i64[::1] starts not None):
        """Return the number of each tuple words[starts[k]:starts[k + 1]]."""
        check_starts(starts, words.shape[0])
        cdef i64 k, done = 0, batch, n = starts.shape[0] - 1
        cdef unsigned int tags[32]
        result = np.empty(n, np.int32)
        cdef i32[::1] numbers = result
        with nogil:
            while done < n:
                # Hashing a batch first lets its cache misses overlap.
                batch = min(32, n - done)
                for k in range(done, done + batch):
                    tags[k - done] = tag_of(&words[starts[k]], starts[k + 1] - starts[k])
                    prefetch(self.entries + (tags[k - done] >> (32 - self.bits)))
                for k in range(done, done + batch):
                    numbers[k] = add_hashed(
                        self, &words[starts[k]], starts[k + 1] - starts[k], tags[k - done]
                    )
                done += batch
                spend(self.arena, 1000)
        return result

    def tuples(self):
        """Return its own tuples in order, as the words and starts that `add_all` takes."""
        words, starts = np.empty(self.starts[self.count], np.int32), np.empty(self.count + 1, np.int64)
        cdef i32[::1] word_view = words
        cdef i64[::1] start_view = starts
        memcpy(&word_view[0], self.words, word_view.shape[0] * sizeof(i32))
        memcpy(&start_view[0], self.starts, start_view.shape[0] * sizeof(i64))
        return words, starts

    def lookup(self, i64 number):
        """Return the tuple that has this number."""
        if not 0 <= number < len(self):
            raise IndexError(f"no tuple has the number {number}")
        if number < self.first:
            return self.base.lookup(number)
        cdef i64 k, own = number - self.first
        return tuple([self.words[k] for k in range(self.starts[own], self.starts[own + 1])])


cdef extern from *:
    """
    #ifdef __GNUC__
    #define kelpy_prefetch(address) __builtin_prefetch(address)
    #else
    #define kelpy_prefetch(address) ((void)0)
    #endif
    """
    void prefetch "kelpy_prefetch"(const void* address) noexcept nogil


cdef inline unsigned int tag_of(const i32* words, i64 length) noexcept nogil:
    cdef u64 mixed = length
    cdef i64 k
    for k in range(length):
        mixed = ((mixed << 23 | mixed >> 41) + <unsigned int>words[k]) * 0x9E3779B97F4A7C15ULL
    return ((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL) >> 32


cdef inline Entry* find(Interner table, const i32* words, i64 length, unsigned int tag) noexcept nogil:
    """The tuple's entry, or the empty one where it belongs."""
    cdef i64 k, at = tag >> (32 - table.bits)
    cdef Entry* entry
    cdef const i32* stored
    while True:
        entry = table.entries + at
        if entry.number < 0:
            return entry
        if entry.tag == tag and table.starts[entry.number + 1] - table.starts[entry.number] == length:
            stored = table.words + table.starts[entry.number]
            for k in range(length):
                if stored[k] != words[k]:
                    break
            else:
                return entry
        at = (at + 1) & ((<i64>1 << table.bits) - 1)


cdef inline i32 add_hashed(Interner table, const i32* words, i64 length, unsigned int tag) except -1 nogil:
    cdef Entry* entry
    if table.first:
        entry = find(table.base, words, length, tag)
        if entry.number >= 0:
            return entry.number
    entry = find(table, words, length, tag)
    if entry.number >= 0:
        return table.first + entry.number
    if table.first + table.count >= 2147483646:
        too_many()
    cdef i64 k, end = table.starts[table.count]
    table.words = <i32*>reserve(table.arena, table.words, end + length, sizeof(i32))
    table.starts = <i64*>reserve(table.arena, table.starts, table.count + 2, sizeof(i64))
    for k in range(length):
        table.words[end + k] = words[k]
    entry.number, entry.tag = table.count, tag
    table.count += 1
    table.starts[table.count] = end + length
    if 2 * <i64>table.count > <i64>1 << table.bits:
        rehash(table, min(32, table.bits + (2 if table.bits < 20 else 1)))
    return table.first + table.count - 1


cdef int too_many() except -1 with gil:
    raise MemoryError("the samples have over 2**31 distinct parts: pass fewer at a time")


cdef int rehash(Interner table, i32 bits) except -1 nogil:
    cdef i64 old, at, size = <i64>1 << bits
    cdef Entry* entries = <Entry*>table.arena.take(size, sizeof(Entry))
    memset(entries, 0xFF, size * sizeof(Entry))
    if table.entries != NULL:
        for old in range(<i64>1 << table.bits):
            if table.entries[old].number >= 0:
                at = table.entries[old].tag >> (32 - bits)
                while entries[at].number >= 0:
                    at = (at + 1) & (size - 1)
                entries[at] = table.entries[old]
        table.arena.release(table.entries)
    table.entries, table.bits = entries, bits
    return 0
