"""Numbers with float64's digits and no limit on their range: fraction × 2^exponent.

The exponent moves in large steps, and only when the fraction leaves its band, so most sums are plain ones.
Outside the core, such numbers are a `Wide` of kelpy/_wide.py.
"""

from libc.math cimport fabs
from libc.stdint cimport int64_t


cdef extern from *:
    """
    #define KELPY_WIDE_STEP 512
    #define KELPY_WIDE_UP 0x1p512
    #define KELPY_WIDE_DOWN 0x1p-512
    #define KELPY_WIDE_MOST 0x1p256
    #define KELPY_WIDE_LEAST 0x1p-256
    """
    const int64_t STEP "KELPY_WIDE_STEP"
    const double STEP_UP "KELPY_WIDE_UP"
    const double STEP_DOWN "KELPY_WIDE_DOWN"
    const double MOST_FRACTION "KELPY_WIDE_MOST"
    const double LEAST_FRACTION "KELPY_WIDE_LEAST"


cdef struct Wide:
    double fraction
    int64_t exponent


cdef inline Wide _stepped(double fraction, int64_t exponent) noexcept nogil:
    """Brings a fraction that is at most one step outside its band back into it."""
    cdef Wide number
    if fabs(fraction) > MOST_FRACTION:
        fraction *= STEP_DOWN
        exponent += STEP
    elif fabs(fraction) < LEAST_FRACTION and fraction != 0:
        fraction *= STEP_UP
        exponent -= STEP
    number.fraction = fraction
    number.exponent = exponent
    return number


cdef inline Wide wide_of(double value) noexcept nogil:
    cdef Wide nearer = _stepped(value, 0)
    return _stepped(nearer.fraction, nearer.exponent)


cdef inline Wide wide_product(Wide a, Wide b) noexcept nogil:
    return _stepped(a.fraction * b.fraction, a.exponent + b.exponent)


cdef inline Wide wide_sum(Wide a, Wide b) noexcept nogil:
    if a.exponent == b.exponent:
        return _stepped(a.fraction + b.fraction, a.exponent)
    if a.fraction == 0:
        return b
    if b.fraction == 0:
        return a
    if a.exponent < b.exponent:
        a, b = b, a
    if a.exponent - b.exponent > STEP:  # b is far below the last digit of a
        return a
    return _stepped(a.fraction + b.fraction * STEP_DOWN, a.exponent)
