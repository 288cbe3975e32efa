"""The sequence kernel's dense recursion (Bunescu and Mooney 2005), on four pairs at once in SIMD lanes.

    E₁(i, j) = c(sᵢ, tⱼ) lead^(i+j)        Eₙ(i, j) = c(sᵢ, tⱼ) Aₙ₋₁(i, j)
    Aₙ(i, j) = Σ_{i′<i, j′<j} λ^(i−i′) λ^(j−j′) Eₙ(i′, j′)        Kₙ = λ² Σᵢⱼ Eₙ(i, j)

Eₙ sums the common subsequences of length n that end at sᵢ and tⱼ. Only one row of each Aₙ is kept.
Within a band of columns, E and A are scaled by λ^−j, so the running sums along a row need no multiplication,
whose latency would set the pace. c counts the slots that agree, unless a table of similarities gives it.
"""

# Built twice: see kelpy/_simd.py.

cimport cython
from libc.math cimport log, pow
from libc.string cimport memset

from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, load, mul, store, where_equal
from kelpy._core.support.runtime cimport (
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
    Rule,
    Table,
    TokenRows,
    length_of,
    letters_of,
    make_rule,
    make_table,
)

import numpy as np

cdef enum:
    UNROLLED = 6  # up to this max_length, the running sums of all the lengths stay in registers
    WIDEST_BAND = 64  # columns; enough that rescaling between bands costs little
    LOG_LARGEST_SCALE = 23  # keeps the scale within a band under e^23, about 1e10

# A letter of -1, and padding, become these, which match nothing.
cdef double ROW_BLANK = -1, COLUMN_BLANK = -2


cdef struct Band:
    i64 width
    double starts[WIDEST_BAND]  # (lead / λ)^j
    double decays[WIDEST_BAND + 1]  # λ^j
    double lead  # lead^width


cdef void measure_band(Band* band, double lam, double lead) noexcept nogil:
    cdef i64 j
    band.width = WIDEST_BAND
    if lam < 1:
        band.width = <i64>min(<double>WIDEST_BAND, 1 - LOG_LARGEST_SCALE / log(lam))
    band.lead = pow(lead, band.width)
    band.decays[0] = 1
    for j in range(band.width):
        band.starts[j] = pow(lead / lam, j)
        band.decays[j + 1] = pow(lam, j + 1)


@cython.final
cdef class Sweep:
    cdef Arena arena
    cdef Rule rule
    cdef Band band
    cdef i64 n_slots  # that both sides have
    cdef double* row  # packed: [token][slot][lane]
    cdef double* column
    cdef double* sums  # Aₙ, packed: [token][length][lane]
    cdef double* counts  # c for one row token
    cdef double* lefts  # the running sums, beyond UNROLLED
    cdef double totals[LANES]
    cdef Table table

    def __cinit__(self, TokenRows rows, TokenRows columns, parameters, const double[:, ::1] similarities):
        self.arena = Arena()
        self.rule = make_rule(parameters)
        self.table = make_table(similarities, rows, columns)
        self.n_slots = min(rows.n_slots, columns.n_slots)
        measure_band(&self.band, self.rule.lam, self.rule.lead)

    cdef i64 pack(self, double** packed, TokenRows source, const i64* four, double blank) except -1 nogil:
        """Interleave four sequences, and return the length of the longest."""
        cdef i64 lane, k, slot, n = 0
        cdef const i32* letters
        cdef i32 letter
        cdef double* target
        for lane in range(LANES):
            n = max(n, length_of(source, four[lane]))
        packed[0] = <double*>reserve(self.arena, packed[0], LANES * n * self.n_slots, sizeof(double))
        target = packed[0]
        for k in range(LANES * n * self.n_slots):
            target[k] = blank
        for lane in range(LANES):
            letters = letters_of(source, four[lane])
            for k in range(length_of(source, four[lane])):
                for slot in range(self.n_slots):
                    letter = letters[k * source.n_slots + slot]
                    if letter >= 0:
                        target[LANES * (k * self.n_slots + slot) + lane] = letter
        return n

    cdef int run(self, i64 n, i64 m) except -1 nogil:
        """Leave in `totals` the kernel's value for each lane of the packed row and column."""
        cdef i64 i, longest = min(self.rule.max_length, n, m)
        cdef const double* row = self.row
        cdef const double* column = self.column
        cdef double start = 1
        cdef Line line
        line.total = all_lanes(0)
        line.band = &self.band
        if longest >= self.rule.min_length:
            self.sums = <double*>reserve(self.arena, self.sums, LANES * m * longest, sizeof(double))
            self.counts = <double*>reserve(self.arena, self.counts, LANES * m, sizeof(double))
            self.lefts = <double*>reserve(self.arena, self.lefts, LANES * longest, sizeof(double))
            line.sums = self.sums
            line.lefts = self.lefts
            line.rule = self.rule
            line.m = m
            memset(line.sums, 0, LANES * m * (longest - 1) * sizeof(double))
            for i in range(n):
                line.start = start
                if self.table.values != NULL:
                    look_up(self.counts, row + LANES * i, column, m, self.table)
                    line.column = self.counts
                    advance_general(&line, longest)
                elif self.n_slots == 1 and self.rule.min_length == 1 and self.rule.lead == 1:
                    line.column = column
                    line.token = load(row + LANES * i)
                    advance_plain(&line, longest)
                else:
                    count_matches(self.counts, row + LANES * i * self.n_slots, column, m, self.n_slots)
                    line.column = self.counts
                    advance_general(&line, longest)
                start *= self.rule.lead
                spend(self.arena, 2 * m * longest)
        store(self.totals, mul(line.total, all_lanes(self.rule.lam * self.rule.lam)))
        return 0


