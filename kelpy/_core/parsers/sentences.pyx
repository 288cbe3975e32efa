"""Splits a sentence into words, single signs, and the tags of its two entities.

A word is a run of letters, digits and "_". A combining mark stays with the word or the sign before it.
"""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, PyUnicode_Substring

from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i64, spend

MARK = "\N{COMBINING GRAVE ACCENT}"  # stands for every combining mark

cdef Py_UCS4 MARK_POINT = ord(MARK)

cdef enum:
    NO_TAG = -1

cdef bint[128] IS_IN_ASCII_WORD
for code in range(128):
    IS_IN_ASCII_WORD[code] = chr(code).isalnum() or chr(code) == "_"


cdef struct Characters:
    int kind
    void* data
    i64 length


cdef inline Py_UCS4 character(Characters* text, i64 at) noexcept:
    """Past the end, there are spaces."""
    return PyUnicode_READ(text.kind, text.data, at) if at < text.length else 32


cdef inline bint is_in_word(Py_UCS4 point) noexcept:
    return IS_IN_ASCII_WORD[<int>point] if <int>point < 128 else point.isalnum()


cdef inline int tag_at(Characters* text, i64 at, i64* end) noexcept:
    """Which of <e1>, </e1>, <e2> and </e2> starts here, if any; and where it ends."""
    if character(text, at) != "<":
        return NO_TAG
    cdef bint closes = character(text, at + 1) == "/"
    cdef i64 letter = at + 2 if closes else at + 1
    cdef Py_UCS4 digit = character(text, letter + 1)
    if character(text, letter) not in "eE" or digit not in "12" or character(text, letter + 2) != ">":
        return NO_TAG
    end[0] = letter + 3
    return (0 if digit == "1" else 2) + closes


cdef inline i64 token_end(Characters* text, i64 start) noexcept:
    cdef bint is_word = is_in_word(character(text, start))
    cdef i64 end = start + 1
    while (is_word and is_in_word(character(text, end))) or character(text, end) == MARK_POINT:
        end += 1
    return end


def split_marked(text, outline):
    """Return the tokens, and for each of the four tags the places among them where it stands.

    `outline` is the text with MARK in place of every combining mark.
    """
    if not (isinstance(text, str) and isinstance(outline, str)):
        raise TypeError("the text and its outline must be strings")
    if len(<str>outline) != len(<str>text):
        raise ValueError("the outline must be as long as the text")
    cdef Characters characters
    characters.kind = PyUnicode_KIND(outline)
    characters.data = PyUnicode_DATA(outline)
    characters.length = len(<str>outline)
    cdef Arena arena = Arena()
    cdef list tokens = []
    cdef tuple places = ([], [], [], [])
    cdef i64 start = 0, end = 0
    cdef int tag
    while start < characters.length:
        if character(&characters, start).isspace():
            start += 1
            continue
        tag = tag_at(&characters, start, &end)
        if tag == NO_TAG:
            end = token_end(&characters, start)
            tokens.append(PyUnicode_Substring(text, start, end))
        else:
            (<list>places[tag]).append(len(tokens))
        start = end
        spend(arena, LOOKUP_STEPS)
    return tuple(tokens), places
