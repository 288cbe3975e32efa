# A path's length as significant digits and a power of ten, so that lengths can be compared exactly.

from libc.math cimport fabs, floor, log10, pow
from libc.stdio cimport snprintf
from libc.stdlib cimport atoi
from libc.string cimport strchr

from kelpy._core.support.runtime cimport i32, i64


cdef struct Distance:
    i32 digits
    i32 exponent
    double value  # digits * 10**exponent


cdef inline Distance whole_distance(i64 level) noexcept nogil:
    cdef Distance distance = Distance(level, 0, level)
    while distance.digits < 100_000_000:
        distance.digits, distance.exponent = 10 * distance.digits, distance.exponent - 1
    return distance


cdef inline Distance rounded(double value) noexcept nogil:
    """To nine significant digits. Near a tie or a power of ten, where sums could err, printf decides."""
    cdef i32 exponent = <i32>floor(log10(value)) - 8, digits = 0, k = 0
    cdef double scaled = value * pow(10, -exponent) if -290 < exponent < 290 else 0
    cdef char text[40]
    if 1e8 <= scaled < 999_999_999 and fabs(scaled - floor(scaled) - 0.5) > 1e-4:
        digits = <i32>(scaled + 0.5)
    else:
        snprintf(text, sizeof(text), "%.8e", value)
        while text[k] != b"e":
            digits = 10 * digits + text[k] - 48 if b"0" <= text[k] <= b"9" else digits
            k += 1
        exponent = atoi(strchr(text, b"e") + 1) - 8
    value = digits / pow(10, -exponent) if -23 < exponent < 0 else digits * pow(10, exponent)
    return Distance(digits, exponent, value)
