"""Reads runs of plain numbers: a word vector's row, and a table's column.

Each function gives None if anything is not a plain, finite number. Python then takes a closer look.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.float cimport FLT_MAX

from kelpy._core.parsers.numbers cimport read_number
from kelpy._core.parsers.scanning cimport Cursor, is_digit
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i64, spend

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


def float32_values(str text not None, i64 width, str separator not None):
    """Return the bytes of `width` finite float32 values, if the text is just those, between separators."""
    cdef bytes data = text.encode("utf-8", "surrogatepass")
    cdef Py_UCS4 between = ord(separator)
    if not 0 < width <= len(data) or between == 0:
        return None
    cdef bytes row = PyBytes_FromStringAndSize(NULL, width * sizeof(float))
    cdef float* values = <float*><char*>row
    cdef Cursor at = data
    cdef Cursor end = at + len(data)
    cdef double value
    cdef i64 k
    for k in range(width):
        if k:
            if at[0] != between:
                return None
            at += 1
        at = read_number(at, &value)
        if at == NULL or not -FLT_MAX <= value <= FLT_MAX:
            return None
        values[k] = <float>value
    return row if at == end else None


def column_values(tuple cells not None):
    """Return the cells' floats. One with a leading zero, such as 011, may be a code, and is not plain."""
    cdef Arena arena = Arena()
    cdef list values = []
    cdef Cursor start
    cdef Py_ssize_t length
    cdef double value
    for cell in cells:
        if type(cell) is not str or not PyUnicode_IS_ASCII(cell):
            return None
        start = <Cursor>PyUnicode_AsUTF8AndSize(cell, &length)
        if (start[0] == c"0" and is_digit(start[1])) or read_number(start, &value) != start + length:
            return None
        values.append(value)
        spend(arena, LOOKUP_STEPS)
    return values
