"""The parser of bracketed trees. It keeps its own stack, so depth costs no recursion.

A tree comes out flat, children before parents: a tuple of labels, and each node's number of children as
the bytes of an int32 array. Brackets with no label in them make a tree with no nodes.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport PyObject

from kelpy._core.parsers.eight_bytes cimport (
    COUNTS_BYTES, count_letters, count_spaces, first_bytes, skip_letters, word_at
)
from kelpy._core.parsers.label_table cimport borrow_label, slot_with_head
from kelpy._core.parsers.scanning cimport Cursor, tuple_of_texts, wide_space
from kelpy._core.support.runtime cimport Arena, i32, reserve, spend, u64

from kelpy._errors import InvalidValueError

cdef enum:
    PLAIN, SPACE, BRACKET, BACKSLASH, NUL, LEAD  # kinds of byte; a LEAD may begin a space outside ASCII

cdef enum:
    FIRST_ROOM = 64  # nodes, and open brackets
    WORK_PER_ITEM = 30  # what a bracket or a word costs, for `spend`

cdef unsigned char[256] KIND  # all PLAIN at first
for character in " \t\n\r\f\v":
    KIND[ord(character)] = SPACE
for character in "()":
    KIND[ord(character)] = BRACKET
for code in 0xC2, 0xE1, 0xE2, 0xE3:
    KIND[code] = LEAD
KIND[ord("\\")] = BACKSLASH
KIND[0] = NUL

# What is odd about a tree that can still be read.
EMPTY = "the tree is empty, so its kernel values are 0"
UNLABELLED = "an inner bracket has no label (write a bracket in a word as '\\(' or '\\)')"
RUNS_ON = "the tree runs on into a line that seems to start another (is a ')' missing?)"
GLUED = "U+00A0 joins a label and its word into one leaf (replace it by a plain space)"

cdef str ROOT = "ROOT"  # the label of a bracket that has none, but several children


class BracketError(InvalidValueError):
    """Malformed brackets. `line` counts from 1."""

    def __init__(self, cause, line):
        super().__init__(cause, line)
        self.cause = cause
        self.line = line


cdef struct Open:
    i64 offset  # of the opening bracket
    PyObject* label  # NULL if the bracket has none
    i32 n_children


cdef struct Layout:  # of the tree being read
    i64 margin  # the indentation of its first line
    bint has_unlabelled  # inner brackets
    bint is_unindented  # so that a bracket at the margin says nothing
    bint runs_on
    bint is_glued


@cython.final
@cython.no_gc
cdef class Parser:
    cdef Arena arena
    cdef bytes data
    cdef Cursor text
    cdef i64 length
    cdef Open* stack
    cdef LabelTable shared
    cdef PyObject** labels  # of the tree being read; `shared` owns them
    cdef i32* arities
    cdef i64 n_nodes
    cdef i64 room  # for labels and arities
    cdef bint escapes
    cdef Layout layout
    cdef object note
    cdef i64 noted_offset  # where the last odd tree starts
    cdef i64 noted_line

    def __cinit__(self, bytes data not None, LabelTable shared not None, bint escapes, note):
        self.escapes = escapes
        self.note = note
        self.noted_line = 1
        self.arena = Arena()
        self.data = data
        self.text = data
        self.length = len(data)
        self.shared = shared
        self.stack = <Open*>self.arena.take(FIRST_ROOM, sizeof(Open))

    cdef list parse(self, i64 start, i64 stop, bint comments):
        cdef list trees = []
        cdef Cursor text = self.text
        cdef i64 depth = 0
        cdef i64 at = skip_space(text, start)
        cdef i64 end  # of the item that starts at `at`
        cdef Open* node
        cdef PyObject* leaf
        while at < stop:
            if text[at] == b"(":
                if depth == 0:
                    self.layout.margin = max(0, self.indentation(at, at))
                elif self.indentation(at, self.layout.margin) >= 0:
                    self.meet_unindented(after_child=self.stack[depth - 1].n_children > 0)
                self.stack = <Open*>reserve(self.arena, self.stack, depth + 1, sizeof(Open))
                node = self.stack + depth
                node.offset = at
                node.n_children = 0
                end = self.read_label(skip_space(text, at + 1), &node.label)
                depth += 1
            elif text[at] == b")":
                if depth == 0:
                    self.fail("a ')' closes nothing (write a bracket in a word as '\\)')", at)
                depth -= 1
                self.close(depth)
                if depth == 0:
                    arities = PyBytes_FromStringAndSize(<char*>self.arities, self.n_nodes * sizeof(i32))
                    trees.append((tuple_of_texts(self.labels, self.n_nodes), arities))
                    self.note_oddity()
                    self.n_nodes = 0
                end = at + 1
            elif depth == 0 and comments and self.starts_comment(at):
                end = at
                while end < stop and text[end] != b"\n":
                    end += 1
            else:
                end = self.read_label(at, &leaf)
                if depth == 0:
                    self.fail(f"{(<object>leaf)[:40]!r} is outside any bracket", at)
                self.emit(leaf, 0)
                self.stack[depth - 1].n_children += 1
            at = skip_space(text, self.skip_indentation(end))
            spend(self.arena, WORK_PER_ITEM)
        if depth:
            self.fail("a '(' is never closed (write a bracket in a word as '\\(')", self.stack[0].offset)
        return trees

    cdef inline i64 skip_indentation(self, i64 at) noexcept:
        """Skip a line's end and the spaces after it, or most of them; or else one space."""
        if self.text[at] != b"\n":
            return at + (self.text[at] == b" ")
        at += 1
        cdef int n = 8
        while COUNTS_BYTES and n == 8 and at + 8 <= self.length:
            n = count_spaces(word_at(self.text + at))
            at += n
        return at

    cdef bint starts_comment(self, i64 at) except -1:
        if not self.data.startswith((b"#", b"*x*"), at):
            return False
        cdef i64 line_start = self.data.rfind(b"\n", 0, at) + 1
        return not self.data[line_start:at].strip()

    cdef inline int close(self, i64 depth) except -1:
        cdef Open* node = self.stack + depth
        cdef bint has_label = node.label != NULL
        if has_label:
            self.emit(node.label, node.n_children)
        elif node.n_children > 1:
            self.emit(<PyObject*>ROOT, node.n_children)
        if has_label and node.n_children == 0 and self.follows_no_break_space(node.offset):
            self.layout.is_glued |= "\xa0" in <object>node.label
        if depth and not has_label:
            self.layout.has_unlabelled = True
        if depth and (has_label or node.n_children):
            self.stack[depth - 1].n_children += 1
        return 0

    cdef inline bint follows_no_break_space(self, i64 at) noexcept:
        """Text from a web page may have U+00A0 for every space, and then it is part of no word."""
        return at >= 2 and self.text[at - 2] == 0xC2 and self.text[at - 1] == 0xA0

    cdef inline i64 indentation(self, i64 at, i64 most) noexcept:
        """The spaces and tabs before `at`; or -1 if they are over `most`, or do not start its line."""
        cdef i64 start = at
        while start > max(0, at - most) and self.text[start - 1] in b" \t":
            start -= 1
        return at - start if start == 0 or self.text[start - 1] == b"\n" else -1

    cdef inline void meet_unindented(self, bint after_child) noexcept:
        """An inner bracket is at the margin. If first children are too, that is just the file's layout."""
        if not after_child:
            self.layout.is_unindented = True
        elif not self.layout.is_unindented:
            self.layout.runs_on = True

    cdef int note_oddity(self) except -1:
        """Tell of anything odd about the tree that has just ended."""
        cdef Layout layout = self.layout
        self.layout = Layout(0, False, False, False, False)
        if self.n_nodes == 0:
            cause = EMPTY
        elif layout.runs_on:
            cause = RUNS_ON
        elif layout.has_unlabelled:
            cause = UNLABELLED
        elif layout.is_glued:
            cause = GLUED
        else:
            return 0
        self.noted_line += self.data.count(b"\n", self.noted_offset, self.stack[0].offset)
        self.noted_offset = self.stack[0].offset
        if self.note is not None:
            self.note(cause, self.noted_line)
        return 0

    cdef inline int emit(self, PyObject* label, i32 n_children) except -1:
        if self.n_nodes == self.room:
            self.room = max(FIRST_ROOM, 2 * self.room)
            self.labels = <PyObject**>reserve(self.arena, self.labels, self.room, sizeof(PyObject*))
            self.arities = <i32*>reserve(self.arena, self.arities, self.room, sizeof(i32))
        self.labels[self.n_nodes] = label
        self.arities[self.n_nodes] = n_children
        self.n_nodes += 1
        return 0

    cdef int fail(self, str cause, i64 offset) except -1:
        raise BracketError(cause, self.data.count(b"\n", 0, offset) + 1)

    cdef inline bint is_escape(self, i64 at) noexcept:
        return self.text[at] == b"\\" and self.escapes and (
            KIND[self.text[at + 1]] in (BRACKET, BACKSLASH) or space_width(self.text + at + 1) > 0
        )

    cdef inline i64 read_label(self, i64 start, PyObject** label) except -1:
        """Return its end. Where there is no label, it is NULL."""
        cdef Cursor text = self.text
        cdef i64 end = start
        cdef u64 word
        cdef int n
        if COUNTS_BYTES and start + 8 <= self.length:
            word = word_at(text + start)
            n = count_letters(word)
            end += n
            if 0 < n < 8 and KIND[text[end]] in (SPACE, BRACKET):
                label[0] = slot_with_head(self.shared, text + start, n, first_bytes(word, n)).label
                if label[0] != NULL:
                    return end
        end = skip_letters(text + end, text + self.length) - text
        while KIND[text[end]] == PLAIN:
            end += 1
        if KIND[text[end]] not in (SPACE, BRACKET):
            return self.read_odd_label(start, label)
        label[0] = borrow_label(self.shared, text + start, text + end) if end > start else NULL
        return end

    cdef i64 read_odd_label(self, i64 start, PyObject** label) except -1:
        cdef i64 end = self.label_end(start)
        cdef bytes plain = self.unescaped(start, end)
        cdef Cursor text = plain
        label[0] = borrow_label(self.shared, text, text + len(plain)) if end > start else NULL
        return end

    cdef i64 label_end(self, i64 at) noexcept:
        """Spaces outside ASCII, such as U+00A0, belong to a word only in the middle of it."""
        cdef i64 width
        cdef i64 end = at
        while at < self.length:
            if KIND[self.text[at]] == PLAIN:
                at += 1
            elif KIND[self.text[at]] in (SPACE, BRACKET):
                break
            elif self.is_escape(at):
                at += 1 + max(1, space_width(self.text + at + 1))
            else:
                width = space_width(self.text + at)
                if width:
                    at += width
                    continue  # the label ends before this space, unless more of it follows
                at += 1
            end = at
        return end

    cdef bytes unescaped(self, i64 start, i64 end):
        cdef i64 at = start
        cdef list pieces = []
        while at < end:
            if self.is_escape(at):
                pieces.append(self.data[start:at])
                at += 1  # the backslash is dropped, and the next piece starts with what it escapes
                start = at
            at += 1
        pieces.append(self.data[start:end])
        return b"".join(pieces)


cdef inline i64 space_width(Cursor at) noexcept:
    """The bytes of the space here, or 0."""
    return 1 if KIND[at[0]] == SPACE else wide_space(at)


cdef inline i64 skip_space(Cursor text, i64 at) noexcept:
    while True:
        while KIND[text[at]] == SPACE:
            at += 1
        if KIND[text[at]] != LEAD or not wide_space(text + at):
            return at
        at += wide_space(text + at)


cdef list parse_part(bytes data, i64 start, i64 end, LabelTable shared):
    """The trees between two offsets, read without escapes."""
    return Parser(data, shared, False, None).parse(start, end, False)


def parse(text, LabelTable shared=None, bint comments=False, bint escapes=True, note=None):
    """Return (labels, arities) for each tree in `text`, which is a str or its UTF-8.

    Calls with one `shared` table share their labels.
    `comments` skips the lines between trees that start with "#", or with the Penn Treebank's "*x*".
    Without `escapes`, a backslash is a letter like any other. Each odd tree calls `note(cause, line)`.
    """
    data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
    parser = Parser(data, LabelTable() if shared is None else shared, escapes, note)
    return parser.parse(0, parser.length, comments)
