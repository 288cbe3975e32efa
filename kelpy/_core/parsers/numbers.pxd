# Reads a decimal number to the very bits that `float` gives.

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport isfinite

from kelpy._core.parsers.scanning cimport Cursor, is_digit
from kelpy._core.support.runtime cimport i64, u64

cdef extern from *:
    """
    #include <float.h>
    static const double kelpy_powers_of_ten[] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    """
    const double* POWERS_OF_TEN "kelpy_powers_of_ten"  # each of which a double holds exactly
    bint ROUNDS_ONCE "(FLT_EVAL_METHOD == 0)"  # x87 arithmetic rounds twice

cdef enum:
    MOST_DIGITS = 19  # that always fit 64 bits


cdef inline Cursor add_digits(Cursor at, u64* whole) noexcept:
    cdef u64 total = whole[0]
    while is_digit(at[0]):
        total = 10 * total + (at[0] - c"0")
        at += 1
    whole[0] = total
    return at


cdef inline Cursor read_number(Cursor start, double* value) except? NULL:
    """The end of the finite number that starts here, or NULL if none does."""
    cdef Cursor first_digit = start + 1 if start[0] in b"+-" else start
    cdef u64 whole = 0
    cdef Cursor at = add_digits(first_digit, &whole)
    cdef Cursor point = at
    cdef i64 n_decimals = 0
    if point[0] == c".":
        at = add_digits(point + 1, &whole)
        n_decimals = at - (point + 1)
    cdef i64 n_digits = (point - first_digit) + n_decimals
    if n_digits == 0:
        return NULL
    cdef bint are_exact = n_digits <= MOST_DIGITS and whole <= <u64>1 << 53
    if ROUNDS_ONCE and are_exact and at[0] not in b"eE":
        # Both sides are exact, so the one rounding is the right one (Clinger 1990).
        value[0] = <double><i64>whole / POWERS_OF_TEN[n_decimals]
        if start[0] == c"-":
            value[0] = -value[0]
        return at
    cdef char* end
    value[0] = PyOS_string_to_double(<const char*>start, &end, NULL)
    return <Cursor>end if isfinite(value[0]) else NULL
