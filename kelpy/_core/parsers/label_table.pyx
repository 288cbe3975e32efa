"""Turns a file's bytes into labels, each distinct one only once. Equal labels then share their memory."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc

from kelpy._core.parsers.scanning cimport decoded

cdef enum:
    FIRST_BITS = 6  # room for a sentence or so

# It differs in each process, so that no file can be made to collide.
cdef u64 SEED = <i64>hash("a seed")


@cython.final
@cython.no_gc_clear
cdef class LabelTable:
    """A label is the decoded text, or else what `spell` makes of that. Threads may share a table."""

    def __cinit__(self, spell=None):
        self.spell = spell
        self.labels = []
        self.seed = SEED
        self.bits = FIRST_BITS
        self.slots = empty_slots(FIRST_BITS)

    def __dealloc__(self):
        PyMem_Free(self.slots)
        PyMem_Free(self.keys)

    def __contains__(self, str text not None):
        cdef bytes key = text.encode("utf-8", "surrogatepass")
        return slot_of(self, key, len(key)).label != NULL

    cdef PyObject* add(self, Cursor key, i64 length) except NULL:
        label = decoded(key, key + length)
        if self.spell is not None:
            label = self.spell(label)
        # Another thread may have added to the table during that call. None can run from here on.
        if 2 * len(self.labels) >= <i64>1 << self.bits:
            self.grow()
        cdef Slot* slot = slot_of(self, key, length)
        if slot.label != NULL:
            return slot.label
        cdef i64 needed = self.keys_used + length
        cdef void* keys
        if needed >= self.keys_room:
            keys = PyMem_Realloc(self.keys, 2 * needed + 256)
            if keys == NULL:
                raise MemoryError
            self.keys = <unsigned char*>keys
            self.keys_room = 2 * needed + 256
        self.labels.append(label)
        memcpy(self.keys + self.keys_used, key, length)
        slot[0] = Slot(head_of(key, length), length, self.keys_used, <PyObject*>label)
        self.keys_used = needed
        return slot.label

    cdef int grow(self) except -1:
        cdef Slot* old = self.slots
        cdef i64 k, n_old = <i64>1 << self.bits
        self.slots = empty_slots(self.bits + 1)
        self.bits += 1
        for k in range(n_old):
            if old[k].label != NULL:
                slot_of(self, self.keys + old[k].offset, old[k].length)[0] = old[k]
        PyMem_Free(old)
        return 0


cdef Slot* empty_slots(int bits) except NULL:
    cdef Slot* slots = <Slot*>PyMem_Calloc(<size_t>1 << bits, sizeof(Slot))
    if slots == NULL:
        raise MemoryError
    return slots
