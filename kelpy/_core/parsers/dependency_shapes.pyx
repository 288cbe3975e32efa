"""Builds the tree shapes of a dependency parse, flat, each when it is asked for."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from kelpy._core.support.runtime cimport BLOCK_LIMIT, i32, i64

from sys import intern

cdef enum:
    NONE = -1

cdef enum:  # the fields of kelpy.structures.dependencies.Role that are used here
    TAG, WORD_CLASS, RELATION, TAG_LABEL, RELATION_LABEL, IS_KEPT, N_FIELDS

cdef enum Shape:
    GRCT, LCT, LOCT, CGRCT, CLCT

# Each shape, with its nodes for a word.
cdef dict SHAPES = {
    "grct": (GRCT, 3), "lct": (LCT, 3), "loct": (LOCT, 1), "cgrct": (CGRCT, 3), "clct": (CLCT, 4)
}


cdef struct Word:
    i32 head  # at first the given one, and in the end the nearest kept ancestor
    i32 first_dependent
    i32 next_sibling
    i32 n_dependents
    bint is_kept


@cython.final
@cython.no_gc
cdef class Parse:
    """A head is a token's place, or -1. Heads that make no forest raise a ValueError."""

    cdef tuple lemmas
    cdef tuple roles
    cdef Word* words  # the tokens, then the one that stands above the roots
    cdef i32 top  # the place of that one
    cdef i64 n_kept

    def __cinit__(self, lemmas, roles, list heads not None):
        self.lemmas = tuple(lemmas)
        self.roles = tuple(roles)
        if not len(self.lemmas) == len(self.roles) == len(heads) < BLOCK_LIMIT:
            raise ValueError("every token needs a lemma, a role and a head")
        self.top = len(heads)
        self.words = <Word*>PyMem_Malloc((<size_t>self.top + 1) * sizeof(Word))
        if self.words == NULL:
            raise MemoryError
        cdef i64 place, head
        for place, head in enumerate(tuple(heads)):
            role = self.roles[place]
            if not isinstance(role, tuple) or len(<tuple>role) < N_FIELDS or not NONE <= head < self.top:
                raise ValueError("a token's role is incomplete, or its head does not exist")
            self.words[place].head = self.top if head == NONE else head
            self.words[place].is_kept = (<tuple>role)[IS_KEPT]
            self.n_kept += self.words[place].is_kept
        self.words[self.top].head = NONE
        self.words[self.top].is_kept = True
        self.link(only_kept=False)
        self.skip_dropped_heads()
        self.link(only_kept=True)

    def __dealloc__(self):
        PyMem_Free(self.words)

    cdef void link(self, bint only_kept) noexcept:
        """List each word's dependents, in their order."""
        cdef i32 place
        cdef Word* head
        for place in range(self.top + 1):
            self.words[place].first_dependent = NONE
            self.words[place].n_dependents = 0
        for place in range(self.top - 1, -1, -1):
            if self.words[place].is_kept or not only_kept:
                head = self.words + self.words[place].head
                self.words[place].next_sibling = head.first_dependent
                head.first_dependent = place
                head.n_dependents += 1

    cdef int skip_dropped_heads(self) except -1:
        """Go from the roots down. A word that is never reached hangs from a cycle."""
        cdef i32* reached = <i32*>PyMem_Malloc((<size_t>self.top + 1) * sizeof(i32))
        if reached == NULL:
            raise MemoryError
        cdef i32 place, done = 0, n_reached = 1
        cdef Word* head
        reached[0] = self.top
        while done < n_reached:
            head = self.words + reached[done]
            place = head.first_dependent
            while place != NONE:
                if not head.is_kept:
                    self.words[place].head = head.head
                reached[n_reached] = place
                n_reached += 1
                place = self.words[place].next_sibling
            done += 1
        PyMem_Free(reached)
        if n_reached <= self.top:
            raise ValueError("the heads make a cycle")
        return 0

    def example(self, forms, make_tree):
        """Return the shapes by name, and the "tokens".

        `make_tree` takes a function that gives the flat tree, and the number of its nodes.
        """
        cdef dict example = {}
        cdef i64 place, n_above = 0 if self.words[self.top].n_dependents == 1 else 1
        cdef Builder builder
        for name, (shape, nodes_a_word) in SHAPES.items():
            builder = Builder.__new__(Builder, self)
            builder.shape = shape
            builder.n_nodes = <i64>nodes_a_word * self.n_kept + n_above
            example[name] = make_tree(builder, builder.n_nodes)
        example["tokens"] = tuple([
            (forms[place], self.lemmas[place], self.field(place, TAG))
            for place in range(self.top)
            if self.words[place].is_kept
        ])
        return example

    def crossed_places(self):
        """Return the kept tokens' places in the order of "grct"; or None if that is their own order.

        It differs only where dependencies cross.
        """
        if self.walk_in_order(None):
            return None
        cdef list places = []
        self.walk_in_order(places)
        return places

    cdef int walk_in_order(self, list places) except -1:
        """Return whether the places rise, and add them to the list if there is one."""
        cdef i32 coming, place = self.top, last = NONE
        cdef i32 done = NONE  # the last dependent of `place` that is visited
        cdef bint rising = True
        while True:
            coming = self.next_dependent(place, done)
            if self.is_due(place, done, coming):
                rising = rising and place > last
                last = place
                if places is not None:
                    places.append(place)
            if coming != NONE:
                place = coming
                done = NONE
            elif place != self.top:
                done = place
                place = self.words[place].head
            else:
                return rising

    cdef inline i32 next_dependent(self, i32 place, i32 done) noexcept:
        return self.words[place].first_dependent if done == NONE else self.words[done].next_sibling

    cdef inline bint is_due(self, i32 place, i32 done, i32 coming) noexcept:
        """Whether a word stands between these two of its dependents."""
        return place != self.top and done < place and (coming == NONE or coming > place)

    cdef inline field(self, i64 place, int field):
        return (<tuple>self.roles[place])[field]

    cdef str name(self, i32 place):
        return "*::*" if place == self.top else f"{self.lemmas[place]}::{self.field(place, WORD_CLASS)}"

    cdef lexical(self, i32 place):
        """LEX##cat::n"""
        return intern(f"LEX##{self.lemmas[place]}::{self.field(place, WORD_CLASS)}")

    cdef str composed(self, i32 place):
        """COMP##obj<see::v,cat::n>"""
        return f"COMP##{self.field(place, RELATION)}<{self.name(self.words[place].head)},{self.name(place)}>"


