"""Converts Python's syntax to a flat tree, and a flat tree to brackets. Neither recurses."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND, PyUnicode_READ
)
from libc.string cimport memcpy

from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, reserve, spend

import ast
import sys

cdef enum:
    MOST_BITS_IN_DECIMAL = 2000  # Python refuses to write a huge integer in decimal
    WORK_PER_NODE = 100  # of syntax, for `spend`

cdef type AST = ast.AST
# Fields that say how code was spelled or used, and not what it is.
cdef frozenset SKIPPED_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores"})


cdef tuple layout_of(kind):
    """A kind of node's label, and the fields that hold its children; or None for those of a literal."""
    if issubclass(kind, (ast.Constant, ast.MatchSingleton)):
        return sys.intern(kind.__name__), None
    return sys.intern(kind.__name__), tuple([name for name in kind._fields if name not in SKIPPED_FIELDS])


cdef dict LAYOUTS = {}
for known in vars(ast).values():
    if isinstance(known, type) and issubclass(known, AST):
        LAYOUTS[known] = layout_of(known)


cdef str constant_text(value):
    if isinstance(value, int) and value.bit_length() > MOST_BITS_IN_DECIMAL:
        return hex(value)
    return str(repr(value))


cdef inline int push_child(list stack, item, bint identifiers) except -1:
    if isinstance(item, AST) or (identifiers and isinstance(item, str) and item):
        stack.append(item)
    return 0


def flatten_ast(root, bint identifiers, bint constants):
    """Return the labels and arities. Parents first and right to left is our order, reversed."""
    if not isinstance(root, AST):
        raise TypeError("the root must be an ast.AST")
    cdef Arena arena = Arena()
    cdef list labels = []
    cdef list stack = [root]
    cdef i32* arities = NULL
    cdef i64 k, n = 0, n_waiting
    cdef tuple layout
    while stack:
        node = stack.pop()
        n_waiting = len(stack)
        if isinstance(node, str):
            labels.append(node)
        else:
            layout = LAYOUTS.get(type(node)) or layout_of(type(node))
            label, fields = layout
            labels.append(label)
            if fields is not None:
                for field in <tuple>fields:
                    value = getattr(node, field, None)
                    if isinstance(value, list):
                        for item in value:
                            push_child(stack, item, identifiers)
                    elif value is not None:
                        push_child(stack, value, identifiers)
            elif constants:
                stack.append(constant_text(node.value))
        arities = <i32*>reserve(arena, arities, n + 1, sizeof(i32))
        arities[n] = len(stack) - n_waiting
        n += 1
        spend(arena, WORK_PER_NODE)
    for k in range(n // 2):
        arities[k], arities[n - 1 - k] = arities[n - 1 - k], arities[k]
    labels.reverse()
    return tuple(labels), PyBytes_FromStringAndSize(<char*>arities, n * sizeof(i32))


cdef struct Open:
    i64 node
    i64 n_waiting  # of its children


cdef inline bint needs_escape(Py_UCS4 character) noexcept:
    if character in "()\\":
        return True
    # Python takes U+001C to U+001F for spaces, but the parser does not.
    return character.isspace() and not 0x1C <= <i32>character <= 0x1F


cdef inline Py_UCS4* prepend(Py_UCS4* at, Py_UCS4 character) noexcept:
    at -= 1
    at[0] = character
    return at


cdef inline Py_UCS4* prepend_label(Py_UCS4* at, str label) noexcept:
    cdef int kind = PyUnicode_KIND(label)
    cdef void* data = PyUnicode_DATA(label)
    cdef i64 k
    for k in range(len(label) - 1, -1, -1):
        at = prepend(at, PyUnicode_READ(kind, data, k))
        if needs_escape(at[0]):
            at = prepend(at, "\\")
    return at


def bracket_text(tuple labels not None, bytes arities not None):
    """Return what the parser reads back as this tree. It is written from its end, where the root is."""
    cdef i64 node, depth = 0, room = 0, n = len(labels)
    if len(arities) != n * <i64>sizeof(i32):
        raise ValueError("every node needs a label and an arity")
    if n == 0:
        return "()"
    for label in labels:
        if not isinstance(label, str):
            raise TypeError("a label must be text")
        room += 2 * len(<str>label) + len(" ()")
    cdef Arena arena = Arena()
    cdef Open* stack = <Open*>arena.take(n, sizeof(Open))
    cdef Py_UCS4* end = <Py_UCS4*>arena.take(room, sizeof(Py_UCS4)) + room
    cdef Py_UCS4* at = end
    cdef i32 arity
    for node in range(n - 1, -1, -1):
        memcpy(&arity, <char*>arities + node * sizeof(i32), sizeof(i32))
        if depth:
            stack[depth - 1].n_waiting -= 1
        if arity or node == n - 1:
            at = prepend(at, ")")
            stack[depth] = Open(node, arity)
            depth += 1
        else:
            at = prepend(prepend_label(at, <str>labels[node]), " ")
        while depth and stack[depth - 1].n_waiting == 0:
            depth -= 1
            at = prepend(prepend_label(at, <str>labels[stack[depth].node]), "(")
            if depth:
                at = prepend(at, " ")
        if (depth == 0) != (node == 0):
            raise ValueError("the arities do not make one tree")
        spend(arena, LOOKUP_STEPS)
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, at, end - at)
