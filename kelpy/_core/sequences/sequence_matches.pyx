"""The sequence kernel over the matching tokens alone, for sequences with few matches.

    E₁(i, j) = lead^(i+j)        Eₙ(i, j) = Σ_{i′<i, j′<j} λ^(i−i′) λ^(j−j′) Eₙ₋₁(i′, j′)        Kₙ = λ² Σ Eₙ

The sums run over matches, one for each slot in which two tokens agree. A block lists each letter's
occurrences, so one token of a row meets all the columns in one loop. Each column keeps its earlier matches
in a Fenwick tree over j, whose node k has those with k − lowest_bit(k) ≤ j < k, decayed up to k. A node holds
all the lengths side by side, in SIMD lanes. Within a band of the row, the nodes are scaled by λ^−i, so they
need no decay from one token to the next. Where the columns are short enough, the nodes are scaled by λ^−j
too, and the paths through a tree only add.
"""

# Built twice: see kelpy/_simd.py.

cimport cython
from libc.math cimport pow
from libc.string cimport memset

from kelpy._core.support.int_map cimport IntMap, map_add, map_find, map_reset
from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, increase, load, mul, padded, store
from kelpy._core.support.runtime cimport (
    BLOCK_LIMIT,
    LOOKUP_STEPS,
    Arena,
    check_indices,
    check_pairs,
    check_tile,
    i32,
    i64,
    reserve,
    spend,
)
from kelpy._core.sequences.token_rows cimport (
    LARGEST_SCALE,
    LINE,
    Rule,
    TokenRows,
    length_of,
    letters_of,
    make_rule,
    on_a_line,
)

import numpy as np

cdef enum:
    LONGEST_PATH = 15  # in a tree, that the order of the postings tells from longer ones
    N_SHAPES = (LONGEST_PATH + 1) * (LONGEST_PATH + 1)
    NODES_FOR_A_MATCH = 16  # that one sweep clears in the time of retracing a match

# Over a column. Sums of up to five tokens stay under 1e100, so with the row's scale they fit float64.
cdef double LARGEST_COLUMN_SCALE = 1e190


cdef struct Posting:
    i32 column  # of the tile
    i32 position
    i32 first_node  # of its column's tree
    i32 n_nodes


cdef struct Occurrence:
    Posting posting
    i32 letter  # as the block numbers it
    i32 shape


cdef struct Lists:
    IntMap letters
    i32* starts  # of each letter's postings
    Posting* postings
    i64 n_columns
    i64 n_nodes
    i64 longest  # column
    i64 most_postings  # of one letter


cdef inline i32 shape_of(i64 position, i64 n_nodes) noexcept nogil:
    """The lengths of a match's two paths through its tree, as one number."""
    cdef i32 n_read = 0, n_written = 0
    cdef i64 k = position
    while k:
        n_read += 1
        k &= k - 1
    k = position + 1
    while k < n_nodes:
        n_written += 1
        k += k & -k
    return min(n_read, LONGEST_PATH) * (LONGEST_PATH + 1) + min(n_written, LONGEST_PATH)


cdef int make_lists(Lists* lists, Arena arena, TokenRows tokens, const i64* columns, i64 n) except -1 nogil:
    """It reuses the memory of any earlier lists."""
    cdef i64 c, position, slot, length, n_found = 0
    cdef const i32* letters
    lists.n_columns = n
    lists.n_nodes = 0
    lists.longest = 0
    for c in range(n):
        lists.n_nodes += length_of(tokens, columns[c])
        lists.longest = max(lists.longest, length_of(tokens, columns[c]))
    if max(n, <double>lists.n_nodes * tokens.n_slots) >= BLOCK_LIMIT:
        raise MemoryError("these sequences are too long for lists of matches")
    cdef Occurrence* found = <Occurrence*>arena.take(lists.n_nodes * tokens.n_slots, sizeof(Occurrence))
    cdef i64 first_node = 0
    map_reset(&lists.letters, arena, lists.longest)
    for c in range(n):
        letters = letters_of(tokens, columns[c])
        length = length_of(tokens, columns[c])
        for position in range(length):
            for slot in range(tokens.n_slots):
                if letters[slot] >= 0:
                    found[n_found] = Occurrence(
                        posting=Posting(column=c, position=position, first_node=first_node, n_nodes=length),
                        letter=map_add(&lists.letters, arena, letters[slot]),
                        shape=shape_of(position, length),
                    )
                    n_found += 1
            letters += tokens.n_slots
        first_node += length
        spend(arena, LOOKUP_STEPS * length * tokens.n_slots)
    sort_postings(lists, arena, found, n_found)
    arena.release(found)
    return 0


