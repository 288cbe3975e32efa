"""Reads the usual lines of KeLP, SVM-light-TK and LIBSVM, from their UTF-8.

Each reader gives None for a line that is malformed or unusual. The format's Python parser then reads it,
and words the error or the warning. So a reader here may refuse anything, but must agree on what it takes.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport strlen, strncmp

from kelpy._core.parsers.brackets cimport parse_part
from kelpy._core.parsers.eight_bytes cimport skip_letters
from kelpy._core.parsers.label_table cimport LabelTable, label_of
from kelpy._core.parsers.numbers cimport read_number
from kelpy._core.parsers.scanning cimport Cursor, decoded, find, is_blank, is_digit, is_visible, skip_blanks
from kelpy._core.support.runtime cimport Arena, i64, reserve

import sys

import numpy as np

cdef enum:
    DEEPEST_PAIR = 4


@cython.final
@cython.no_gc
cdef class TreeText:
    """Brackets that are known to make one tree. A call parses them."""

    cdef bytes line
    cdef i64 start
    cdef i64 end
    cdef LabelTable labels

    def __init__(self):
        raise TypeError("only a reader makes a TreeText")

    def __call__(self):
        return parse_part(self.line, self.start, self.end, self.labels)[0]


cdef class Reader:
    """Steps through one line at a time. A method that returns a part of it moves past that part."""

    cdef bytes line
    cdef Cursor at
    cdef Cursor end
    cdef LabelTable heads  # a line's labels, from the text before its first tag or feature
    cdef LabelTable labels  # of nodes and tokens
    cdef LabelTable features
    cdef object make_tree
    cdef object make_text

    def __cinit__(self, labels_of, spell=None, make_tree=None, make_text=None, make_pair=None):
        self.heads = LabelTable(labels_of)
        self.labels = LabelTable(spell)
        self.features = LabelTable(sys.intern)
        self.make_tree = make_tree
        self.make_text = make_text

    cdef inline void start(self, bytes line) noexcept:
        self.line = line
        self.at = skip_blanks(<Cursor><const char*>line)
        self.end = <Cursor><const char*>line + len(line)

    cdef inline bint is_skipped(self) noexcept:
        """Whether the line may be blank or a comment."""
        return self.at[0] == c"#" or not is_visible(self.at)

    cdef inline bint takes(self, const char* mark) noexcept:
        """Step over the mark, and the blanks after it, if it comes next."""
        if strncmp(<const char*>self.at, mark, strlen(mark)):
            return False
        self.at = skip_blanks(self.at + strlen(mark))
        return True

    cdef tree(self, Cursor end):
        cdef i64 n_nodes = count_nodes(self.at, end)
        if n_nodes == 0:
            return None
        cdef Cursor first = self.line
        cdef TreeText text = TreeText.__new__(TreeText)
        text.line = self.line
        text.start = self.at - first
        text.end = end - first
        text.labels = self.labels
        self.at = end
        return self.make_tree(text, n_nodes)

    cdef text(self, Cursor end):
        body = decoded(self.at, end).strip()
        self.at = end
        return self.make_text(body)

    cdef head(self):
        """The labels before the first tag or ``index:value``."""
        cdef Cursor start = self.at, item = self.at, at = self.at
        while at < self.end and at[0] != c"|" and at[0] != c"#":
            if at[0] == c":" and is_digit(item[0]):
                at = item
                break
            if is_blank(at[0]):
                item = at + 1
            elif not is_visible(at):
                return None
            at += 1
        self.at = at
        return label_of(self.heads, start, at)

    cdef dict indexed_features(self):
        """As many ``index:value`` items as come next."""
        cdef dict vector = {}
        cdef Cursor at = self.at, colon
        cdef double value
        cdef i64 n = 0
        while is_digit(at[0]):
            while at[0] == c"0" and is_digit(at[1]):
                at += 1
            colon = at
            while is_digit(colon[0]):
                colon += 1
            if colon[0] != c":":
                return None
            name = label_of(self.features, at, colon)
            at = read_number(colon + 1, &value)
            if at == NULL:
                return None
            vector[name] = value
            n += 1
            at = skip_blanks(at)
        self.at = at
        return vector if len(vector) == n else None


cdef i64 count_nodes(Cursor at, Cursor end) noexcept:
    """Those of one tree in which every bracket has a label; or 0 for anything else."""
    cdef i64 n = 0, depth = 0
    while at < end:
        if at[0] == c")":
            depth -= 1
            at = skip_blanks(at + 1)
            if depth <= 0:
                return n if depth == 0 and at == end else 0
            continue
        if at[0] == c"(":
            depth += 1
            at = skip_blanks(at + 1)
        if depth == 0 or at >= end or not is_in_label(at):
            return 0
        at = skip_letters(at, end)
        while at < end and is_in_label(at):
            at += 1
        n += 1
        at = skip_blanks(at)
    return 0


cdef inline bint is_in_label(Cursor at) noexcept:
    return c")" < at[0] < 0xC2 or (at[0] != c"(" and at[0] != c")" and is_visible(at))


@cython.final
cdef class LibsvmReader(Reader):
    """`labels_of` takes the text before the features, and gives None if that is not all labels."""

    def read(self, bytes line not None):
        """Return the line's labels and its vector."""
        self.start(line)
        if self.is_skipped() or (labels := self.head()) is None:
            return None
        vector = self.indexed_features()
        if vector is None or not (self.at == self.end or self.at[0] == c"#"):
            return None
        return labels, vector


