"""Finds the subsequences that one sequence shares with some weighted columns.

They grow a letter at a time, in the sequence and in all the columns at once, for as long as both have them.
There can be exponentially many. So each length has a budget, which the weightiest subsequences get first.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from kelpy._core.subsequences.extension import extend
from kelpy._types import Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.sequences.encoding import SequenceEncoding
from kelpy.structures.flat.sequences import NO_LETTER, FlatSequences

# For all the lengths together.
MOST_EXTENDED = 20_000  # subsequences
MOST_STEPS = 4e8  # a step is one letter that is read

MOST_ENDS = 8_000_000  # that are kept for one length. Each takes 16 bytes
DIGIT_STEPS = 50  # for the lists that an extension adds to, for each of the sequence's distinct letters
UNWANTED = -1
NO_PREFIX = -1

# The columns of an extension's sums.
WEIGHT = 0
SIZE = 1

Letters = tuple[int, ...]


class Shared(NamedTuple):
    """Subsequence k is subsequence `prefixes[k]` and then the letter `last_letters[k]`."""

    prefixes: Indices
    last_letters: Indices
    values: Vector  # its part of the score
    gap_weights: Vector  # Σ λ^gaps, over its occurrences in the one sequence

    def letters_of(self, k: int) -> Letters:
        letters = []
        while k != NO_PREFIX:
            letters.append(int(self.last_letters[k]))
            k = self.prefixes[k]
        return tuple(reversed(letters))


class _Ends(NamedTuple):
    """Where each extension of one subsequence ends, by its last letter. The weights count only the gaps."""

    starts: Indices
    places: Indices
    weights: Vector


class _Extensions(NamedTuple):
    sums: Matrix  # for each letter, the sum of the weights and that of their sizes
    ends: _Ends | None


class _Side:
    """The sequence, or the columns. A digit numbers a letter among those that the sequence has."""

    def __init__(self, sequences: FlatSequences, weights: Vector, letters: Indices, lam: float) -> None:
        self._sequences = sequences
        self._weights = weights
        self._lam = lam
        self._n_digits = len(letters)
        self._digits = np.full(letters.max(initial=0) + 1, UNWANTED, np.int32)
        self._digits[letters] = np.arange(len(letters))
        self._stops = np.repeat(sequences.starts[1:], sequences.lengths)  # of each place's sequence
        self.steps = 0

    def first_letters(self) -> _Extensions:
        letters = self._sequences.letters
        places, slots = np.nonzero((letters != NO_LETTER) & (letters < len(self._digits)))
        digits = self._digits[letters[places, slots]]
        wanted = np.flatnonzero(digits != UNWANTED)
        wanted = wanted[np.argsort(digits[wanted], kind="stable")]
        digits = digits[wanted]
        places = places[wanted]
        weights = np.repeat(self._weights, self._sequences.lengths)[places]
        sums = np.column_stack([np.bincount(digits, own, self._n_digits) for own in (weights, abs(weights))])
        starts = digits.searchsorted(np.arange(self._n_digits + 1))
        return _Extensions(sums.astype(float), _Ends(starts, places, weights))

    def extended(self, shorter: _Extensions, digit: int, with_ends: bool) -> _Extensions:
        assert shorter.ends is not None
        starts, places, weights = shorter.ends
        own = slice(starts[digit], starts[digit + 1])
        places = places[own]
        n_read = min(len(self._stops), (self._stops[places] - places).sum())  # at most
        self.steps += n_read * self._sequences.n_slots + len(self._digits) + DIGIT_STEPS * self._n_digits
        tokens = self._sequences.tokens
        sums, ends = extend(tokens, places, weights[own], self._digits, self._n_digits, self._lam, with_ends)
        return _Extensions(sums, None if ends is None else _Ends(*ends))


class _Family(NamedTuple):
    """The subsequences that are one letter longer than one prefix."""

    prefix: int
    ours: _Extensions
    theirs: _Extensions


class _Choice(NamedTuple):
    """A subsequence that is to be extended."""

    number: int
    family: _Family
    digit: int


def shared_subsequences(row: SequenceEncoding, score: Score) -> Shared:
    """Of an encoding's one sequence. Those that are under the least length are listed, with the value 0."""
    rule = row.rule
    letters = np.setdiff1d(row.sequences.letters, [NO_LETTER]).astype(np.int64)
    scale = int(score.weights.exponents.max())
    sequence = _Side(row.sequences, np.ones(1), letters, rule.lam)
    columns = _Side(score.columns.sequences, score.weights.floats(scale), letters, rule.lam)
    n_lengths = max(1, min(rule.max_length, row.sequences.longest, score.columns.sequences.longest))

    found = []
    n_found = 0
    factor = Wide([1], scale)
    families = [_Family(NO_PREFIX, sequence.first_letters(), columns.first_letters())]
    for length in range(1, n_lengths + 1):
        ours = np.array([family.ours.sums for family in families])
        theirs = np.array([family.theirs.sums for family in families])
        sizes = ours[..., SIZE] * theirs[..., SIZE]
        owners, digits = np.nonzero(sizes > 0)
        gap_weights = ours[owners, digits, WEIGHT]
        factor = factor * Wide(rule.lam) * Wide(rule.lam)
        values = (Wide(gap_weights) * Wide(theirs[owners, digits, WEIGHT]) * factor).floats()
        values[~np.isfinite(values) | (length < rule.min_length)] = 0
        prefixes = np.array([family.prefix for family in families])
        found.append(Shared(prefixes[owners], letters[digits], values, gap_weights))
        if length == n_lengths or not len(values):
            break

        weightiest = np.argsort(-sizes[owners, digits], kind="stable")[: math.ceil(MOST_EXTENDED / n_lengths)]
        chosen = [_Choice(n_found + k, families[owners[k]], digits[k]) for k in weightiest.tolist()]
        families = _extended(sequence, columns, chosen, MOST_STEPS / n_lengths, length + 1 < n_lengths)
        n_found += len(values)
    return Shared(*map(np.concatenate, zip(*found, strict=True)))


def _extended(
    sequence: _Side, columns: _Side, chosen: list[_Choice], budget: float, with_ends: bool
) -> list[_Family]:
    """Extend as many as the budget of steps allows."""
    families = []
    n_ends = 0
    last_step = sequence.steps + columns.steps + budget
    for number, family, digit in chosen:
        ours = sequence.extended(family.ours, digit, with_ends)
        theirs = columns.extended(family.theirs, digit, with_ends)
        families.append(_Family(number, ours, theirs))
        n_ends += sum(len(side.ends.places) for side in (ours, theirs) if side.ends is not None)
        if sequence.steps + columns.steps > last_step or n_ends > MOST_ENDS:
            break
    return families
