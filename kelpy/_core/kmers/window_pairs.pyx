"""Sums a weight for the Hamming distance d of each pair of windows, on 256 pairs of pieces at once.

    d(i, j) = d(i−1, j−1) + [sᵢ ≠ tⱼ] − [sᵢ₋ₗ ≠ tⱼ₋ₗ]        K = Σᵢⱼ weight(d(i, j))

Every number is sliced: each of its binary digits is one Bits, with a lane for each pair. Only distances up to
some D have a weight. So a counter slides along each diagonal, and holds 2ᵏ + D − d. Its top digit marks the
*hits*, and the k lower ones give a hit's *closeness*, D − d.

Hits are never taken out one by one. For each c up to D, a tally counts those whose closeness has all the
binary digits of c. The caller gives each tally a coefficient, such that a hit's add up to its weight. Only
the *close* cells, where some lane has a closeness above 1, reach the tallies after the first two.
"""

# Built twice: see kelpy/_simd.py.

cimport cython
from libc.string cimport memset

from kelpy._core.kmers.bits cimport (
    N_LANES,
    Bits,
    both,
    differing,
    either,
    every_lane,
    get,
    lowest_bit,
    overlap,
    put,
)
from kelpy._core.kmers.pieces cimport (
    MOST_WINDOWS,
    Piece,
    Reading,
    piece_of,
    pieces_in,
    slice_into_every_lane,
    slice_lanes,
    sliced_size,
    windows_in,
)
from kelpy._core.kmers.sliced_columns cimport SlicedColumns, make_reading
from kelpy._core.kmers.tally cimport BATCH, N_DIGITS, add_batches, pad_to_batches, pay_out
from kelpy._core.sequences.token_rows cimport TokenRows
from kelpy._core.support.runtime cimport Arena, check_indices, check_pairs, check_tile, i64, spend

import numpy as np

cdef enum:
    MOST_LOW_DIGITS = 8  # of the counter, which is enough for the longest window
    FEWEST_CELLS = 104  # that wait for the tallies, before those are run
    CELL_ROOM = FEWEST_CELLS + MOST_WINDOWS + BATCH


@cython.final
cdef class Sweep:
    cdef Arena arena
    cdef Reading reading
    cdef const double[::1] coefficients
    cdef i64 farthest  # D
    cdef i64 n_low  # k
    cdef Bits* unequal  # along one diagonal
    cdef Bits* hits  # of the cells that wait for the tally of 0
    cdef Bits* odd_hits  # likewise, of 1
    cdef i64 n_waiting
    cdef Bits* closeness  # of the close cells, which wait for the other tallies: [digit][cell]
    cdef Bits* close_hits  # [n][cell]: their hits that have n chosen digits of closeness set
    cdef i64 n_close
    cdef Bits* tallies  # [c][digit]
    cdef double totals[N_LANES]

    def __cinit__(self, i64 length, i64 n_bits, const double[::1] coefficients not None):
        self.reading = make_reading(length, n_bits)
        if not 1 <= coefficients.shape[0] <= length + 1:
            raise ValueError("there must be a coefficient for each distance from 0, to at most the length")
        self.coefficients = coefficients
        self.farthest = coefficients.shape[0] - 1
        self.n_low = 1
        while 1 << self.n_low < max(self.farthest + 1, length - self.farthest):
            self.n_low += 1
        self.arena = Arena()
        self.unequal = <Bits*>self.arena.take(MOST_WINDOWS + length, sizeof(Bits))
        self.closeness = <Bits*>self.arena.zeros(self.n_low * CELL_ROOM, sizeof(Bits))
        self.hits = <Bits*>self.arena.take(CELL_ROOM, sizeof(Bits))
        self.odd_hits = <Bits*>self.arena.take(CELL_ROOM, sizeof(Bits))
        self.close_hits = <Bits*>self.arena.take((self.n_low + 1) * CELL_ROOM, sizeof(Bits))
        self.tallies = <Bits*>self.arena.zeros((self.farthest + 1) * N_DIGITS, sizeof(Bits))

    cdef Bits* room_for_a_side(self) except NULL:
        return <Bits*>self.arena.take(sliced_size(self.reading, MOST_WINDOWS), sizeof(Bits))

    cdef int run(self, const Bits* row, i64 n, const Bits* column, i64 m) except -1 nogil:
        """Leave each lane's value in `totals`. The sides have n and m windows."""
        cdef i64 i, j, c, stride = self.reading.n_bits + 1
        for i in range(1, n):
            self.follow_diagonal(row + i * stride, column, min(n - i, m))
        for j in range(m):
            self.follow_diagonal(row, column + j * stride, min(n, m - j))
        self.tally_hits()
        self.tally_close_hits()
        memset(self.totals, 0, sizeof(self.totals))
        for c in range(self.farthest + 1):
            pay_out(self.tallies + c * N_DIGITS, self.coefficients[c], self.totals)
        cdef i64 n_steps = (n + self.reading.length) * (m + self.reading.length)
        return spend(self.arena, n_steps * (stride + self.farthest))

    cdef void follow_diagonal(self, const Bits* row, const Bits* column, i64 n_cells) noexcept nogil:
        cdef Diagonal diagonal
        cdef i64 n_close
        diagonal.row = row
        diagonal.column = column
        diagonal.n_cells = n_cells
        diagonal.length = self.reading.length
        diagonal.farthest = self.farthest
        diagonal.unequal = self.unequal
        diagonal.closeness = self.closeness + self.n_close
        diagonal.close_hits = self.close_hits + self.n_close
        diagonal.hits = self.hits + self.n_waiting
        diagonal.odd_hits = self.odd_hits + self.n_waiting
        if self.reading.n_bits == 2:
            n_close = slide_on(&diagonal, 2, self.n_low)
        elif self.reading.n_bits == 3:
            n_close = slide_on(&diagonal, 3, self.n_low)
        elif self.reading.n_bits == 5:
            n_close = slide_on(&diagonal, 5, self.n_low)
        else:
            n_close = slide_on(&diagonal, self.reading.n_bits, self.n_low)
        self.n_waiting += n_cells
        self.n_close += n_close
        if self.n_waiting >= FEWEST_CELLS:
            self.tally_hits()
        if self.n_close >= FEWEST_CELLS:
            self.tally_close_hits()

    cdef void tally_hits(self) noexcept nogil:
        cdef i64 n_batches = pad_to_batches(self.hits, self.n_waiting)
        add_batches(self.tallies, self.hits, self.hits, n_batches)
        if self.farthest > 0:
            pad_to_batches(self.odd_hits, self.n_waiting)
            add_batches(self.tallies + N_DIGITS, self.odd_hits, self.odd_hits, n_batches)
        self.n_waiting = 0

    cdef void tally_close_hits(self) noexcept nogil:
        """The hits of c are among those of c without its lowest digit."""
        cdef i64 cell, c, n_batches = pad_to_batches(self.close_hits, self.n_close)
        cdef Bits* wider
        cdef const Bits* digit
        for c in range(2, self.farthest + 1):
            wider = self.close_hits + (count_ones(c) - 1) * CELL_ROOM
            digit = self.closeness + lowest_bit(c) * CELL_ROOM
            add_batches(self.tallies + c * N_DIGITS, wider, digit, n_batches)
            if c % 2 == 0 and c < self.farthest:  # the next ones are among these
                for cell in range(n_batches * BATCH):
                    put(wider + CELL_ROOM + cell, both(get(wider + cell), get(digit + cell)))
        self.n_close = 0


