"""The sequence kernel over the matching tokens alone, for short sequences with few matches.

    E₁(i, j) = lead^(i+j)        Eₙ(i, j) = Σ_{i′<i, j′<j} λ^(i−i′) λ^(j−j′) Eₙ₋₁(i′, j′)        Kₙ = λ² Σ Eₙ

The sums run over matches, one for each slot in which two tokens agree. A block lists each letter's
occurrences and, for each pair of letters, the *edges* from an occurrence of one to a later one of the other.
So two letters of a row extend the subsequences of all the columns in one loop, without a branch.
"""

cimport cython
from libc.math cimport pow

from kelpy._core.support.int_map cimport IntMap, map_add, map_find, map_reset, pair_key
from kelpy._core.support.runtime cimport (
    BLOCK_LIMIT,
    LOOKUP_STEPS,
    Arena,
    check_indices,
    i32,
    i64,
    reserve,
    spend,
)
from kelpy._core.sequences.token_rows cimport Rule, TokenRows, length_of, letters_of, make_rule

cdef enum:
    # Guesses, for the first sizes of the hash tables.
    USUAL_LETTERS = 64
    USUAL_LIST_LENGTH = 4


cdef struct Occurrence:
    i32 letter  # as the block numbers it
    i32 position
    i64 place  # in a column, its rank among the letter's; in a row, the offset of its Eₙ


cdef struct Posting:
    i64 column  # of the tile
    double start  # lead^j


cdef struct Edge:
    i32 source  # ranks among the two letters' postings
    i32 target
    double weight  # λ^(j−j′)