cdef int sort_postings(Lists* lists, Arena arena, const Occurrence* found, i64 n) except -1 nogil:
    """By letter, and then by shape, so that the processor foresees where each path ends."""
    cdef i32 shape_starts[N_SHAPES + 1]
    cdef i32* by_shape = <i32*>arena.take(n, sizeof(i32))
    cdef i64 k, n_letters = lists.letters.size
    cdef const Occurrence* occurrence
    lists.starts = <i32*>reserve(arena, lists.starts, n_letters + 1, sizeof(i32))
    lists.postings = <Posting*>reserve(arena, lists.postings, n, sizeof(Posting))
    memset(shape_starts, 0, sizeof(shape_starts))
    memset(lists.starts, 0, (n_letters + 1) * sizeof(i32))
    for k in range(n):
        shape_starts[found[k].shape + 1] += 1
        lists.starts[found[k].letter] += 1
    for k in range(N_SHAPES):
        shape_starts[k + 1] += shape_starts[k]
    for k in range(n):
        by_shape[shape_starts[found[k].shape]] = k
        shape_starts[found[k].shape] += 1
    lists.most_postings = 0
    for k in range(n_letters):
        lists.most_postings = max(lists.most_postings, lists.starts[k])
    for k in range(n_letters):
        lists.starts[k + 1] += lists.starts[k]
    for k in reversed(range(n)):  # each letter's end moves back to its start
        occurrence = found + by_shape[k]
        lists.starts[occurrence.letter] -= 1
        lists.postings[lists.starts[occurrence.letter]] = occurrence.posting
    arena.release(by_shape)
    return 0


cdef struct Run:
    # The postings of one of the row's letters.
    const Posting* postings
    i64 size


cdef struct Token:
    # Of the row.
    const Run* runs
    i64 n_slots
    double lead  # lead^i
    double decay  # λ^i, from its band's start
    bint is_last


