# A path's length as significant digits and a power of ten, so that lengths can be compared exactly.

from libc.math cimport fabs, floor, log10, pow
from libc.stdio cimport snprintf
from libc.stdlib cimport atoi

from kelpy._core.support.runtime cimport i32, i64

cdef enum:
    DECIMALS = 8  # after the first of the nine significant digits
    LEAST_DIGITS = 100_000_000
    MOST_DIGITS = 999_999_999
    SAFE_EXPONENT = 290  # within it, a power of ten neither overflows nor loses precision
    EXACT_EXPONENT = 22  # of the largest power of ten that float64 holds exactly
    TEXT_SIZE = 40  # ample for "1.23456789e-308", whatever the locale's decimal mark


cdef struct Distance:
    i32 digits
    i32 exponent
    double value  # digits * 10**exponent


cdef inline Distance whole_distance(i64 level) noexcept nogil:
    cdef Distance distance = Distance(digits=level, exponent=0, value=level)
    while distance.digits < LEAST_DIGITS:
        distance.digits *= 10
        distance.exponent -= 1
    return distance


cdef inline Distance rounded(double value) noexcept nogil:
    """To nine significant digits. Near a tie or a power of ten, where scaling could err, printf decides."""
    cdef double tie_margin = 1e-4  # far more than the rounding error of `scaled`
    cdef double scaled = 0
    cdef Distance distance
    distance.exponent = <i32>floor(log10(value)) - DECIMALS
    if -SAFE_EXPONENT < distance.exponent < SAFE_EXPONENT:
        scaled = value * pow(10, -distance.exponent)
    if LEAST_DIGITS <= scaled < MOST_DIGITS and fabs(scaled - floor(scaled) - 0.5) > tie_margin:
        distance.digits = <i32>(scaled + 0.5)
    else:
        round_by_printing(&distance, value)
    if -EXACT_EXPONENT <= distance.exponent < 0:  # dividing by an exact power rounds only once
        distance.value = distance.digits / pow(10, -distance.exponent)
    else:
        distance.value = distance.digits * pow(10, distance.exponent)
    return distance


cdef inline void round_by_printing(Distance* distance, double value) noexcept nogil:
    """Set the digits and the exponent."""
    cdef char text[TEXT_SIZE]
    cdef i32 k = 0
    snprintf(text, sizeof(text), "%.*e", <int>DECIMALS, value)
    distance.digits = 0
    while text[k] != c"e":
        if c"0" <= text[k] <= c"9":
            distance.digits = 10 * distance.digits + (text[k] - c"0")
        k += 1
    distance.exponent = atoi(text + k + 1) - DECIMALS