@cython.final
cdef class SvmlightTkReader(Reader):
    """`make_tree` takes a function that gives the flat tree, and the number of its nodes."""

    def read(self, bytes line not None):
        """Return the labels, the trees, the vectors, the text, and whether the vectors open with a tag."""
        self.start(line)
        if self.is_skipped() or (labels := self.head()) is None or self.at[0] == c"#":
            return None
        if (trees := self.trees()) is None:
            return None
        text = None
        if self.takes("|BS|"):
            text = self.text(find(c"|", self.at, self.end))
            if not self.takes("|ES|"):
                return None
        cdef bint opens_with_tag = strncmp(<const char*>self.at, "|BV|", 4) == 0
        vectors = [] if self.is_at_end() else self.vectors()
        if vectors is None or not self.is_at_end() or not (trees or vectors):
            return None
        return labels, trees, vectors, text, opens_with_tag

    cdef bint is_at_end(self) noexcept:
        return self.at == self.end or (self.at[0] == c"#" and find(c"|", self.at, self.end) == self.end)

    cdef list trees(self):
        cdef list trees = []
        while self.takes("|BT|"):
            if (tree := self.tree(find(c"|", self.at, self.end))) is None:
                return None
            trees.append(tree)
        return trees if not trees or self.takes("|ET|") else None

    cdef list vectors(self):
        cdef list vectors = []
        while not vectors or self.takes("|BV|"):
            if (vector := self.indexed_features()) is None:
                return None
            vectors.append(vector)
        self.takes("|EV|")
        return vectors