cdef struct Line:
    # One row token against the whole column.
    Lanes token
    Lanes total
    const double* column  # its letters if plain, else its counts of matches
    double* sums
    double* lefts
    double start  # lead^i
    i64 m
    Rule rule
    const Band* band


cdef inline void count_matches(
    double* counts, const double* token, const double* column, i64 m, i64 n_slots
) noexcept nogil:
    cdef Lanes count, one = all_lanes(1)
    cdef i64 j, slot
    for j in range(m):
        count = where_equal(load(token), load(column), one)
        for slot in range(1, n_slots):
            count = add(count, where_equal(load(token + LANES * slot), load(column + LANES * slot), one))
        store(counts + LANES * j, count)
        column += LANES * n_slots


cdef void look_up(
    double* counts, const double* token, const double* column, i64 m, Table table
) noexcept nogil:
    cdef const double* similarities
    cdef i64 lane, j, letter
    for lane in range(LANES):
        if token[lane] == ROW_BLANK:
            for j in range(m):
                counts[LANES * j + lane] = 0
            continue
        similarities = table.values + <i64>token[lane] * table.width
        for j in range(m):
            letter = <i64>column[LANES * j + lane]
            counts[LANES * j + lane] = similarities[letter] if letter >= 0 else 0


# Passing constants to an inlined function gives each usual case a loop of its own.


cdef void advance_plain(Line* line, i64 longest) noexcept nogil:
    if longest == 2:
        advance(line, 2, True)
    elif longest == 3:
        advance(line, 3, True)
    elif longest == 4:
        advance(line, 4, True)
    elif longest == 5:
        advance(line, 5, True)
    elif longest == 6:
        advance(line, 6, True)
    else:
        advance(line, longest, True)


cdef void advance_general(Line* line, i64 longest) noexcept nogil:
    if longest == 2:
        advance(line, 2, False)
    elif longest == 3:
        advance(line, 3, False)
    elif longest == 4:
        advance(line, 4, False)
    elif longest == 5:
        advance(line, 5, False)
    else:
        advance(line, longest, False)


cdef inline void advance(Line* line, i64 longest, bint plain) noexcept nogil:
    """`plain` is the usual case: one slot, every length from 1, and no lead."""
    cdef Lanes near[UNROLLED]
    cdef Lanes* lefts = &near[0] if longest <= UNROLLED else <Lanes*>line.lefts
    cdef Lanes lam = all_lanes(line.rule.lam), token = line.token, total = all_lanes(0)
    cdef Lanes here, ending, shorter, counted
    cdef const Band* band = line.band
    cdef const double* column = line.column
    cdef double* sums = line.sums
    cdef double start = line.start
    cdef i64 j, n, remaining = line.m, skipped = line.rule.min_length - 1
    for n in range(longest - 1):
        lefts[n] = all_lanes(0)
    while remaining > 0:
        for j in range(min(remaining, band.width)):
            here = load(column)
            shorter = all_lanes(band.starts[j] if plain else start * band.starts[j])
            counted = shorter if plain or skipped == 0 else all_lanes(0)
            for n in range(longest - 1):
                ending = where_equal(token, here, shorter) if plain else mul(here, shorter)
                shorter = load(sums + LANES * n)
                store(sums + LANES * n, mul(lam, add(shorter, lefts[n])))
                lefts[n] = add(lefts[n], ending)
                if plain or n + 1 >= skipped:
                    counted = add(counted, shorter)
            counted = where_equal(token, here, counted) if plain else mul(here, counted)
            total = add(total, mul(all_lanes(band.decays[j]), counted))
            column += LANES
            sums += LANES * (longest - 1)
        for n in range(longest - 1):
            lefts[n] = mul(lefts[n], all_lanes(band.decays[band.width]))
        remaining -= band.width
        start *= band.lead
    line.total = add(line.total, total)


