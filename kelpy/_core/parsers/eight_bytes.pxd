# Looks at eight bytes at once. Words and indentations are short and of any length, so a loop over their
# bytes spends most of its time on the mispredicted branch at their end.

from libc.string cimport memcpy

from kelpy._core.parsers.scanning cimport Cursor
from kelpy._core.support.runtime cimport u64

cdef extern from *:
    """
    #if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    #define KELPY_COUNTS_BYTES 1
    #define kelpy_zero_bytes(word) ((word) ? __builtin_ctzll(word) >> 3 : 8)
    #else
    #define KELPY_COUNTS_BYTES 0
    #define kelpy_zero_bytes(word) 0
    #endif
    #define kelpy_in_each_byte(byte) (0x0101010101010101ULL * (byte))
    """
    bint COUNTS_BYTES "KELPY_COUNTS_BYTES"  # whether this compiler and machine can use what follows
    int zero_bytes "kelpy_zero_bytes"(u64 word) noexcept  # how many the word starts with
    u64 in_each_byte "kelpy_in_each_byte"(unsigned char byte) noexcept


cdef inline u64 word_at(Cursor at) noexcept:
    cdef u64 word
    memcpy(&word, at, sizeof(u64))
    return word


cdef inline int count_spaces(u64 word) noexcept:
    cdef u64 others = word ^ in_each_byte(c" ")
    return zero_bytes(others)


cdef inline int count_letters(u64 word) noexcept:
    """The bytes at its start that are visible ASCII, but no bracket and no backslash."""
    # A subtraction sets the top bit of the bytes that are sought. Its borrow spoils only later ones.
    cdef u64 spaces = word - in_each_byte(c" " + 1)
    cdef u64 brackets = ((word | in_each_byte(1)) ^ in_each_byte(c")")) - in_each_byte(1)
    cdef u64 backslashes = (word ^ in_each_byte(c"\\")) - in_each_byte(1)
    cdef u64 others = (word | spaces | brackets | backslashes) & in_each_byte(0x80)
    return zero_bytes(others)


cdef inline Cursor skip_letters(Cursor at, Cursor end) noexcept:
    """Skip what `count_letters` counts. Near the end, it leaves the last few to the caller."""
    cdef int n = 8
    while COUNTS_BYTES and n == 8 and end - at >= 8:
        n = count_letters(word_at(at))
        at += n
    return at


cdef inline u64 first_bytes(u64 word, int n) noexcept:
    """For n under eight."""
    return word & ((<u64>1 << 8 * n) - 1)
