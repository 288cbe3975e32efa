from kelpy._core.support.runtime cimport Arena, i64, spend


cdef class Budget:
    cdef readonly double most_steps
    cdef readonly double spent


cdef class Meter:
    cdef Budget budget
    cdef Arena arena  # for all the work that it counts
    cdef double pending  # steps that the budget has not heard of
    cdef double allowance  # the most that may be pending

    cdef int settle(self) except -1 nogil


cdef int too_many() except -1 nogil


cdef inline int charge(Meter meter, double steps) except -1 nogil:
    """Count a whole number of steps. Call it before the work, and before taking memory for it."""
    meter.pending += steps
    if meter.pending > meter.allowance:
        meter.settle()
    return spend(meter.arena, <i64>min(steps, 1e9))


cdef inline int check_count(i64 count) except -1 nogil:
    """Whatever is numbered here is numbered in 32 bits."""
    if count >= 2147483646:
        too_many()
    return 0