cdef inline i64 count_ones(i64 number) noexcept nogil:
    cdef i64 count = 0
    while number:
        number &= number - 1
        count += 1
    return count


cdef struct Diagonal:
    const Bits* row
    const Bits* column
    i64 n_cells
    i64 length
    i64 farthest
    Bits* unequal
    Bits* hits
    Bits* odd_hits
    Bits* closeness
    Bits* close_hits


# Passing constants to an inlined function gives each usual case a loop of its own.


cdef inline i64 slide_on(const Diagonal* diagonal, i64 n_bits, i64 n_low) noexcept nogil:
    if n_low == 2:
        return slide(diagonal[0], n_bits, 2)
    elif n_low == 3:
        return slide(diagonal[0], n_bits, 3)
    elif n_low == 4:
        return slide(diagonal[0], n_bits, 4)
    else:
        return slide(diagonal[0], n_bits, n_low)


cdef inline i64 slide(Diagonal diagonal, i64 n_bits, i64 n_low) noexcept nogil:
    """Return the number of close cells."""
    cdef Bits counter[MOST_LOW_DIGITS]
    cdef Bits top = every_lane(1), entering, leaving, carry, is_close, hit
    cdef const Bits* row = diagonal.row
    cdef const Bits* column = diagonal.column
    cdef Bits* unequal = diagonal.unequal  # of the letter that leaves at each cell
    cdef i64 position, cell, place, n_close = 0
    for place in range(n_low):
        counter[place] = every_lane(diagonal.farthest >> place & 1)
    put(unequal, every_lane(0))
    for position in range(1, diagonal.length):  # the first window, but for its last letter
        carry = compare(row, column, n_bits)
        put(unequal + position, carry)
        for place in range(n_low):
            counter[place] = differing(counter[place], carry)
            carry = both(carry, counter[place])
        top = differing(top, carry)
        row += n_bits + 1
        column += n_bits + 1
    for cell in range(diagonal.n_cells):
        entering = compare(row, column, n_bits)
        leaving = get(unequal + cell)
        put(unequal + cell + diagonal.length, entering)
        carry = differing(entering, leaving)
        for place in range(n_low):
            counter[place] = differing(counter[place], carry)
            # A step down borrows where a digit became 1, and a step up carries where it became 0.
            carry = both(carry, differing(counter[place], leaving))
        top = differing(top, carry)
        hit = both(top, both(get(row), get(column)))
        put(diagonal.hits + cell, hit)
        put(diagonal.odd_hits + cell, both(hit, counter[0]))
        is_close = every_lane(0)
        for place in range(1, n_low):
            is_close = either(is_close, counter[place])
        if overlap(hit, is_close):
            put(diagonal.close_hits + n_close, hit)
            for place in range(n_low):
                put(diagonal.closeness + place * CELL_ROOM + n_close, counter[place])
            n_close += 1
        row += n_bits + 1
        column += n_bits + 1
    return n_close


