"""The parser of bracketed trees. It keeps its own stack, so depth costs no recursion.

A tree comes out flat, children before parents: a tuple of labels, and each node's number of children as
the bytes of an int32 array. Brackets with no label in them make a tree with no nodes.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memcmp

from kelpy._core.support.runtime cimport Arena, i32, i64, reserve, spend, u64

from kelpy._errors import InvalidValueError

cdef enum:
    PLAIN, SPACE, BRACKET, BACKSLASH, LEAD  # kinds of byte; a LEAD may begin a space outside ASCII

cdef enum:
    RECENT_SLOTS = 8192  # a power of two
    LONG_TEXT = 50_000  # bytes; a shorter text would not repay the clearing of those slots
    WORK_PER_ITEM = 30  # what a bracket or a word costs, for `spend`

cdef unsigned char[256] KIND  # all PLAIN at first
for character in " \t\n\r\f\v":
    KIND[ord(character)] = SPACE
for character in "()":
    KIND[ord(character)] = BRACKET
for code in 0xC2, 0xE1, 0xE2, 0xE3:
    KIND[code] = LEAD
KIND[ord("\\")] = BACKSLASH

# What is odd about a tree that can still be read.
EMPTY = "the tree is empty, so its kernel values are 0"
UNLABELLED = "an inner bracket has no label (write a bracket in a word as '\\(' or '\\)')"
RUNS_ON = "the tree runs on into a line that seems to start another (is a ')' missing?)"
GLUED = "U+00A0 joins a label and its word into one leaf (replace it by a plain space)"


class BracketError(InvalidValueError):
    """Malformed brackets. `line` counts from 1."""

    def __init__(self, cause, line):
        super().__init__(cause, line)
        self.cause = cause
        self.line = line


cdef struct Open:
    i64 offset  # of the opening bracket
    i64 label_start
    i64 label_end  # equal to label_start if the bracket has no label
    i32 n_children


cdef struct Layout:  # of the tree being read
    i64 margin  # the indentation of its first line
    bint has_unlabelled  # inner brackets
    bint is_unindented  # so that a bracket at the margin says nothing
    bint runs_on
    bint is_glued


cdef struct Recent:
    i64 offset  # where the label was last read
    i64 length


@cython.final
cdef class Parser:
    cdef Arena arena
    cdef bytes data  # ends with a NUL, like every bytes object, so looking one byte ahead is safe
    cdef const unsigned char* text
    cdef i64 length
    cdef Open* stack
    cdef i32* arities
    cdef list labels  # of the tree being read
    cdef dict shared  # makes equal labels one object, which saves memory and speeds up look-ups
    cdef Recent* recent  # a small cache before `shared`, which saves decoding frequent labels
    cdef list recent_labels
    cdef bint escapes
    cdef Layout layout
    cdef object note
    cdef i64 noted_offset  # where the last odd tree starts
    cdef i64 noted_line

    def __cinit__(self, bytes data not None, dict shared not None, bint escapes, note):
        self.escapes = escapes
        self.note = note
        self.noted_line = 1
        self.arena = Arena()
        self.data = data
        self.text = <const unsigned char*>data
        self.length = len(data)
        self.labels = []
        self.shared = shared
        self.recent_labels = [None] * (RECENT_SLOTS if self.length > LONG_TEXT else 1)
        self.recent = <Recent*>self.arena.zeros(len(self.recent_labels), sizeof(Recent))

    cdef list parse(self, bint comments):
        cdef list trees = []
        cdef i64 depth = 0
        cdef i64 at = self.skip_space(0)
        cdef i64 end  # of the item that starts at `at`
        cdef Open* node
        while at < self.length:
            if self.text[at] == b"(":
                if depth == 0:
                    self.layout.margin = max(0, self.indentation(at, at))
                elif self.indentation(at, self.layout.margin) >= 0:
                    self.meet_unindented(after_child=self.stack[depth - 1].n_children > 0)
                self.stack = <Open*>reserve(self.arena, self.stack, depth + 1, sizeof(Open))
                node = self.stack + depth
                node.offset = at
                node.n_children = 0
                node.label_start = self.skip_space(at + 1)
                node.label_end = self.label_end(node.label_start)
                end = node.label_end
                depth += 1
            elif self.text[at] == b")":
                if depth == 0:
                    self.fail("a ')' closes nothing (write a bracket in a word as '\\)')", at)
                depth -= 1
                self.close(depth)
                if depth == 0:
                    arities = PyBytes_FromStringAndSize(<char*>self.arities, len(self.labels) * sizeof(i32))
                    trees.append((tuple(self.labels), arities))
                    self.note_oddity()
                    self.labels.clear()
                end = at + 1
            elif depth == 0 and comments and self.starts_comment(at):
                end = at
                while end < self.length and self.text[end] != b"\n":
                    end += 1
            else:
                end = self.label_end(at)
                if depth == 0:
                    self.fail(f"{self.label(at, end)[:40]!r} is outside any bracket", at)
                self.emit(self.label(at, end), 0)
                self.stack[depth - 1].n_children += 1
            at = self.skip_space(end)
            spend(self.arena, WORK_PER_ITEM)
        if depth:
            self.fail("a '(' is never closed (write a bracket in a word as '\\(')", self.stack[0].offset)
        return trees

    cdef bint starts_comment(self, i64 at) except -1:
        if not self.data.startswith((b"#", b"*x*"), at):
            return False
        cdef i64 line_start = self.data.rfind(b"\n", 0, at) + 1
        return not self.data[line_start:at].strip()

    cdef int close(self, i64 depth) except -1:
        cdef Open* node = self.stack + depth
        cdef bint has_label = node.label_end > node.label_start
        if has_label:
            self.emit(self.label(node.label_start, node.label_end), node.n_children)
        elif node.n_children > 1:
            self.emit("ROOT", node.n_children)
        if has_label and node.n_children == 0 and self.follows_no_break_space(node.offset):
            self.layout.is_glued |= "\xa0" in self.labels[len(self.labels) - 1]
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
        if not self.labels:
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

    cdef inline int emit(self, label, i32 n_children) except -1:
        cdef i64 n = len(self.labels)
        self.arities = <i32*>reserve(self.arena, self.arities, n + 1, sizeof(i32))
        self.arities[n] = n_children
        self.labels.append(label)
        return 0

    cdef int fail(self, str cause, i64 offset) except -1:
        raise BracketError(cause, self.data.count(b"\n", 0, offset) + 1)

    cdef inline i64 space_width(self, i64 at) noexcept:
        """The bytes of the space at `at`, or 0. The spaces outside ASCII are Unicode's."""
        cdef const unsigned char* text = self.text + at
        if KIND[text[0]] != LEAD:
            return 1 if KIND[text[0]] == SPACE else 0
        if text[0] == 0xC2:  # U+00A0 and U+0085 are the spaces of two bytes
            return 2 if text[1] == 0xA0 or text[1] == 0x85 else 0
        if text[1] == 0:
            return 0
        cdef i32 point = (text[0] & 15) << 12 | (text[1] & 63) << 6 | text[2] & 63
        if 0x2000 <= point <= 0x200A or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000):
            return 3 if text[2] else 0
        return 0

    cdef inline i64 skip_space(self, i64 at) noexcept:
        cdef i64 width
        while True:
            while KIND[self.text[at]] == SPACE:
                at += 1
            width = self.space_width(at)
            if width == 0:
                return at
            at += width

    cdef inline bint is_escape(self, i64 at) noexcept:
        return self.text[at] == b"\\" and self.escapes and (
            KIND[self.text[at + 1]] in (BRACKET, BACKSLASH) or self.space_width(at + 1) > 0
        )

    cdef inline i64 label_end(self, i64 at) noexcept:
        """Spaces outside ASCII, such as U+00A0, belong to a word only in the middle of it."""
        cdef i64 width
        cdef i64 end = at
        while at < self.length:
            if KIND[self.text[at]] == PLAIN:
                at += 1
            elif KIND[self.text[at]] in (SPACE, BRACKET):
                break
            elif self.is_escape(at):
                at += 1 + max(1, self.space_width(at + 1))
            else:
                width = self.space_width(at)
                if width:
                    at += width
                    continue  # the label ends before this space, unless more of it follows
                at += 1
            end = at
        return end

    cdef str label(self, i64 start, i64 end):
        cdef u64 mixed = 0
        cdef i64 at
        for at in range(start, end):
            mixed = mixed * 33 + self.text[at]
        mixed = (mixed * 0x9E3779B97F4A7C15ULL) >> 40  # Fibonacci hashing, whose high bits are the best
        cdef i64 slot = mixed & <u64>(len(self.recent_labels) - 1)
        cdef Recent* recent = self.recent + slot
        if recent.length != end - start or memcmp(self.text + recent.offset, self.text + start, end - start):
            label = self.decode(start, end)
            self.recent_labels[slot] = self.shared.setdefault(label, label)
            recent.offset = start
            recent.length = end - start
        return <str>self.recent_labels[slot]

    cdef str decode(self, i64 start, i64 end):
        cdef i64 at = start
        cdef list pieces = None
        while at < end:
            if self.is_escape(at):
                if pieces is None:
                    pieces = []
                pieces.append(self.data[start:at])
                at += 1  # the backslash is dropped, and the next piece starts with what it escapes
                start = at
            at += 1
        if pieces is None:
            return PyUnicode_DecodeUTF8(<const char*>self.text + start, end - start, "surrogatepass")
        return (b"".join(pieces) + self.data[start:end]).decode("utf-8", "surrogatepass")


def parse(str text not None, dict shared=None, bint comments=False, bint escapes=True, note=None):
    """Return (labels, arities) for each tree in `text`. Calls with one `shared` dict share their labels.

    `comments` skips the lines between trees that start with "#", or with the Penn Treebank's "*x*".
    Without `escapes`, a backslash is a letter like any other. Each odd tree calls `note(cause, line)`.
    """
    data = text.encode("utf-8", "surrogatepass")
    return Parser(data, {} if shared is None else shared, escapes, note).parse(comments)
