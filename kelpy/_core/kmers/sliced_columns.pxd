from kelpy._core.kmers.bits cimport Bits
from kelpy._core.kmers.pieces cimport Piece, Reading
from kelpy._core.sequences.token_rows cimport TokenRows
from kelpy._core.support.runtime cimport Arena, i64


cdef class SlicedColumns:
    cdef Arena arena
    cdef TokenRows tokens  # owns the pieces' letters
    cdef Reading reading
    cdef i64 n_columns
    cdef Piece* pieces  # the longest first. Each 256 are a group
    cdef i64 n_pieces
    cdef Bits* sliced  # group after group, each as long as its first piece


cdef Reading make_reading(i64 length, i64 n_bits) except *