def fill(
    TokenRows tokens not None, const i64[::1] rows not None,
    TokenRows other not None, const i64[::1] columns not None, double[:, ::1] out not None, parameters,
    const double[:, ::1] similarities=None,
):
    """Fill `out` with the rows against the columns of `other`."""
    check_indices(rows, tokens.n_sequences)
    check_indices(columns, other.n_sequences)
    check_tile(out, rows.shape[0], columns.shape[0])
    if rows.shape[0] > columns.shape[0]:  # the more sequences share out the lanes, the less is padding
        turned = None if similarities is None else np.asarray(similarities).T.copy()
        fill_lanes(other, columns, tokens, rows, out.T, parameters, turned)
    else:
        fill_lanes(tokens, rows, other, columns, out, parameters, similarities)


cdef int fill_lanes(
    TokenRows tokens, const i64[::1] rows, TokenRows other, const i64[::1] columns, double[:, :] out,
    parameters, const double[:, ::1] similarities,
) except -1:
    cdef Sweep sweep = Sweep(tokens, other, parameters, similarities)
    cdef const i64[::1] order = np.argsort(-lengths_of(other, columns), kind="stable").astype(np.int64)
    cdef bint symmetric = tokens is other and np.array_equal(rows, columns)
    cdef i64 group, first, k, row, lane, column, n, m, last = columns.shape[0] - 1
    cdef i64 four[LANES]
    with nogil:
        group = 0
        while group <= last:
            for lane in range(LANES):
                four[lane] = columns[order[min(group + lane, last)]]
            m = sweep.pack(&sweep.column, other, four, COLUMN_BLANK)
            first = group if symmetric else 0  # the earlier rows have been mirrored
            for k in range(first, rows.shape[0]):
                row = order[k] if symmetric else k
                for lane in range(LANES):
                    four[lane] = rows[row]
                n = sweep.pack(&sweep.row, tokens, four, ROW_BLANK)
                sweep.run(n, m)
                for lane in range(LANES):
                    column = order[min(group + lane, last)]
                    out[row, column] = sweep.totals[lane]
                    if symmetric:
                        out[column, row] = sweep.totals[lane]
            group += LANES
    return 0


def paired(
    TokenRows tokens not None, const i64[::1] rows not None,
    TokenRows other not None, const i64[::1] columns not None, parameters,
    const double[:, ::1] similarities=None,
):
    """Return the value of each row with its column in `other`."""
    check_pairs(rows, tokens.n_sequences, columns, other.n_sequences)
    cdef Sweep sweep = Sweep(tokens, other, parameters, similarities)
    cdef const i64[::1] ours = lengths_of(tokens, rows), theirs = lengths_of(other, columns)
    cdef const i64[::1] order = np.lexsort((theirs, ours)).astype(np.int64)
    result = np.empty(rows.shape[0])
    cdef double[::1] values = result
    cdef i64 group, lane, pair, n, m, last = rows.shape[0] - 1
    cdef i64 four_rows[LANES]
    cdef i64 four_columns[LANES]
    with nogil:
        group = 0
        while group <= last:
            for lane in range(LANES):
                pair = order[min(group + lane, last)]
                four_rows[lane] = rows[pair]
                four_columns[lane] = columns[pair]
            n = sweep.pack(&sweep.row, tokens, four_rows, ROW_BLANK)
            m = sweep.pack(&sweep.column, other, four_columns, COLUMN_BLANK)
            sweep.run(n, m)
            for lane in range(LANES):
                values[order[min(group + lane, last)]] = sweep.totals[lane]
            group += LANES
    return result


cdef lengths_of(TokenRows tokens, const i64[::1] sequences):
    result = np.empty(sequences.shape[0], np.int64)
    cdef i64[::1] lengths = result
    cdef i64 k
    for k in range(sequences.shape[0]):
        lengths[k] = length_of(tokens, sequences[k])
    return result
