# What the parsers share. They read the UTF-8 of a bytes object, which always ends with a NUL. So a
# scan for any other byte stops there, and a look one byte ahead is safe.

from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr

from kelpy._core.support.runtime cimport i32, i64

ctypedef const unsigned char* Cursor

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* container)


cdef inline str decoded(Cursor start, Cursor end):
    return PyUnicode_DecodeUTF8(<const char*>start, end - start, "surrogatepass")


cdef inline bint is_digit(unsigned char byte) noexcept:
    return c"0" <= byte <= c"9"


cdef inline bint is_blank(unsigned char byte) noexcept:
    return byte == c" " or byte == c"\t" or byte == c"\n"


cdef inline Cursor skip_blanks(Cursor at) noexcept:
    while is_blank(at[0]):
        at += 1
    return at


cdef inline Cursor find(unsigned char byte, Cursor start, Cursor end) noexcept:
    """The first such byte, or else the end."""
    cdef Cursor found = <Cursor>memchr(start, byte, end - start)
    return end if found == NULL else found


cdef inline i64 wide_space(Cursor at) noexcept:
    """The bytes of one of Unicode's spaces outside ASCII, or 0 if none is here."""
    if at[0] == 0xC2:  # U+00A0 and U+0085 are the spaces of two bytes
        return 2 if at[1] == 0xA0 or at[1] == 0x85 else 0
    if not 0xE1 <= at[0] <= 0xE3 or at[1] == 0 or at[2] == 0:
        return 0
    cdef i32 point = (at[0] & 15) << 12 | (at[1] & 63) << 6 | at[2] & 63
    return 3 if 0x2000 <= point <= 0x200A or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000) else 0


cdef inline bint is_visible(Cursor at) noexcept:
    """Whether no kind of space is here, nor a control character, some of which Python takes for spaces."""
    return at[0] > c" " and (at[0] < 0xC2 or not wide_space(at))


cdef inline tuple tuple_of_texts(PyObject** texts, i64 n):
    """Texts make no cycles, so the garbage collector is spared a walk over them."""
    cdef tuple made = PyTuple_New(n)
    cdef i64 k
    for k in range(n):
        Py_INCREF(<object>texts[k])
        PyTuple_SET_ITEM(made, k, <object>texts[k])
    if n:
        PyObject_GC_UnTrack(<void*>made)
    return made
