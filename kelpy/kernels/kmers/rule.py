"""What sets a k-mer kernel apart: a weight for each Hamming distance, and the words that it counts."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._parameters import Domain
from kelpy._types import Numbers, Vector

LONGEST_WINDOW = 128  # that the core takes
GAP = -1  # in an edit or a word


class WindowLength(Domain):
    def checked(self, name: str, value: object) -> int:
        length = _checks.whole(name, value, 1)
        if length > LONGEST_WINDOW:
            raise InvalidValueError(f"{name} must be at most {LONGEST_WINDOW}, not {value!r}")
        return length


class Rule(NamedTuple):
    length: int
    weights: tuple[int, ...]  # of a pair of windows, for each distance from 0 to the last that counts
    both_strands: bool
    n_edits: int  # the words that a window counts for
    edits: Callable[[], Numbers]  # a row for each of those, as `variants.number_words` takes it


@functools.lru_cache
def tally_coefficients(weights: tuple[int, ...]) -> Vector:
    """For `window_pairs`: those of the subsets of a closeness's binary digits add up to its weight."""
    coefficients = list(reversed(weights))
    for place in range(len(weights).bit_length()):
        for closeness in range(len(weights)):
            if closeness >> place & 1:
                coefficients[closeness] -= coefficients[closeness - (1 << place)]
    return np.array(coefficients, float)


class Summand(NamedTuple):
    """A multiple of the gapped k-mer kernel that compares so many letters of a window."""

    n_letters: int
    coefficient: float


@functools.lru_cache
def summands(length: int, weights: tuple[int, ...]) -> tuple[Summand, ...]:
    """The kernel as a sum. Windows at the distance d agree on C(length - d, k) patterns of k letters."""
    coefficients: dict[int, int] = {}
    for distance in reversed(range(len(weights))):
        agreeing = length - distance
        so_far = sum(coefficient * math.comb(agreeing, k) for k, coefficient in coefficients.items())
        coefficients[agreeing] = weights[distance] - so_far
    return tuple(Summand(k, float(coefficient)) for k, coefficient in coefficients.items() if coefficient)
