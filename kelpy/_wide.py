"""Arrays of numbers with float64's digits and no limit on their range."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from kelpy._types import Indices, Vector

# A zero has this exponent, so that it never decides the scale of a sum. A few of them add up within int64.
EXPONENT_OF_ZERO = -(1 << 60)
BEYOND_FLOAT64 = 4096  # as an exponent, either way
MOST_PLAIN_DEGREE = 1000  # to which a fraction can be raised within float64

# Between two samples whose norms are in this range, no value that matters can overflow or underflow.
MOST_PLAIN_EXPONENT = 500
MOST_PLAIN = 2.0**MOST_PLAIN_EXPONENT
LEAST_PLAIN = 2.0**-MOST_PLAIN_EXPONENT
LEAST_WITH_ALL_DIGITS = 2.0**-1000


class Wide:
    """The numbers ``fractions * 2 ** exponents``. Each fraction is 0, or between 1/2 and 1 in size."""

    def __init__(self, fractions: ArrayLike, exponents: ArrayLike = 0) -> None:
        own_fractions, own_exponents = np.frexp(np.asarray(fractions, np.float64))
        exponents = own_exponents + np.asarray(exponents, np.int64)
        self.fractions: Vector = own_fractions
        self.exponents: Indices = np.where(own_fractions == 0, EXPONENT_OF_ZERO, exponents)

    def __getitem__(self, places: Indices) -> Wide:
        return Wide(self.fractions[places], self.exponents[places])

    def __setitem__(self, places: Indices, numbers: Wide) -> None:
        self.fractions[places] = numbers.fractions
        self.exponents[places] = numbers.exponents

    def __mul__(self, other: Wide) -> Wide:
        return Wide(self.fractions * other.fractions, self.exponents + other.exponents)

    def __add__(self, other: Wide) -> Wide:
        scale = np.maximum(self.exponents, other.exponents)
        return Wide(self.floats(scale) + other.floats(scale), scale)

    def floats(self, scale: Indices | int = 0) -> Vector:
        """The nearest float64s, after a division by ``2 ** scale``. They may be 0 or infinite."""
        shifts = np.clip(self.exponents - scale, -BEYOND_FLOAT64, BEYOND_FLOAT64)
        return np.ldexp(self.fractions, shifts.astype(np.int32))

    def __sub__(self, other: Wide) -> Wide:
        return self + Wide(-other.fractions, other.exponents)

    def power(self, degree: float) -> Wide:
        """A fraction of 0 needs a positive degree, and a negative one a whole degree."""
        if abs(degree) > MOST_PLAIN_DEGREE:
            root = self.power(degree // 2)
            return root * root * self.power(degree % 2)
        exponents = np.where(self.fractions == 0, 0, self.exponents) * degree
        whole = np.floor(exponents)
        return Wide(self.fractions**degree * np.exp2(exponents - whole), whole.astype(np.int64))

    def sums(self, owners: Indices, n_owners: int) -> Wide:
        """Each owner's sum, where `owners` has one for each number."""
        scales = np.full(n_owners, EXPONENT_OF_ZERO)
        np.maximum.at(scales, owners, self.exponents)
        return Wide(np.bincount(owners, self.floats(scales[owners]), n_owners), scales)

    def total(self) -> Wide:
        """The sum of all the numbers, as an array of one."""
        flat = Wide(self.fractions.ravel(), self.exponents.ravel())
        return flat.sums(np.zeros(flat.fractions.size, np.int64), 1)
