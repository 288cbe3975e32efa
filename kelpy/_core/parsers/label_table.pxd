from cpython.object cimport PyObject
from libc.stdint cimport uint32_t
from libc.string cimport memcmp, memcpy

from kelpy._core.parsers.eight_bytes cimport COUNTS_BYTES
from kelpy._core.parsers.scanning cimport Cursor
from kelpy._core.support.runtime cimport i64, u64


cdef struct Slot:
    u64 head  # which, with the length, tells apart the keys of up to a word
    i64 length
    i64 offset  # in `keys`
    PyObject* label  # NULL where the slot is empty


cdef class LabelTable:
    cdef object spell
    cdef list labels  # owns what the slots point to
    cdef Slot* slots
    cdef int bits  # there are 2**bits slots
    cdef u64 seed
    cdef unsigned char* keys  # end to end
    cdef i64 keys_used
    cdef i64 keys_room

    cdef PyObject* add(self, Cursor key, i64 length) except NULL
    cdef int grow(self) except -1


cdef inline u64 head_of(Cursor key, i64 length) noexcept:
    """The first word of a key, or all the bytes of a shorter one. It reads nothing past the end.

    With COUNTS_BYTES, this is the key padded with zeros, as `first_bytes` gives it.
    """
    cdef u64 word
    cdef uint32_t first, last
    if length >= 8:
        memcpy(&word, key, 8)
        return word
    if length >= 4:
        memcpy(&first, key, 4)
        memcpy(&last, key + length - 4, 4)
        return <u64>last << (8 * (length - 4) if COUNTS_BYTES else 32) | first
    if length == 0:
        return 0
    cdef i64 middle = length >> 1
    return key[0] | key[middle] << 8 * middle | key[length - 1] << 8 * (length - 1)


cdef inline u64 stirred(u64 word) noexcept:
    word *= 0x9E3779B97F4A7C15ULL  # Fibonacci hashing, whose high bits are the best
    return word ^ word >> 32


cdef inline Slot* slot_of(LabelTable table, Cursor key, i64 length) noexcept:
    """The key's slot, or the empty one where it belongs."""
    return slot_with_head(table, key, length, head_of(key, length))


cdef inline Slot* slot_with_head(LabelTable table, Cursor key, i64 length, u64 head) noexcept:
    cdef u64 mixed = stirred(head ^ table.seed) + length
    cdef i64 done = 8
    while done < length:
        mixed = stirred(mixed ^ head_of(key + min(done, length - 8), 8))
        done += 8
    cdef u64 at = stirred(mixed) >> (64 - table.bits)
    cdef Slot* slot
    while True:
        slot = table.slots + at
        if slot.label == NULL:
            return slot
        if slot.head == head and slot.length == length:
            if length <= 8 or memcmp(table.keys + slot.offset, key, length) == 0:
                return slot
        at = (at + 1) & ((<u64>1 << table.bits) - 1)


cdef inline PyObject* borrow_label(LabelTable table, Cursor start, Cursor end) except NULL:
    """The label of these bytes, which lives as long as the table."""
    cdef PyObject* label = slot_of(table, start, end - start).label
    return label if label != NULL else table.add(start, end - start)


cdef inline object label_of(LabelTable table, Cursor start, Cursor end):
    return <object>borrow_label(table, start, end)
