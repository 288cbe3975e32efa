"""Reads a well-formed CoNLL-U file from its UTF-8.

It gives None for a file that is malformed or unusual. The Python parser then reads it, and words the error.
"""

cimport cython

from kelpy._core.parsers.label_table cimport LabelTable, label_of
from kelpy._core.parsers.scanning cimport Cursor, decoded, find, is_blank, is_digit, is_visible
from kelpy._core.support.runtime cimport Arena, i64, spend

cdef enum:
    ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, N_FIELDS

cdef enum:
    MOST_COLUMNS = 64
    MOST_DIGITS = 9  # of an id
    WORK_PER_LINE = 300  # for `spend`


cdef struct Cell:
    Cursor start
    Cursor end


@cython.final
cdef class Reader:
    """`places` has the column of each field from ID to DEPREL, or -1 for one that the file lacks.

    `key_of` gives a comment's key, from the text before its "=". `role_of` takes UPOS, XPOS and DEPREL.
    """

    cdef i64 n_columns
    cdef i64[N_FIELDS] places
    cdef Cell[MOST_COLUMNS] cells
    cdef LabelTable texts
    cdef LabelTable keys
    cdef object role_of
    cdef list sentences
    cdef dict metadata  # of the sentence to come
    cdef list lines, forms, lemmas, roles, heads  # of the sentence's tokens

    def __cinit__(self, i64 n_columns, places, key_of, role_of):
        self.n_columns = n_columns
        if len(places) != N_FIELDS or not all([-1 <= place < n_columns for place in places]):
            raise ValueError("each field needs the place of its column, or -1")
        for field in range(N_FIELDS):
            self.places[field] = places[field]
        self.texts = LabelTable(lambda text: text.strip() or text)  # a word may be nothing but a space
        self.keys = LabelTable(key_of)
        self.role_of = role_of

    def read(self, bytes data not None, str columns_key, str declared):
        """Return each sentence's metadata, and its tokens' lines, forms, lemmas, roles and heads.

        A comment with `columns_key` is no metadata, and must have the value `declared`.
        """
        cdef Arena arena = Arena()
        cdef Cursor start = data, line_end, end
        cdef Cursor stop = start + len(data)
        cdef i64 number = 0
        if not 2 <= self.n_columns <= MOST_COLUMNS:
            return None
        self.sentences = []
        self.metadata = {}
        while start < stop:
            number += 1
            end = line_end = find(c"\n", start, stop)
            while start < end and is_blank(start[0]):
                start += 1
            while start < end and is_blank((end - 1)[0]):
                end -= 1
            if start < end and start[0] == c"#":
                if find(c"\t", start, end) < end and c"A" <= start[1] <= c"Z":  # perhaps an id of #DIV/0!
                    return None
                self.read_comment(start + 1, end)
                if self.metadata.pop(columns_key, declared) != declared:
                    return None
            elif start < end and not (self.split(start, end) and self.read_token(number)):
                return None
            start = line_end + 1
            spend(arena, WORK_PER_LINE)
        return self.sentences

    cdef int read_comment(self, Cursor start, Cursor end) except -1:
        cdef Cursor equals = find(c"=", start, end)
        if equals < end and (key := label_of(self.keys, start, equals)):
            self.metadata[key] = decoded(equals + 1, end).strip()
        return 0

    cdef bint split(self, Cursor start, Cursor end) noexcept:
        """Whether the line has its number of cells, with no space that would hide the first or last."""
        cdef i64 last = 0
        cdef Cursor at = start
        self.cells[0].start = start
        while at < end:
            if at[0] == c"\t":
                self.cells[last].end = at
                last += 1
                if last == self.n_columns:
                    return False
                self.cells[last].start = at + 1
            at += 1
        self.cells[last].end = end
        return last + 1 == self.n_columns and is_visible(start) and is_visible(self.cells[last].start)

    cdef bint read_token(self, i64 number) except -1:
        cdef i64 field
        if self.places[ID] < 0 or self.places[HEAD] < 0:
            return False
        if is_range_or_empty_node(self.cells[self.places[ID]]):
            return True
        for field in range(N_FIELDS):
            if self.places[field] >= 0 and is_empty(self.cells[self.places[field]]):
                return False
        cdef i64 token_id = whole_number(self.cells[self.places[ID]])
        cdef i64 head = whole_number(self.cells[self.places[HEAD]])
        if token_id == 1:
            self.start_sentence()
        if not self.sentences or token_id != len(self.forms) + 1 or head < 0:
            return False
        form = self.text(FORM)
        lemma = self.text(LEMMA)
        self.lines.append(number)
        self.forms.append(form)
        self.lemmas.append(form if lemma == "_" else lemma)
        self.roles.append(self.role_of(self.text(UPOS), self.text(XPOS), self.text(DEPREL)))
        self.heads.append(head - 1)
        return True

    cdef int start_sentence(self) except -1:
        self.lines = []
        self.forms = []
        self.lemmas = []
        self.roles = []
        self.heads = []
        self.sentences.append((self.metadata, self.lines, self.forms, self.lemmas, self.roles, self.heads))
        self.metadata = {}
        return 0

    cdef inline str text(self, i64 field):
        cdef i64 place = self.places[field]
        return "_" if place < 0 else <str>label_of(self.texts, self.cells[place].start, self.cells[place].end)


cdef inline bint is_empty(Cell cell) noexcept:
    return cell.start == cell.end


cdef inline Cursor skip_digits(Cursor at) noexcept:
    while is_digit(at[0]):
        at += 1
    return at


cdef inline bint is_range_or_empty_node(Cell cell) noexcept:
    """Such as 3-4 or 3.1"""
    cdef Cursor mark = skip_digits(cell.start)
    if mark == cell.start or not (mark[0] == c"-" or (mark[0] == c"." and mark[1] != c"0")):
        return False
    return mark + 1 < cell.end and skip_digits(mark + 1) == cell.end


cdef inline i64 whole_number(Cell cell) noexcept:
    """The value of a cell of digits, or else -1."""
    cdef i64 k, value = 0
    if cell.end - cell.start > MOST_DIGITS or skip_digits(cell.start) != cell.end:
        return -1
    for k in range(cell.end - cell.start):
        value = 10 * value + (cell.start[k] - c"0")
    return value