@cython.final
cdef class Walk:
    """Takes rows through some lists, one at a time."""

    cdef Arena arena
    cdef Rule rule
    cdef const Lists* lists
    cdef i64 depth  # the longest subsequence that can match
    cdef i64 width  # of a node, which has the lengths below `depth`
    cdef double* room  # of the nodes and the totals
    cdef double* nodes  # all 0 between rows
    cdef double* totals  # for each column, Σ Eₙ from n = 2, as wide as a node
    cdef double* endings  # Eₙ for each match of one token, likewise, from n = 1
    cdef Run* runs  # for each of the row's slots
    cdef double* decays  # λ^j
    cdef double* leads  # lead^j
    cdef double* scaled_leads  # (lead / λ)^j
    cdef i64 n_powers
    cdef bint is_scaled  # along the columns

    def __cinit__(self, parameters):
        self.arena = Arena()
        self.rule = make_rule(parameters)

    cdef int begin(self, const Lists* lists, i64 longest_row, i64 n_slots) except -1 nogil:
        cdef i64 j
        self.lists = lists
        self.depth = max(1, min(self.rule.max_length, lists.longest, longest_row))
        self.width = padded(self.depth - 1)
        self.room = self.zeros(self.room, (lists.n_nodes + lists.n_columns) * self.width + LINE)
        self.nodes = on_a_line(self.room)
        self.totals = self.nodes + lists.n_nodes * self.width
        self.endings = <double*>reserve(
            self.arena, self.endings, n_slots * lists.most_postings * self.width + 1, sizeof(double)
        )
        self.runs = <Run*>reserve(self.arena, self.runs, longest_row * n_slots, sizeof(Run))
        self.decays = <double*>reserve(self.arena, self.decays, lists.longest, sizeof(double))
        self.leads = <double*>reserve(self.arena, self.leads, lists.longest, sizeof(double))
        self.scaled_leads = <double*>reserve(self.arena, self.scaled_leads, lists.longest, sizeof(double))
        for j in range(self.n_powers, lists.longest):
            self.decays[j] = pow(self.rule.lam, j)
            self.leads[j] = pow(self.rule.lead, j)
            self.scaled_leads[j] = pow(self.rule.lead / self.rule.lam, j)
        self.is_scaled = self.width == LANES and pow(self.rule.lam, lists.longest) * LARGEST_COLUMN_SCALE > 1
        self.n_powers = max(self.n_powers, lists.longest)
        return 0

    cdef double* zeros(self, double* array, i64 count) except NULL nogil:
        array = <double*>reserve(self.arena, array, count, sizeof(double))
        memset(array, 0, count * sizeof(double))
        return array

    cdef int fill_row(self, TokenRows tokens, i64 sequence, double* out) except -1 nogil:
        cdef i64 i, n_matches = 0, n_here, length = length_of(tokens, sequence)
        cdef i64 band_start = 0
        cdef double decay = 1  # λ^(i − band_start)
        cdef double lead = 1
        cdef Run* runs = self.runs
        memset(out, 0, self.lists.n_columns * sizeof(double))
        if min(length, self.depth) < self.rule.min_length:
            return 0
        for i in range(length):
            n_here = self.find_runs(runs, letters_of(tokens, sequence) + i * tokens.n_slots, tokens.n_slots)
            if n_here:
                if decay * LARGEST_SCALE < 1:
                    if n_matches:
                        self.rescale(pow(self.rule.lam, i - band_start))
                    band_start = i
                    decay = 1
                self.advance(Token(runs, tokens.n_slots, lead, decay, i + 1 == length), out)
                n_matches += n_here
            runs += tokens.n_slots
            decay *= self.rule.lam
            lead *= self.rule.lead
            if decay * LARGEST_SCALE < 1:
                decay = 0  # the next match starts a band, and a subnormal number would be slow
            spend(self.arena, LOOKUP_STEPS * tokens.n_slots + 2 * n_here * (1 + self.width))
        if n_matches:
            self.clear(length * tokens.n_slots, n_matches)
            self.collect(out)
        spend(self.arena, self.lists.n_columns * self.depth)
        return 0

    cdef i64 find_runs(self, Run* runs, const i32* letters, i64 n_slots) noexcept nogil:
        """Return the token's number of matches."""
        cdef i64 slot, n_matches = 0
        cdef i32 letter
        for slot in range(n_slots):
            letter = map_find(&self.lists.letters, letters[slot]) if letters[slot] >= 0 else -1
            runs[slot] = Run(NULL, 0)
            if letter >= 0:
                runs[slot].postings = self.lists.postings + self.lists.starts[letter]
                runs[slot].size = self.lists.starts[letter + 1] - self.lists.starts[letter]
                n_matches += runs[slot].size
        return n_matches

    cdef void advance(self, Token token, double* out) noexcept nogil:
        """Constants give the usual cases loops of their own."""
        if self.is_scaled:
            advance(self, token, out, LANES, True)
        elif self.width == LANES:
            advance(self, token, out, LANES, False)
        else:
            advance(self, token, out, self.width, False)

    cdef int rescale(self, double factor) except -1 nogil:
        cdef double* nodes = self.nodes
        cdef i64 k, size = self.lists.n_nodes * self.width
        for k in range(size):
            nodes[k] *= factor
        return spend(self.arena, size)

    cdef void clear(self, i64 n_runs, i64 n_matches) noexcept nogil:
        cdef i64 r, p, k, n, width = self.width
        cdef double* nodes = self.nodes
        cdef Posting posting
        if NODES_FOR_A_MATCH * n_matches > self.lists.n_nodes:
            memset(nodes, 0, self.lists.n_nodes * width * sizeof(double))
            return
        for r in range(n_runs):
            for p in range(self.runs[r].size):
                posting = self.runs[r].postings[p]
                for n in range(width // LANES):
                    k = posting.position + 1
                    while k < posting.n_nodes:
                        store(nodes + (posting.first_node + k) * width + LANES * n, all_lanes(0))
                        k += k & -k

    cdef void collect(self, double* out) noexcept nogil:
        """Add the longer subsequences to the single tokens, which `out` has."""
        cdef i64 c, n, width = self.width, n_columns = self.lists.n_columns
        cdef double* totals = self.totals
        cdef double lam_squared = self.rule.lam * self.rule.lam
        if self.rule.min_length > 1:
            memset(out, 0, n_columns * sizeof(double))
        for n in range(max(self.rule.min_length, 2) - 2, self.depth - 1):
            for c in range(n_columns):
                out[c] += totals[c * width + n]
        for c in range(n_columns):
            out[c] *= lam_squared
        memset(totals, 0, n_columns * width * sizeof(double))


cdef inline void advance(Walk walk, Token token, double* out, i64 width, bint is_scaled) noexcept nogil:
    """All of a token's matches read the trees before any writes, so they do not extend each other."""
    cdef double* endings = walk.endings
    cdef i64 slot
    for slot in range(token.n_slots):
        read_trees(walk, token, token.runs[slot], endings, out, width, is_scaled)
        endings += token.runs[slot].size * width
    if token.is_last:
        return
    endings = walk.endings
    for slot in range(token.n_slots):
        write_trees(walk, token.runs[slot], endings, width, is_scaled)
        endings += token.runs[slot].size * width


cdef inline void read_trees(
    Walk walk, Token token, Run run, double* endings, double* out, i64 width, bint is_scaled
) noexcept nogil:
    """Each sum goes one place up in `endings`. The last lands on the next match's E₁, and is not needed."""
    cdef const double* decays = walk.decays
    cdef const double* leads = walk.leads
    cdef const double* starts = walk.scaled_leads if is_scaled else walk.leads
    cdef const double* nodes = walk.nodes
    cdef double* totals = walk.totals
    cdef const double* tree
    cdef double decay, scaled_lead = token.lead / token.decay
    cdef Lanes shorter, node
    cdef Posting posting
    cdef i64 p, n, k
    for p in range(run.size):
        posting = run.postings[p]
        out[posting.column] += token.lead * leads[posting.position]
        endings[0] = scaled_lead * starts[posting.position]
        decay = token.decay * decays[posting.position] if is_scaled else token.decay
        for n in range(width // LANES):
            tree = nodes + posting.first_node * width + LANES * n
            shorter = all_lanes(0)
            k = posting.position
            while k:
                node = load(tree + k * width)
                if not is_scaled:
                    node = mul(all_lanes(decays[posting.position - k]), node)
                shorter = add(shorter, node)
                k &= k - 1
            store(endings + LANES * n + 1, shorter)
            increase(totals + posting.column * width + LANES * n, mul(all_lanes(decay), shorter))
        endings += width


cdef inline void write_trees(
    Walk walk, Run run, const double* endings, i64 width, bint is_scaled
) noexcept nogil:
    cdef const double* decays = walk.decays
    cdef double* nodes = walk.nodes
    cdef double* tree
    cdef Lanes ending
    cdef Posting posting
    cdef i64 p, n, k
    for p in range(run.size):
        posting = run.postings[p]
        for n in range(width // LANES):
            tree = nodes + posting.first_node * width + LANES * n
            ending = load(endings + LANES * n)
            k = posting.position + 1
            while k < posting.n_nodes:
                if is_scaled:
                    increase(tree + k * width, ending)
                else:
                    increase(tree + k * width, mul(all_lanes(decays[k - posting.position]), ending))
                k += k & -k
        endings += width


@cython.final
cdef class MatchBlock:
    """The sequences `columns`, listed by their letters."""

    cdef Arena arena
    cdef Lists lists

    def __cinit__(self, TokenRows tokens not None, const i64[::1] columns not None):
        check_indices(columns, tokens.n_sequences)
        self.arena = Arena()
        with nogil:
            make_lists(&self.lists, self.arena, tokens, &columns[0], columns.shape[0])

    def fill(
        self, TokenRows tokens not None, const i64[::1] rows not None, double[:, ::1] out not None, parameters
    ):
        """Fill `out` with the rows against these columns."""
        check_indices(rows, tokens.n_sequences)
        check_tile(out, rows.shape[0], self.lists.n_columns)
        cdef Walk walk = Walk(parameters)
        cdef i64 r, longest = 0
        with nogil:
            for r in range(rows.shape[0]):
                longest = max(longest, length_of(tokens, rows[r]))
            walk.begin(&self.lists, longest, tokens.n_slots)
            for r in range(rows.shape[0] if self.lists.n_columns else 0):
                walk.fill_row(tokens, rows[r], &out[r, 0])


def paired(
    TokenRows tokens not None, const i64[::1] rows not None,
    TokenRows other not None, const i64[::1] columns not None, parameters,
):
    """Return the value of each row with its column in `other`."""
    check_pairs(rows, tokens.n_sequences, columns, other.n_sequences)
    cdef Walk walk = Walk(parameters)
    result = np.empty(rows.shape[0])
    cdef double[::1] values = result
    cdef Lists lists
    cdef i64 k
    memset(&lists, 0, sizeof(Lists))
    with nogil:
        for k in range(rows.shape[0]):
            make_lists(&lists, walk.arena, other, &columns[k], 1)
            walk.begin(&lists, length_of(tokens, rows[k]), tokens.n_slots)
            walk.fill_row(tokens, rows[k], &values[k])
    return result