cdef inline Bits compare(const Bits* row, const Bits* column, i64 n_bits) noexcept nogil:
    """The lanes in which two positions have different letters."""
    cdef Bits unequal = differing(get(row + 1), get(column + 1))
    cdef i64 plane
    for plane in range(2, n_bits + 1):
        unequal = either(unequal, differing(get(row + plane), get(column + plane)))
    return unequal


def fill(
    TokenRows tokens not None, const i64[::1] rows not None, SlicedColumns columns not None,
    const double[::1] coefficients not None, double[:, ::1] out not None,
):
    """Fill `out` with the rows against the columns."""
    check_indices(rows, tokens.n_sequences)
    check_tile(out, rows.shape[0], columns.n_columns)
    cdef Reading reading = columns.reading
    cdef Sweep sweep = Sweep(reading.length, reading.n_bits, coefficients)
    cdef Bits* sliced = sweep.room_for_a_side()
    cdef Piece piece
    cdef i64 row, k, n_pieces
    with nogil:
        out[:, :] = 0
        for row in range(rows.shape[0]):
            n_pieces = pieces_in(windows_in(tokens, rows[row], reading.length), MOST_WINDOWS)
            for k in range(n_pieces):
                piece = piece_of(tokens, rows[row], reading.length, k, n_pieces)
                slice_into_every_lane(&piece, reading, sliced)
                add_to_row(sweep, sliced, piece.n_windows, columns, &out[row, 0])


cdef int add_to_row(Sweep sweep, const Bits* row, i64 n, SlicedColumns columns, double* out) except -1 nogil:
    cdef const Bits* sliced = columns.sliced
    cdef const Piece* pieces
    cdef i64 group, lane
    for group in range(pieces_in(columns.n_pieces, N_LANES)):
        pieces = columns.pieces + group * N_LANES
        sweep.run(row, n, sliced, pieces[0].n_windows)
        for lane in range(min(N_LANES, columns.n_pieces - group * N_LANES)):
            out[pieces[lane].owner] += sweep.totals[lane]
        sliced += sliced_size(columns.reading, pieces[0].n_windows)
    return 0


@cython.final
cdef class Queue:
    """Pairs of pieces that wait until they fill the lanes."""

    cdef Sweep sweep
    cdef double[::1] values
    cdef Piece rows[N_LANES]
    cdef Piece columns[N_LANES]
    cdef i64 size
    cdef Bits* sliced_rows
    cdef Bits* sliced_columns

    def __cinit__(self, Sweep sweep not None, double[::1] values not None):
        self.sweep = sweep
        self.values = values
        self.sliced_rows = sweep.room_for_a_side()
        self.sliced_columns = sweep.room_for_a_side()

    cdef int add(self, Piece row, Piece column) except -1 nogil:
        self.rows[self.size] = row
        self.columns[self.size] = column
        self.size += 1
        if self.size == N_LANES:
            self.run()
        return 0

    cdef int run(self) except -1 nogil:
        cdef i64 n = slice_lanes(self.rows, self.size, self.sweep.reading, self.sliced_rows)
        cdef i64 m = slice_lanes(self.columns, self.size, self.sweep.reading, self.sliced_columns)
        cdef i64 lane
        self.sweep.run(self.sliced_rows, n, self.sliced_columns, m)
        for lane in range(self.size):
            self.values[self.rows[lane].owner] += self.sweep.totals[lane]
        self.size = 0
        return spend(self.sweep.arena, N_LANES * sliced_size(self.sweep.reading, n + m))


def paired(
    TokenRows tokens not None, const i64[::1] rows not None,
    TokenRows other not None, const i64[::1] columns not None,
    i64 length, i64 n_bits, bint both_strands, const double[::1] coefficients not None,
):
    """Return the value of each row with its column in `other`. Sorting them by size saves time."""
    check_pairs(rows, tokens.n_sequences, columns, other.n_sequences)
    values = np.zeros(rows.shape[0])
    cdef Queue queue = Queue(Sweep(length, n_bits, coefficients), values)
    cdef Piece row, column
    cdef i64 pair, i, j, n, m
    with nogil:
        for pair in range(rows.shape[0]):
            n = pieces_in(windows_in(tokens, rows[pair], length), MOST_WINDOWS)
            m = pieces_in(windows_in(other, columns[pair], length), MOST_WINDOWS)
            for i in range(n):
                row = piece_of(tokens, rows[pair], length, i, n)
                row.owner = pair
                for j in range(m):
                    column = piece_of(other, columns[pair], length, j, m)
                    queue.add(row, column)
                    if both_strands:
                        column.is_reversed = True
                        queue.add(row, column)
        if queue.size:
            queue.run()
    return values