@cython.final
cdef class KlpReader(Reader):
    """`spell` gives a label's one spelling. `make_pair` takes two members and the pair's representations."""

    cdef LabelTable names
    cdef object make_pair
    cdef Arena arena
    cdef double* values  # of a dense vector

    def __cinit__(self, labels_of, spell, make_tree, make_text, make_pair):
        self.names = LabelTable(lambda name: sys.intern(name.strip()))
        self.make_pair = make_pair
        self.arena = Arena()

    def read(self, bytes line not None):
        """Return the line's labels and its example."""
        self.start(line)
        if self.is_skipped():
            return None
        cdef Cursor start = self.at
        self.at = find(c"|", start, self.end)
        labels = label_of(self.heads, start, self.at)
        example = self.example(0)
        return None if example is None or self.at != self.end else (labels, example)

    cdef example(self, int depth):
        if not self.takes("|<|"):
            return self.representations() or None
        if depth == DEEPEST_PAIR or (first := self.member(depth + 1)) is None or not self.takes("|,|"):
            return None
        if (second := self.member(depth + 1)) is None or not self.takes("|>|"):
            return None
        parts = self.representations()
        return None if parts is None else self.make_pair(first, second, parts)

    cdef member(self, int depth):
        self.at = find(c"|", self.at, self.end)  # past its labels
        return self.example(depth)

    cdef dict representations(self):
        cdef dict parts = {}
        cdef Cursor kind, colon, bar
        while self.at[0] == c"|" and self.at[1] == c"B":
            kind = self.at + 2
            bar = find(c"|", kind, self.end)
            if bar == self.end:
                return None
            colon = find(c":", kind, bar)
            name = label_of(self.names, min(colon + 1, bar), bar) or sys.intern(str(len(parts)))
            self.at = skip_blanks(bar + 1)
            if name in parts or (part := self.representation(kind, colon - kind)) is None:
                return None
            parts[name] = part
        return parts

    cdef representation(self, Cursor kind, i64 length):
        cdef Cursor end = find(c"|", self.at, self.end)
        while end < self.end and not is_closing(end, kind, length):
            if end[1] == c"B":
                return None
            end = find(c"|", end + 1, self.end)
        if end == self.end:
            return None
        if is_word(kind, length, "T"):
            part = self.tree(end)
        elif is_word(kind, length, "V"):
            part = self.named_features(end)
        elif is_word(kind, length, "S"):
            part = self.text(end)
        elif is_word(kind, length, "SQ"):
            part = self.tokens(end)
        elif is_word(kind, length, "DV"):
            part = self.dense_vector(end)
        else:
            return None
        self.at = skip_blanks(end + len(b"|E|") + length)
        return part

    cdef dict named_features(self, Cursor end):
        cdef dict vector = {}
        cdef Cursor at = self.at, start, colon
        cdef double value = 0
        cdef i64 n = 0
        while at < end:
            start = colon = at
            while at < end and is_visible(at):
                if at[0] == c":":
                    colon = at
                at += 1
            if colon == start or read_number(colon + 1, &value) != at:
                return None
            vector[label_of(self.features, start, colon)] = value
            n += 1
            at = skip_blanks(at)
        return vector if len(vector) == n else None

    cdef tuple tokens(self, Cursor end):
        cdef list tokens = []
        cdef Cursor at = self.at, start
        while at < end:
            if at[0] != c"(":
                return None
            start = at + 1
            at = start + 1 if start[0] in b"()" else start  # a token may be a bracket
            while at < end and is_in_label(at):
                at += 1
            if at == start or at[0] != c")":
                return None
            tokens.append(label_of(self.labels, start, at))
            at = skip_blanks(at + 1)
        return tuple(tokens)

    cdef dense_vector(self, Cursor end):
        """Numbers between commas, or between blanks, but not both."""
        cdef bint has_commas = find(c",", self.at, end) < end
        cdef Cursor at = self.at, after
        cdef i64 n = 0
        while at < end:
            self.values = <double*>reserve(self.arena, self.values, n + 1, sizeof(double))
            after = read_number(at, self.values + n)
            if after == NULL:
                return None
            n += 1
            at = skip_blanks(after)
            if at < end and (at[0] != c"," if has_commas else at == after):
                return None
            if at[0] == c",":
                at = skip_blanks(at + 1)
        return np.frombuffer(PyBytes_FromStringAndSize(<char*>self.values, n * sizeof(double)))


cdef inline bint is_word(Cursor start, i64 length, const char* word) noexcept:
    return length == <i64>strlen(word) and strncmp(<const char*>start, word, length) == 0


cdef inline bint is_closing(Cursor bar, Cursor kind, i64 length) noexcept:
    if bar[1] != c"E" or length > 2 or (length and kind[0] == 0) or (length == 2 and kind[1] == 0):
        return False
    return strncmp(<const char*>bar + 2, <const char*>kind, length) == 0 and bar[2 + length] == c"|"
