"""Each sample's factor under normalization, 1 / √K(x, x), with an exponent where float64 cannot hold it."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy._types import Indices
from kelpy._wide import LEAST_PLAIN, LEAST_WITH_ALL_DIGITS, MOST_PLAIN, Wide
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import require_finite, unchecked_paired_values
from kelpy.engine.threads import UnlockedProperty, parallel_map
from kelpy.engine.tiles import cut

WIDE_LOAD = 0.1  # of the norms that one thread computes again at a time


class Scales:
    """A sample is *extreme* if its norm is positive and outside the plain range.

    It is *lost* if float64 cannot hold that norm at all. A factor is 0 unless the norm is positive.
    """

    def __init__(self, base: Encoding[Any]) -> None:
        plain = unchecked_paired_values(base, base)
        self.plain_norms = plain
        self.is_positive = (plain >= LEAST_PLAIN) & (plain <= MOST_PLAIN)
        self.is_extreme = np.zeros(len(plain), bool)
        self.is_tiny = self.is_extreme
        self.lost: Indices = np.empty(0, np.int64)
        self._wide: Wide | None = None
        if self.is_positive.all():
            self.factors = plain**-0.5
        else:
            self._look_closer(base, plain)

    def _look_closer(self, base: Encoding[Any], plain: Any) -> None:
        is_lost = ~np.isfinite(plain) | (abs(plain) < LEAST_WITH_ALL_DIGITS)
        is_plain = self.is_positive
        norms = Wide(plain)
        again = np.flatnonzero(is_lost)
        parts = [again[part] for part in cut(base.loads[again], WIDE_LOAD)]
        found = parallel_map(lambda samples: base.wide(samples, base, samples), parts)
        for samples, values in zip(parts, found, strict=True):
            norms[samples] = values
        require_finite(norms.fractions, "kernel value")

        self.is_positive = norms.fractions > 0
        self.is_extreme = self.is_positive & ~is_plain
        self.is_tiny = self.is_extreme & (plain < LEAST_PLAIN)
        self.lost = np.flatnonzero(self.is_positive & is_lost)
        positive = np.flatnonzero(self.is_positive)
        factors = Wide(np.zeros(len(plain)))
        factors[positive] = norms[positive].power(-0.5)
        self.factors = factors.floats()
        self.factors[is_plain] = plain[is_plain] ** -0.5  # to the same bits as among plain samples
        self._wide = factors if self.is_extreme.any() else None

    def has_extremes(self, samples: Indices) -> bool:
        return self._wide is not None and bool(self.is_extreme[samples].any())

    @UnlockedProperty
    def wide_factors(self) -> Wide:
        return self._wide or Wide(self.factors)


def wide_norms(base: Encoding[Any], samples: Indices) -> Wide:
    """K(x, x) of these samples, each computed once however often it is named."""
    distinct, places = np.unique(samples, return_inverse=True)
    return base.wide(distinct, base, distinct)[places]
