"""Numbers tuples of integers exactly: equal tuples, and only those, get equal numbers.

Productions, subtrees, neighbourhoods and path types all become numbers this way.
"""

cimport cython
from libc.stdint cimport INT32_MAX
from libc.string cimport memcpy, memset

from kelpy._core.support.int_map cimport EMPTY_BYTE, spread
from kelpy._core.support.runtime cimport INTERN_STEPS, check_starts, prefetch, reserve, spend

import numpy as np

cdef enum:
    TAG_BITS = 32
    BATCH = 32  # tuples that are hashed before any is looked up, so that their cache misses overlap

    # A new Interner has room for a sentence or so, in a table that is half full.
    FIRST_WORDS = 256
    FIRST_TUPLES = 64
    FIRST_BITS = 7
    LARGE_BITS = 20  # a smaller table grows fourfold, to save rehashing; a larger one twofold, to save memory


@cython.final
cdef class Interner:
    """With a `base`, it keeps the base's numbers and continues after them. The base is only read."""

    def __cinit__(self, Interner base=None):
        if base is not None and base.base is not None:
            raise ValueError("a base cannot have a base of its own")
        self.arena = Arena()
        self.base = base
        self.first = 0 if base is None else base.count
        self.words = <i32*>self.arena.take(FIRST_WORDS, sizeof(i32))
        self.starts = <i64*>self.arena.zeros(FIRST_TUPLES, sizeof(i64))
        rehash(self, FIRST_BITS)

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
        cdef i64 n = starts.shape[0] - 1
        result = np.empty(n, np.int32)
        cdef i32[::1] numbers = result
        with nogil:
            self.add_many(&words[0], &starts[0], n, &numbers[0])
        return result

    cdef int add_many(self, const i32* words, const i64* starts, i64 n, i32* numbers) except -1 nogil:
        cdef i64 k, done = 0, batch
        cdef unsigned int tags[BATCH]
        while done < n:
            batch = min(BATCH, n - done)
            for k in range(done, done + batch):
                tags[k - done] = tag_of(words + starts[k], starts[k + 1] - starts[k])
                prefetch(self.entries + home(tags[k - done], self.bits))
            for k in range(done, done + batch):
                numbers[k] = add_hashed(self, words + starts[k], starts[k + 1] - starts[k], tags[k - done])
            done += batch
            spend(self.arena, INTERN_STEPS * batch)
        return 0

    def tuples(self):
        """Return its own tuples in order, as the words and starts that `add_all` takes."""
        words = np.empty(self.starts[self.count], np.int32)
        starts = np.empty(self.count + 1, np.int64)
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


cdef inline unsigned int tag_of(const i32* words, i64 length) noexcept nogil:
    cdef u64 finisher = 0xD6E8FEB86659FD93ULL  # odd, with its bits well mixed
    cdef int turn = 23  # brings the best mixed bits, the top ones, down to the next word
    cdef u64 mixed = length
    cdef i64 k
    for k in range(length):
        mixed = spread((mixed << turn | mixed >> (64 - turn)) + <unsigned int>words[k])
    return ((mixed ^ mixed >> TAG_BITS) * finisher) >> TAG_BITS


cdef inline i64 home(unsigned int tag, i32 bits) noexcept nogil:
    """Where the search for a tag starts, among 2**bits entries."""
    return tag >> (TAG_BITS - bits)


cdef inline Entry* find(Interner table, const i32* words, i64 length, unsigned int tag) noexcept nogil:
    """The tuple's entry, or the empty one where it belongs."""
    cdef i64 k, at = home(tag, table.bits)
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
    if table.first + table.count >= INT32_MAX - 1:
        too_many()
    cdef i64 k, end = table.starts[table.count]
    table.words = <i32*>reserve(table.arena, table.words, end + length, sizeof(i32))
    table.starts = <i64*>reserve(table.arena, table.starts, table.count + 2, sizeof(i64))
    for k in range(length):
        table.words[end + k] = words[k]
    entry.number = table.count
    entry.tag = tag
    table.count += 1
    table.starts[table.count] = end + length
    if 2 * <i64>table.count > <i64>1 << table.bits:
        rehash(table, min(TAG_BITS, table.bits + (2 if table.bits < LARGE_BITS else 1)))
    return table.first + table.count - 1


cdef int too_many() except -1 with gil:
    raise MemoryError("the samples have over 2**31 distinct parts: pass fewer at a time")


cdef int rehash(Interner table, i32 bits) except -1 nogil:
    cdef i64 old, at, size = <i64>1 << bits
    cdef Entry* entries = <Entry*>table.arena.take(size, sizeof(Entry))
    memset(entries, EMPTY_BYTE, size * sizeof(Entry))
    if table.entries != NULL:
        for old in range(<i64>1 << table.bits):
            if table.entries[old].number >= 0:
                at = home(table.entries[old].tag, bits)
                while entries[at].number >= 0:
                    at = (at + 1) & (size - 1)
                entries[at] = table.entries[old]
        table.arena.release(table.entries)
    table.entries = entries
    table.bits = bits
    return 0
