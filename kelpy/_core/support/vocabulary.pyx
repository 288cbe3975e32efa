"""Numbers labels, tokens and feature names, in order of first appearance."""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject

from kelpy._core.support.runtime cimport i32, i64

import numpy as np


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
        cdef i64 k, at = 0
        starts = np.zeros(len(members) + 1, np.int64)
        cdef i64[::1] start_view = starts
        for k in range(len(members)):
            start_view[k + 1] = start_view[k] + len(<tuple>members[k])
        numbers = np.empty(start_view[len(members)], np.int32)
        cdef i32[::1] number_view = numbers
        for group in members:
            for label in <tuple>group:
                number_view[at] = self.add(label)
                at += 1
        return numbers, starts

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
