"""Counts the words that a sequence's windows spell at the positions of a pattern, in dense rows.

A word's column is its letters, read as the digits of a number.
"""

# Built twice: see kelpy/_simd.py.

from libc.stdint cimport INT32_MAX

from kelpy._core.kmers.pieces cimport Piece, letter_at, piece_of, pieces_in, windows_in
from kelpy._core.sequences.token_rows cimport TokenRows
from kelpy._core.support.runtime cimport Arena, check_indices, check_tile, i32, i64, spend

cdef enum:
    MOST_WINDOWS = 1 << 16  # at a time, against which a pattern's counts stay in the cache
    RUN = 512  # windows whose words are spelled together


cdef struct Spelling:
    i64 length
    i64 n_letters  # of a word
    i32 radix
    i32 n_words  # and so the column of no word
    i32* digits  # of one piece's letters. One outside the alphabet has n_words
    i32* seeds  # for each window: 0, or n_words if it counts for nothing


def count(
    TokenRows tokens not None, const i64[::1] sequences not None, i64 length, bint both_strands,
    const i64[:, ::1] patterns not None, i64 radix, double[:, ::1] out not None,
):
    """Fill a row of `out` for each sequence, with one pattern's counts after another's."""
    check_indices(sequences, tokens.n_sequences)
    cdef Spelling spelling
    cdef i64 row, k, n_pieces, strand, pattern, longest = 0
    if not (1 <= length <= INT32_MAX and radix >= 1 and (<double>radix) ** (patterns.shape[1] + 1) < 2**30):
        raise ValueError("windows need a letter, and the words' numbers must fit 30 bits")
    for pattern in range(patterns.shape[0]):
        check_indices(patterns[pattern], length)
    spelling.length = length
    spelling.n_letters = patterns.shape[1]
    spelling.radix = radix
    spelling.n_words = 1
    for _ in range(spelling.n_letters):
        spelling.n_words *= radix
    check_tile(out, sequences.shape[0], patterns.shape[0] * spelling.n_words)
    for row in range(sequences.shape[0]):
        longest = max(longest, min(MOST_WINDOWS, windows_in(tokens, sequences[row], length)))
    cdef Arena arena = Arena()
    cdef Piece piece
    spelling.digits = <i32*>arena.take(longest + length if longest else 0, sizeof(i32))
    spelling.seeds = <i32*>arena.take(longest, sizeof(i32))
    with nogil:
        for row in range(sequences.shape[0]):
            out[row, :] = 0
            n_pieces = pieces_in(windows_in(tokens, sequences[row], length), MOST_WINDOWS)
            for k in range(n_pieces):
                piece = piece_of(tokens, sequences[row], length, k, n_pieces)
                for strand in range(2 if both_strands else 1):
                    piece.is_reversed = strand == 1
                    read_piece(&piece, spelling)
                    for pattern in range(patterns.shape[0]):
                        count_words(
                            spelling, piece.n_windows, &patterns[pattern, 0],
                            &out[row, pattern * spelling.n_words],
                        )
                        spend(arena, 2 * piece.n_windows)


cdef void read_piece(const Piece* piece, Spelling spelling) noexcept nogil:
    cdef i64 position, letter, run = 0
    for position in range(piece.n_windows + spelling.length - 1):
        letter = letter_at(piece, position, spelling.length)
        run = run + 1 if letter >= 0 else 0
        spelling.digits[position] = letter if 0 <= letter < spelling.radix else spelling.n_words
        if position >= spelling.length - 1:
            spelling.seeds[position - spelling.length + 1] = 0 if run >= spelling.length else spelling.n_words


cdef void count_words(Spelling spelling, i64 n_windows, const i64* pattern, double* counts) noexcept nogil:
    cdef i32 words[RUN]
    cdef const i32* digits
    cdef i64 k, window, n, first = 0
    while first < n_windows:
        n = min(RUN, n_windows - first)
        for window in range(n):
            words[window] = spelling.seeds[first + window]
        for k in range(spelling.n_letters):
            digits = spelling.digits + first + pattern[k]
            for window in range(n):
                words[window] = min(words[window] * spelling.radix + digits[window], spelling.n_words)
        for window in range(n):
            if words[window] < spelling.n_words:
                counts[words[window]] += 1
        first += n
