"""A count of work that several threads add to. A step is about a nanosecond.

Steps are whole numbers, so their sum is exact in any order: whether a budget suffices never depends on the
threads or the clock.
"""

cimport cython

cdef double BATCH = 2e6  # steps between a meter's reports, each of which takes the GIL


class OverBudget(Exception):
    """Unwinds work that has passed its budget."""


@cython.final
cdef class Budget:
    def __cinit__(self, double most_steps):
        self.most_steps = most_steps

    def charge(self, double steps):
        """Count steps, and raise OverBudget if there have been too many."""
        self.spent += steps // 1
        if not self.spent <= self.most_steps:
            raise OverBudget


@cython.final
cdef class Meter:
    """One thread's steps, which it reports in batches. Its owner calls `settle` for the last one."""

    def __cinit__(self, Budget budget not None):
        self.budget = budget
        self.arena = Arena()

    cdef int settle(self) except -1 nogil:
        with gil:
            self.budget.charge(self.pending)
            self.pending = 0
            self.allowance = min(BATCH, self.budget.most_steps - self.budget.spent)
        return 0


cdef int too_many() except -1 nogil:
    with gil:
        raise MemoryError("the samples have over 2**31 distinct parts: pass fewer at a time")
