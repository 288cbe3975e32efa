"""Cuts sequences into pieces of a few windows, and slices 256 pieces into bits.

A sliced position is `n_bits + 1` Bits: whether a window that counts ends there, and then its letter's bits.
"""

from libc.string cimport memset

from kelpy._core.kmers.bits cimport N_WORDS, WORD_BITS, Bits, every_lane, put
from kelpy._core.sequences.token_rows cimport TokenRows, length_of, letters_of
from kelpy._core.support.runtime cimport i32, i64, u64

cdef enum:
    MOST_WINDOWS = 128  # of a piece, so that both sides' slices stay in the nearest cache
    COMPLEMENT = 3  # A, C, G and T are 0 to 3, so this flips a letter to its complement


cdef struct Reading:
    i64 length  # of a window
    i64 n_bits  # of a letter. Any higher letter is read as the highest that fits


cdef struct Piece:
    const i32* letters  # the first on the forward strand. A negative one spoils its windows
    i64 n_windows
    bint is_reversed
    i64 owner  # the place of the value that it adds to


cdef inline i64 windows_in(TokenRows tokens, i64 sequence, i64 length) noexcept nogil:
    return max(0, length_of(tokens, sequence) - length + 1)


cdef inline i64 pieces_in(i64 n_windows, i64 most_windows) noexcept nogil:
    return (n_windows + most_windows - 1) // most_windows


cdef inline Piece piece_of(TokenRows tokens, i64 sequence, i64 length, i64 k, i64 n_pieces) noexcept nogil:
    """The k-th of so many about equal pieces, on the forward strand."""
    cdef i64 n_windows = windows_in(tokens, sequence, length)
    cdef i64 size = n_windows // n_pieces
    cdef i64 n_longer = n_windows % n_pieces
    cdef Piece piece
    piece.letters = letters_of(tokens, sequence) + k * size + min(k, n_longer)
    piece.n_windows = size + 1 if k < n_longer else size
    piece.is_reversed = False
    piece.owner = 0
    return piece


cdef inline i64 sliced_size(Reading reading, i64 n_windows) noexcept nogil:
    return (n_windows + reading.length - 1) * (reading.n_bits + 1)


cdef inline i64 letter_at(const Piece* piece, i64 position, i64 length) noexcept nogil:
    """On the piece's own strand. A negative letter stays negative."""
    if piece.is_reversed:
        return piece.letters[piece.n_windows + length - 2 - position] ^ COMPLEMENT
    return piece.letters[position]


cdef inline u64 read_position(const Piece* piece, i64 position, Reading reading, i64* run) noexcept nogil:
    """A position's bits, in their sliced order. `run` counts the good letters that end here."""
    cdef i64 letter = letter_at(piece, position, reading.length)
    if letter < 0:
        run[0] = 0
        return 0
    run[0] += 1
    return <u64>min(letter, (<i64>1 << reading.n_bits) - 1) << 1 | <u64>(run[0] >= reading.length)


cdef inline i64 slice_lanes(const Piece* pieces, i64 n_pieces, Reading reading, Bits* out) noexcept nogil:
    """Give each piece a lane, and return the most windows that one has."""
    cdef i64 lane, position, plane, run, widest = 0
    cdef u64 bits
    cdef u64* word
    cdef Piece piece
    for lane in range(n_pieces):
        widest = max(widest, pieces[lane].n_windows)
    memset(out, 0, sliced_size(reading, widest) * sizeof(Bits))
    for lane in range(n_pieces):
        piece = pieces[lane]
        word = <u64*>out + lane // WORD_BITS
        run = 0
        for position in range(piece.n_windows + reading.length - 1):
            bits = read_position(&piece, position, reading, &run)
            for plane in range(reading.n_bits + 1):
                word[0] |= (bits >> plane & 1) << (lane % WORD_BITS)
                word += N_WORDS
    return widest


cdef inline void slice_into_every_lane(const Piece* piece, Reading reading, Bits* out) noexcept nogil:
    cdef i64 position, plane, run = 0
    cdef u64 bits
    for position in range(piece.n_windows + reading.length - 1):
        bits = read_position(piece, position, reading, &run)
        for plane in range(reading.n_bits + 1):
            put(out, every_lane(bits >> plane & 1))
            out += 1
