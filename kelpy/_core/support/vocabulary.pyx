"""Numbers labels, tokens and feature names, in order of first appearance."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.dict cimport PyDict_GetItemWithError
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject

from kelpy._core.support.int_map cimport spread
from kelpy._core.support.runtime cimport i32, i64

import numpy as np

cdef object INT32 = np.dtype(np.int32)
cdef object INT64 = np.dtype(np.int64)

cdef enum:
    MOST_MEMO_BITS = 14  # so that the memo stays in the cache
    LABELS_A_SLOT = 4


cdef struct Seen:
    PyObject* label
    i32 number


@cython.final
cdef class Memo:
    """The numbers of labels that came lately, by their addresses: readers make equal labels one object.

    It lasts for one call, whose samples keep those objects alive.
    """

    cdef Seen* slots
    cdef int shift  # leaves the bits of a hash that choose a slot

    def __cinit__(self, i64 n_labels):
        cdef int bits = 1
        while bits < MOST_MEMO_BITS and LABELS_A_SLOT << bits < n_labels:
            bits += 1
        self.shift = 64 - bits
        self.slots = <Seen*>PyMem_Calloc(1 << bits, sizeof(Seen))
        if self.slots == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.slots)


@cython.final
cdef class Vocabulary:
    """With a `base`, it keeps the base's numbers and continues after them. The base is only read."""

    cdef Vocabulary base
    cdef dict numbers
    cdef i64 first
    cdef readonly list added  # its own labels, in order

    def __cinit__(self, Vocabulary base=None):
        if base is not None and base.base is not None:
            raise ValueError("a base cannot have a base of its own")
        self.base = base
        self.numbers = {}
        self.added = []
        self.first = 0 if base is None else len(base)

    def __len__(self):
        return self.first + len(self.added)

    def __reduce__(self):
        return Vocabulary, (self.base,), (self.added,)

    def __setstate__(self, groups):
        self.add_all(groups)

    def lookup(self, i64 number):
        """Return the label that has this number."""
        if not 0 <= number < len(self):
            raise IndexError(f"no label has the number {number}")
        return self.base.lookup(number) if number < self.first else self.added[number - self.first]

    def add_all(self, groups):
        """Return the numbers of all the groups' labels, end to end, and where each group starts."""
        cdef list members = [group if type(group) is tuple else tuple(group) for group in groups]
        starts = starts_of(members)
        cdef i64 at = 0, total = (<i64*>data_of(starts))[len(members)]
        numbers = np.empty(total, INT32)
        cdef i32* out = <i32*>data_of(numbers)
        cdef Memo memo = Memo(total)
        for group in members:
            for label in <tuple>group:
                out[at] = self.add_with(memo, label)
                at += 1
        return numbers, starts

    def add_vectors(self, list vectors not None):
        """Return the starts, features and values of dicts from str to float; or None for anything else."""
        for vector in vectors:
            if type(vector) is not dict:
                return None
        cdef tuple members = tuple(vectors)
        starts = starts_of(members)
        cdef i64 at = 0, total = (<i64*>data_of(starts))[len(members)]
        features = np.empty(total, INT32)
        values = np.empty(total)
        cdef i32* feature_out = <i32*>data_of(features)
        cdef double* value_out = <double*>data_of(values)
        cdef Memo memo = Memo(total)
        for vector in members:
            for name, value in (<dict>vector).items():
                if type(name) is not str or type(value) is not float or at == total:
                    return None
                feature_out[at] = self.add_with(memo, name)
                value_out[at] = value
                at += 1
        return (starts, features, values) if at == total else None

    cdef inline i32 add_with(self, Memo memo, label) except -1:
        cdef Seen* seen = memo.slots + (spread(<size_t><void*>label) >> memo.shift)
        if seen.label != <PyObject*>label:
            seen.number = self.add(label)
            seen.label = <PyObject*>label
        return seen.number

    cpdef i32 add(self, label) except -1:
        """Return the label's number."""
        cdef PyObject* found = NULL
        if self.first:
            found = PyDict_GetItemWithError(self.base.numbers, label)
        if found == NULL:
            found = PyDict_GetItemWithError(self.numbers, label)
        if found != NULL:
            return <object>found
        cdef i32 number = len(self)
        self.numbers[label] = number
        self.added.append(label)
        return number


cdef starts_of(groups):
    starts = np.empty(len(groups) + 1, INT64)
    cdef i64* out = <i64*>data_of(starts)
    out[0] = 0
    for group in groups:
        out[1] = out[0] + len(group)
        out += 1
    return starts


cdef void* data_of(array) except? NULL:
    """The memory of a new array. For a single sample, a memoryview would cost more than the work."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data
