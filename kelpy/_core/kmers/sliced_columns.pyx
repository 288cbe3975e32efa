"""A block of sequences, cut into pieces that fill the lanes, and sliced into bits."""

cimport cython
from libc.string cimport memset

from kelpy._core.kmers.bits cimport N_LANES
from kelpy._core.kmers.pieces cimport MOST_WINDOWS, piece_of, pieces_in, slice_lanes, sliced_size, windows_in
from kelpy._core.support.runtime cimport check_indices, spend

cdef enum:
    LONGEST_WINDOW = 128
    MOST_BITS = 31


cdef Reading make_reading(i64 length, i64 n_bits) except *:
    if not (1 <= length <= LONGEST_WINDOW and 1 <= n_bits <= MOST_BITS):
        raise ValueError("a window must have 1 to 128 letters, and a letter 1 to 31 bits")
    return Reading(length, n_bits)


cdef struct Cut:
    i64 n_coarse  # the first columns, whose pieces are as long as any may be
    i64 most_windows  # of a later column's piece
    i64 n_of_size[MOST_WINDOWS + 1]  # the pieces that have each number of windows
    i64 n_pieces
    i64 n_positions  # of all the groups, which is what a row's time follows


@cython.final
cdef class SlicedColumns:
    def __cinit__(
        self, TokenRows tokens not None, const i64[::1] columns not None, i64 length, i64 n_bits,
        bint both_strands,
    ):
        check_indices(columns, tokens.n_sequences)
        self.reading = make_reading(length, n_bits)
        self.arena = Arena()
        self.tokens = tokens
        self.n_columns = columns.shape[0]
        cdef i64 n_strands = 2 if both_strands else 1
        cdef Cut cut
        with nogil:
            cut = cheapest_cut(tokens, columns, length, n_strands)
            self.n_pieces = cut.n_pieces
            self.pieces = <Piece*>self.arena.take(cut.n_pieces, sizeof(Piece))
            self.sliced = <Bits*>self.arena.take(cut.n_positions * (n_bits + 1), sizeof(Bits))
            list_pieces(self, columns, n_strands, &cut)
            slice_groups(self)


cdef Cut cheapest_cut(TokenRows tokens, const i64[::1] columns, i64 length, i64 n_strands) noexcept nogil:
    """Short pieces leave fewer lanes idle, but each repeats the letters that it shares with the next.

    So only the columns that whole groups leave over may get shorter ones.
    """
    cdef Cut best = cut_into(0, MOST_WINDOWS, tokens, columns, length, n_strands)
    cdef Cut cut
    cdef i64 n_left = best.n_pieces % N_LANES
    cdef i64 n_coarse = columns.shape[0]
    cdef i64 most_windows = MOST_WINDOWS
    while n_left > 0:
        n_coarse -= 1
        n_left -= n_strands * pieces_in(windows_in(tokens, columns[n_coarse], length), MOST_WINDOWS)
    while most_windows > 1:
        most_windows = most_windows * 3 // 4
        cut = cut_into(n_coarse, most_windows, tokens, columns, length, n_strands)
        if cut.n_positions < best.n_positions:
            best = cut
    return best


cdef inline i64 most_windows_of(const Cut* cut, i64 column) noexcept nogil:
    return MOST_WINDOWS if column < cut.n_coarse else cut.most_windows


cdef Cut cut_into(
    i64 n_coarse, i64 most_windows, TokenRows tokens, const i64[::1] columns, i64 length, i64 n_strands
) noexcept nogil:
    cdef Cut cut
    cdef i64 k, n_windows, n_pieces, n_longer, size, n_groups
    memset(&cut, 0, sizeof(Cut))
    cut.n_coarse = n_coarse
    cut.most_windows = most_windows
    for k in range(columns.shape[0]):
        n_windows = windows_in(tokens, columns[k], length)
        if n_windows:
            n_pieces = pieces_in(n_windows, most_windows_of(&cut, k))
            n_longer = n_windows % n_pieces
            cut.n_of_size[n_windows // n_pieces] += n_strands * (n_pieces - n_longer)
            if n_longer:
                cut.n_of_size[n_windows // n_pieces + 1] += n_strands * n_longer
    for size in range(MOST_WINDOWS, 0, -1):
        n_groups = pieces_in(cut.n_pieces, N_LANES)
        cut.n_pieces += cut.n_of_size[size]
        cut.n_positions += (pieces_in(cut.n_pieces, N_LANES) - n_groups) * (size + length - 1)
    return cut


cdef void list_pieces(
    SlicedColumns block, const i64[::1] columns, i64 n_strands, const Cut* cut
) noexcept nogil:
    """A counting sort, by size."""
    cdef i64 places[MOST_WINDOWS + 1]
    cdef i64 size, column, k, strand, n_pieces, length = block.reading.length
    cdef Piece piece
    places[MOST_WINDOWS] = 0
    for size in range(MOST_WINDOWS, 0, -1):
        places[size - 1] = places[size] + cut.n_of_size[size]
    for column in range(columns.shape[0]):
        n_pieces = pieces_in(windows_in(block.tokens, columns[column], length), most_windows_of(cut, column))
        for k in range(n_pieces):
            piece = piece_of(block.tokens, columns[column], length, k, n_pieces)
            piece.owner = column
            for strand in range(n_strands):
                piece.is_reversed = strand == 1
                block.pieces[places[piece.n_windows]] = piece
                places[piece.n_windows] += 1


cdef int slice_groups(SlicedColumns block) except -1 nogil:
    cdef Bits* out = block.sliced
    cdef i64 group, first, widest, size
    for group in range(pieces_in(block.n_pieces, N_LANES)):
        first = group * N_LANES
        widest = slice_lanes(block.pieces + first, min(N_LANES, block.n_pieces - first), block.reading, out)
        size = sliced_size(block.reading, widest)
        out += size
        spend(block.arena, N_LANES * size)
    return 0
