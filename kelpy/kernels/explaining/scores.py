"""The two forms of a model's score, and how any kernel can split them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._types import Vector
from kelpy._wide import LEAST_WITH_ALL_DIGITS, MOST_PLAIN_EXPONENT, Wide
from kelpy.engine.encoding import Encoder, Encoding, Features, span
from kelpy.engine.tiles import cut

# What is left of a total is rounding, if it is under this share of all the contributions' sizes.
ROUNDING = 1e-12


class Score(NamedTuple):
    """The function Σ weights[i] K(x, columns[i]). The weights have exponents, since norms divide them."""

    columns: Any  # the kernel's own encoding, which fixed a codebook
    weights: Wide

    @classmethod
    def of_one(cls, kernel: Encoder, y: object, exponent: int) -> Self:
        """The function K(x, y) × 2 ** exponent, so that a value can be split as a score is."""
        return cls(kernel._encode([y], None), Wide([1], exponent))

    def through(self, columns: Encoding[Any], factors: Wide) -> Score:
        """The score of a part, whose values the whole multiplies by one factor, or by one for each column."""
        return Score(columns, self.weights * factors)

    def of(self, values: Wide) -> float:
        """The score of a sample that has these values against the columns."""
        return float((self.weights * values).total().floats()[0])

    def values_of(self, row: Encoding[Any]) -> Wide:
        """The values of an encoding's one sample against the columns."""
        plain = np.empty(len(self.columns))
        for part in cut(self.columns.loads):
            row.fill(span(0, 1), self.columns.prepare(span(part.start, part.stop)), plain[None, part])
        # A value that underflowed matters only under a huge weight.
        is_magnified = self.weights.exponents > MOST_PLAIN_EXPONENT
        is_lost = ~np.isfinite(plain) | (is_magnified & (abs(plain) < LEAST_WITH_ALL_DIGITS))
        values = Wide(np.where(is_lost, 0, plain))
        if len(again := np.flatnonzero(is_lost)):
            values[again] = row.wide(np.zeros_like(again), self.columns, again)
        return values


class LinearScore(NamedTuple):
    """The function features(x) @ weights, for one term of a kernel."""

    columns: Any  # the term's encoding of the training samples
    features: Callable[[Encoding[Any]], Features]  # of any samples, in the training samples' columns
    weights: Vector
    has_own_features: bool  # and not a factor of the term's matrix


def without_rounding(remainders: Vector, contributions: Vector) -> Vector:
    """Put 0 for the differences that come only from adding up in two ways."""
    return np.where(abs(remainders) > ROUNDING * abs(contributions).sum(), remainders, 0)