@cython.final
cdef class MatchBlock:
    """The sequences `columns`, which go to the columns `places` of a tile."""

    cdef Arena arena
    cdef Rule rule
    cdef i64 width  # that a tile must have
    cdef i64 longest  # subsequence that can match
    cdef IntMap letters
    cdef i32* posting_starts
    cdef Posting* postings
    cdef IntMap lists  # by pair_key(earlier letter, later letter)
    cdef i32* edge_starts
    cdef Edge* edges

    def __cinit__(
        self, TokenRows tokens not None, const i64[::1] columns not None, const i64[::1] places not None,
        parameters,
    ):
        check_indices(columns, tokens.n_sequences)
        check_indices(places, BLOCK_LIMIT)
        if columns.shape[0] != places.shape[0]:
            raise ValueError("every column needs a place")
        self.arena = Arena()
        self.rule = make_rule(parameters)
        cdef i64 k, n_occurrences = 0, longest = 0
        cdef double n_edges = 0
        for k in range(columns.shape[0]):
            n_occurrences += length_of(tokens, columns[k]) * tokens.n_slots
            n_edges += (<double>length_of(tokens, columns[k]) * tokens.n_slots) ** 2 / 2
            longest = max(longest, length_of(tokens, columns[k]))
            self.width = max(self.width, places[k] + 1)
        if max(n_edges, n_occurrences) >= BLOCK_LIMIT:
            raise MemoryError("these sequences are too long for lists of matches")
        self.longest = min(longest, self.rule.max_length)
        cdef Arena scratch = Arena()
        cdef Occurrence* found = <Occurrence*>scratch.take(n_occurrences, sizeof(Occurrence))
        cdef i64* ends = <i64*>scratch.zeros(columns.shape[0] + 1, sizeof(i64))
        with nogil:
            self.list_postings(scratch, tokens, columns, places, found, ends, n_occurrences)
            if self.longest > 1:
                self.list_edges(scratch, found, ends, columns.shape[0], <i64>n_edges + 1, longest)
            else:  # no subsequence is extended, so every search for a list must fail
                map_reset(&self.lists, self.arena, 0)

    cdef int list_postings(
        self, Arena scratch, TokenRows tokens, const i64[::1] columns, const i64[::1] places,
        Occurrence* found, i64* ends, i64 most,
    ) except -1 nogil:
        cdef i32* counts = <i32*>scratch.zeros(most, sizeof(i32))
        cdef const i32* letters
        cdef i64 c, k, n = 0
        cdef i32 letter
        map_reset(&self.letters, self.arena, USUAL_LETTERS)
        for c in range(columns.shape[0]):
            letters = letters_of(tokens, columns[c])
            for k in range(length_of(tokens, columns[c]) * tokens.n_slots):
                if letters[k] >= 0:
                    letter = map_add(&self.letters, self.arena, letters[k])
                    found[n] = Occurrence(letter=letter, position=k // tokens.n_slots, place=counts[letter])
                    counts[letter] += 1
                    n += 1
            ends[c + 1] = n
        self.posting_starts = <i32*>self.arena.zeros(self.letters.size + 1, sizeof(i32))
        self.postings = <Posting*>self.arena.take(n, sizeof(Posting))
        for letter in range(self.letters.size):
            self.posting_starts[letter + 1] = self.posting_starts[letter] + counts[letter]
        for c in range(columns.shape[0]):
            for k in range(ends[c], ends[c + 1]):
                self.postings[self.posting_starts[found[k].letter] + found[k].place] = Posting(
                    column=places[c], start=lead_decay(self.rule.lead, found[k].position)
                )
        return 0

    cdef int list_edges(
        self, Arena scratch, const Occurrence* found, const i64* ends, i64 n_columns, i64 most, i64 longest
    ) except -1 nogil:
        """Number and count the lists in one pass, and fill them in a second."""
        cdef i32* list_of = <i32*>scratch.take(most, sizeof(i32))  # for each edge
        cdef i32* counts = <i32*>scratch.zeros(most, sizeof(i32))
        cdef const double* powers = powers_of(self.rule.lam, longest, scratch)
        cdef i64 c, p, q, n = 0
        cdef double weight
        map_reset(&self.lists, self.arena, most // USUAL_LIST_LENGTH)
        for c in range(n_columns):
            for q in range(ends[c], ends[c + 1]):
                p = ends[c]
                while found[p].position < found[q].position:
                    list_of[n] = map_add(&self.lists, self.arena, pair_key(found[p].letter, found[q].letter))
                    counts[list_of[n]] += 1
                    n += 1
                    p += 1
                spend(scratch, LOOKUP_STEPS * (q - ends[c]))
        self.edge_starts = <i32*>self.arena.zeros(self.lists.size + 1, sizeof(i32))
        self.edges = <Edge*>self.arena.take(n, sizeof(Edge))
        cdef i32* list_ends = counts  # of the edges placed so far: it takes over that memory
        for p in range(self.lists.size):
            self.edge_starts[p + 1] = self.edge_starts[p] + counts[p]
            list_ends[p] = self.edge_starts[p]
        n = 0
        for c in range(n_columns):
            for q in range(ends[c], ends[c + 1]):
                p = ends[c]
                while found[p].position < found[q].position:
                    weight = powers[found[q].position - found[p].position]
                    self.edges[list_ends[list_of[n]]] = Edge(
                        source=<i32>found[p].place, target=<i32>found[q].place, weight=weight
                    )
                    list_ends[list_of[n]] += 1
                    n += 1
                    p += 1
        return 0

    def fill(
        self, TokenRows tokens not None, const i64[::1] rows not None, const i64[::1] places not None,
        double[:, ::1] out not None,
    ):
        """Overwrite the rows `places` of `out`. Columns that the block lacks get 0."""
        check_indices(rows, tokens.n_sequences)
        check_indices(places, out.shape[0])
        if rows.shape[0] != places.shape[0] or out.shape[1] < self.width:
            raise ValueError("every row and column needs a place in the tile")
        cdef Arena arena = Arena()
        cdef Row row
        cdef i64 r, k, longest = 0
        for r in range(rows.shape[0]):
            longest = max(longest, length_of(tokens, rows[r]))
        row.found = <Occurrence*>arena.take(longest * tokens.n_slots, sizeof(Occurrence))
        row.powers = powers_of(self.rule.lam, longest, arena)
        row.sums = NULL
        with nogil:
            for r in range(rows.shape[0]):
                row.out = &out[places[r], 0]
                for k in range(out.shape[1]):
                    row.out[k] = 0
                if self.longest >= self.rule.min_length:
                    self.find_letters(&row, arena, tokens, rows[r])
                    for k in range(row.n_found):
                        spend(arena, self.longest * self.advance(&row, k))

    cdef int find_letters(self, Row* row, Arena arena, TokenRows tokens, i64 sequence) except -1 nogil:
        cdef const i32* letters = letters_of(tokens, sequence)
        cdef i64 k, size = 0
        cdef i32 letter
        row.n_found = 0
        for k in range(length_of(tokens, sequence) * tokens.n_slots):
            letter = map_find(&self.letters, letters[k]) if letters[k] >= 0 else -1
            if letter >= 0:
                row.found[row.n_found] = Occurrence(letter=letter, position=k // tokens.n_slots, place=size)
                row.n_found += 1
                size += self.longest * (self.posting_starts[letter + 1] - self.posting_starts[letter])
        row.sums = <double*>reserve(arena, row.sums, size, sizeof(double))
        return 0

    cdef i64 advance(self, const Row* row, i64 k) noexcept nogil:
        # Constant arguments let the compiler unroll the usual cases.
        if self.longest == 2:
            return extend(self, row, k, 2)
        if self.longest == 3:
            return extend(self, row, k, 3)
        if self.longest == 4:
            return extend(self, row, k, 4)
        if self.longest == 5:
            return extend(self, row, k, 5)
        return extend(self, row, k, self.longest)


cdef struct Row:
    Occurrence* found  # its letters that the block has
    i64 n_found
    double* sums  # for each of those, each posting and each length: Eₙ
    const double* powers  # of λ
    double* out


cdef inline i64 extend(MatchBlock block, const Row* row, i64 k, i64 longest) noexcept nogil:
    """Find Eₙ for every match of the row's k-th letter, add it to the tile, and return the steps taken."""
    cdef Occurrence here = row.found[k]
    cdef const Posting* postings = block.postings + block.posting_starts[here.letter]
    cdef i64 n_postings = block.posting_starts[here.letter + 1] - block.posting_starts[here.letter]
    cdef double* sums = row.sums + here.place
    cdef const double* source
    cdef double* target
    cdef const Edge* edges = block.edges
    cdef double total, decay, weight, start = lead_decay(block.rule.lead, here.position)
    cdef i64 p, n, e, found, earlier = 0, steps = n_postings + k, skipped = block.rule.min_length - 1
    for p in range(n_postings):
        sums[p * longest] = start * postings[p].start
        for n in range(1, longest):
            sums[p * longest + n] = 0
    while row.found[earlier].position < here.position:
        found = map_find(&block.lists, pair_key(row.found[earlier].letter, here.letter))
        if found >= 0:
            decay = row.powers[here.position - row.found[earlier].position]
            source = row.sums + row.found[earlier].place
            for e in range(block.edge_starts[found], block.edge_starts[found + 1]):
                weight = decay * edges[e].weight
                target = sums + edges[e].target * longest
                for n in range(1, longest):
                    target[n] += weight * source[edges[e].source * longest + n - 1]
            steps += block.edge_starts[found + 1] - block.edge_starts[found]
        earlier += 1
    cdef double lam_squared = block.rule.lam * block.rule.lam
    for p in range(n_postings):
        total = sums[p * longest + longest - 1]
        for n in range(longest - 1):
            if n >= skipped:
                total += sums[p * longest + n]
        row.out[postings[p].column] += lam_squared * total
    return steps


cdef inline double lead_decay(double lead, i32 position) noexcept nogil:
    return 1 if lead == 1 else pow(lead, position)  # the usual lead is spared a call


cdef double* powers_of(double base, i64 count, Arena arena) except NULL nogil:
    cdef double* powers = <double*>arena.take(count, sizeof(double))
    cdef i64 k
    for k in range(count):
        powers[k] = pow(base, k)
    return powers