@cython.final
@cython.no_gc
cdef class Nodes:
    """A flat tree in the making."""

    cdef list labels
    cdef bytes arities

    cdef inline int add(self, label, i32 arity) except -1:
        (<i32*><char*>self.arities)[len(self.labels)] = arity
        self.labels.append(label)
        return 0


@cython.final
@cython.no_gc
cdef class Builder:
    """A call gives one shape's labels and arities.

    grct   (relation left-dependents (tag word) right-dependents)
    cgrct  the same, with a composed label for the relation
    lct    (word dependents tag relation)
    clct   (composed dependents tag relation word)
    loct   (word dependents)
    """

    cdef Parse parse
    cdef Shape shape
    cdef i64 n_nodes

    def __cinit__(self, Parse parse not None):
        self.parse = parse

    def __init__(self, parse):
        raise TypeError("only a Parse makes a Builder")

    def __call__(self):
        cdef Nodes nodes = Nodes()
        nodes.labels = []
        nodes.arities = PyBytes_FromStringAndSize(NULL, self.n_nodes * sizeof(i32))
        cdef Word* words = self.parse.words
        cdef i32 top = self.parse.top
        cdef i32 place = top
        cdef i32 done = NONE  # the last dependent of `place` that is built
        cdef i32 coming
        while True:
            coming = self.parse.next_dependent(place, done)
            if self.parse.is_due(place, done, coming):
                self.add_word(nodes, place)
            if coming != NONE:
                place = coming
                done = NONE
            elif place != top:
                self.close_word(nodes, place)
                done = place
                place = words[place].head
            else:
                break
        if words[top].n_dependents != 1:
            nodes.add("ROOT", words[top].n_dependents)
        return tuple(nodes.labels), nodes.arities

    cdef int add_word(self, Nodes nodes, i32 place) except -1:
        """What comes between a word's left and right dependents."""
        if self.shape in (GRCT, CGRCT):
            nodes.add(self.parse.lexical(place), 0)
            nodes.add(self.parse.field(place, TAG_LABEL), 1)
        return 0

    cdef int close_word(self, Nodes nodes, i32 place) except -1:
        """What comes after all its dependents."""
        cdef Parse parse = self.parse
        cdef i32 n_dependents = parse.words[place].n_dependents
        if self.shape in (LCT, CLCT):
            nodes.add(parse.field(place, TAG_LABEL), 0)
            nodes.add(parse.field(place, RELATION_LABEL), 0)
        if self.shape == GRCT:
            nodes.add(parse.field(place, RELATION_LABEL), n_dependents + 1)
        elif self.shape == CGRCT:
            nodes.add(parse.composed(place), n_dependents + 1)
        elif self.shape == LCT:
            nodes.add(parse.lexical(place), n_dependents + 2)
        elif self.shape == CLCT:
            nodes.add(parse.lexical(place), 0)
            nodes.add(parse.composed(place), n_dependents + 3)
        else:
            nodes.add(parse.lexical(place), n_dependents)
        return 0
