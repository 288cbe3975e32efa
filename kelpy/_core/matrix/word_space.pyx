"""The unit vector of a word, or of a head and its modifier (Annesi et al. 2014).

    sum: h + m        product: h ⊙ m        dilation: h + (h·m) m,        from unit vectors h and m
"""

from libc.math cimport sqrt

from kelpy._core.support.dot cimport dot
from kelpy._core.support.runtime cimport i32, i64

import numpy as np

cdef enum:
    SUM, PRODUCT, DILATION


def compose(
    const float[:, ::1] vectors not None, const i32[::1] heads not None, const i32[::1] modifiers not None,
    int operation,
):
    """Return a row for each head. A modifier of -1 leaves the head alone, and a head of -1 gives zeros."""
    cdef i64 row, k, width = vectors.shape[1]
    if heads.shape[0] != modifiers.shape[0]:
        raise ValueError("every head needs a modifier")
    for row in range(heads.shape[0]):
        if max(heads[row], modifiers[row]) >= vectors.shape[0]:
            raise IndexError("a word is outside the table of vectors")
    result = np.empty((heads.shape[0], width))
    cdef double[:, ::1] units = result
    cdef double[::1] modifier = np.empty(width)
    cdef double* h
    cdef double* m = &modifier[0]
    cdef double weight
    with nogil:
        for row in range(heads.shape[0]):
            h = &units[row, 0]
            load_unit(h, &vectors[heads[row], 0] if heads[row] >= 0 else NULL, width)
            if modifiers[row] < 0:
                continue
            load_unit(m, &vectors[modifiers[row], 0], width)
            if operation == PRODUCT:
                for k in range(width):
                    h[k] *= m[k]
            else:
                weight = dot(h, m, width) if operation == DILATION else 1
                for k in range(width):
                    h[k] += weight * m[k]
            normalize(h, width)
    return result


cdef inline void load_unit(double* unit, const float* vector, i64 width) noexcept nogil:
    cdef i64 k
    for k in range(width):
        unit[k] = 0 if vector == NULL else vector[k]
    normalize(unit, width)


cdef inline void normalize(double* vector, i64 width) noexcept nogil:
    cdef double square = dot(vector, vector, width)
    cdef double factor = 1 / sqrt(square) if square > 0 else 0
    cdef i64 k
    for k in range(width):
        vector[k] *= factor
