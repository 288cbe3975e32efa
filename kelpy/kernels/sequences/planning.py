"""Chooses how to compute a sequence kernel, by the counted cost of the call. Every way gives one value."""

from __future__ import annotations

import enum
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from kelpy._types import Indices, Numbers, Vector
from kelpy.engine.threads import Once
from kelpy.kernels.sequences import costs, layout
from kelpy.kernels.sequences.costs import Size
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import (
    LONGEST_WORD,
    MOST_LETTERS,
    Words,
    digits_by_frequency,
    highest_digits,
)
from kelpy.structures.flat.sequences import FlatSequences

PLANNING_COST = 2e5  # nanoseconds. The lanes take a call that costs less than weighing the other ways
PAIR_PLANNING_COST = 500  # likewise, for each pair of `paired`
MOST_WORDS = 1 << 20  # of one length
FEWEST_ROWS = 100  # that an alphabet is chosen for


class Way(enum.Enum):
    LANES = "the dense recursion, on four pairs at once: for anything"
    MATCHES = "lists of the matching tokens: for a large vocabulary"
    WORDS = "explicit features and a matrix product: for a small alphabet"
    WIDE = "the dense recursion with the lengths taken together: where max_length cannot be reached"


class ChosenWay(NamedTuple):
    way: Way
    cost: float  # of the whole matrix


class FrequentLetters(NamedTuple):
    """The most frequent letters. Two sequences that both have others go to the lanes."""

    words: Words
    highest: Numbers  # digit, of each sequence


class Profile:
    """What plans need to know of one collection. The costly parts are found when they are first needed."""

    def __init__(self, sequences: FlatSequences, rule: Rule) -> None:
        self.sequences = sequences
        self.rule = rule
        # Methods would tie a profile into a cycle, which is freed only late.
        self.size = Once(functools.partial(size_of, sequences))
        counts = Once(functools.partial(_counts_of, sequences))
        self.counts = counts
        self.alphabet = Once(functools.partial(_alphabet_of, sequences, rule, self.size, counts))
        self.dense_columns = Once(lambda: layout.dense_columns(sequences, counts()[:-1], rule))


def size_of(sequences: FlatSequences) -> Size:
    lengths = sequences.lengths.astype(float)
    n_tokens = float(len(sequences.letters))
    usual = max(1.0, float(lengths @ lengths) / max(n_tokens, 1))
    return Size(len(lengths), n_tokens, sequences.n_slots, usual, float(sequences.longest))


def _counts_of(sequences: FlatSequences) -> Indices:
    """Each letter's occurrences, and then a 0, which NO_LETTER finds by counting from the end."""
    return np.append(np.bincount(sequences.letters.ravel() + 1)[1:], 0)


def _alphabet_of(
    sequences: FlatSequences, rule: Rule, size: Once[Size], counts: Once[Indices]
) -> FrequentLetters | None:
    """The cheapest for rows that are like these sequences."""
    largest = min(len(counts()) - 1, _largest_radix(rule))
    if largest == 0:
        return None
    digits = digits_by_frequency(counts()[:-1])
    highest = highest_digits(sequences, digits)
    columns = size()
    rows = columns.times(max(1, FEWEST_ROWS / columns.n))
    n_tokens_needing = np.bincount(highest + 1, sequences.lengths, largest + 1)  # each radix
    share_outside = 1 - np.cumsum(n_tokens_needing)[1 : largest + 1] / columns.n_tokens
    each = costs.by_words(Words(rule, digits, np.arange(1.0, largest + 1)), rows, columns, False)
    each += share_outside**2 * costs.by_lanes(rule, rows, columns)
    return FrequentLetters(Words(rule, digits, int(each.argmin()) + 1), highest)


def _largest_radix(rule: Rule) -> int:
    if rule.max_length > LONGEST_WORD:
        return 0
    return min(MOST_LETTERS, int(MOST_WORDS ** (1 / rule.max_length)))


class Meeting:
    """Some rows against some columns, which may be the same."""

    def __init__(self, rows: Profile, columns: Profile) -> None:
        self.rows = rows
        self.columns = columns
        self.rule = rows.rule
        self.n_matches = Once(functools.partial(_count_matches, rows, columns))
        self.highest = Once(functools.partial(_highest_of_rows, rows, columns))
        self._plans: dict[bool, ChosenWay] = {}

    def plan(self, is_ready: bool = False) -> ChosenWay:
        """For the whole matrix. `is_ready` says that the columns' lists and features serve many calls."""
        if is_ready not in self._plans:  # threads that race here find the same
            each = self.matrix_costs(is_ready)
            way = min(each, key=each.__getitem__)
            self._plans[is_ready] = ChosenWay(way, each[way])
        return self._plans[is_ready]

    def matrix_costs(self, is_ready: bool) -> dict[Way, float]:
        rows, columns = self.rows.size(), self.columns.size()
        n_lanes_used = min(costs.LANES, max(rows.n, columns.n, 1))
        lanes = costs.by_lanes(self.rule, rows, columns) * costs.LANES / n_lanes_used
        if lanes < PLANNING_COST:
            return {Way.LANES: lanes}
        matches = costs.by_matches(self.rule, rows, columns, self.n_matches())
        each = {
            Way.LANES: lanes,
            Way.MATCHES: matches + (0 if is_ready else costs.listing(columns)),
            Way.WIDE: float(costs.by_wide(self.rule, rows, columns)),
        }
        if (alphabet := self.columns.alphabet()) is not None:
            each[Way.WORDS] = costs.by_words(alphabet.words, rows, columns, is_ready)
            if each[Way.WORDS] == min(each.values()):  # or the pairs with rare letters need not be counted
                radix = alphabet.words.radix
                down = _share_of_tokens(self.rows, self.highest() >= radix)
                each[Way.WORDS] += down * _share_of_tokens(self.columns, alphabet.highest >= radix) * lanes
        return each

    def pair_costs(self, rows: Indices, columns: Indices) -> dict[Way, Vector]:
        """For each row with its column."""
        ours, theirs = _sizes_of(self.rows, rows), _sizes_of(self.columns, columns)
        lanes = costs.by_lanes(self.rule, ours, theirs)
        lanes *= np.maximum(1, costs.LANES * lanes / lanes.sum())  # a pair may leave the other lanes idle
        if lanes.sum() < PLANNING_COST + PAIR_PLANNING_COST * len(rows):
            return {Way.LANES: lanes}
        n_cells = self.rows.size().n_tokens * self.columns.size().n_tokens
        n_matches = ours.n_tokens * theirs.n_tokens * (self.n_matches() / max(n_cells, 1))
        if self.rows is self.columns:
            n_matches += np.where(rows == columns, ours.n_letters, 0)
        each = {
            Way.LANES: lanes,
            Way.MATCHES: costs.by_matches(self.rule, ours, theirs, n_matches) + costs.listing(theirs),
            Way.WIDE: costs.by_wide(self.rule, ours, theirs),
        }
        if (alphabet := self.columns.alphabet()) is not None:
            radices = self.radices(rows, columns)
            largest = _largest_radix(self.rule)
            words = alphabet.words._replace(radix=radices.clip(max=largest).astype(float))
            extraction = words.cost(ours.n_letters + theirs.n_letters, 2)
            each[Way.WORDS] = np.where(radices <= largest, extraction, math.inf)
        return each

    def radices(self, rows: Indices, columns: Indices) -> Numbers:
        """For each pair, the fewest of the columns' frequent letters that have all of its matches."""
        alphabet = self.columns.alphabet()
        assert alphabet is not None
        return np.minimum(self.highest()[rows], alphabet.highest[columns]).clip(min=0) + 1


def is_small(rule: Rule, rows: FlatSequences, columns: FlatSequences, n_pairs: int) -> bool:
    """Whether so many pairs are not worth a plan, by a bound that is quick to find."""
    depth = min(rule.max_length, rows.longest, columns.longest)
    cell_cost = costs.LANES_CELL * rows.n_slots + costs.LANES_LENGTH * depth
    return max(n_pairs, costs.LANES) * rows.longest * columns.longest * cell_cost < PLANNING_COST


def _count_matches(rows: Profile, columns: Profile) -> float:
    counts = columns.counts()
    if rows is columns:
        return float(np.square(counts, dtype=float).sum())
    return float(counts.take(np.minimum(rows.sequences.letters, len(counts) - 1)).sum(dtype=float))


def _highest_of_rows(rows: Profile, columns: Profile) -> Numbers:
    """Each row's highest digit, in the columns' alphabet."""
    alphabet = columns.alphabet()
    assert alphabet is not None
    return alphabet.highest if rows is columns else highest_digits(rows.sequences, alphabet.words.digits)


def _share_of_tokens(profile: Profile, chosen: Any) -> float:
    return float(profile.sequences.lengths[chosen].sum()) / max(profile.size().n_tokens, 1)


def _sizes_of(profile: Profile, positions: Indices) -> Size:
    lengths = profile.sequences.lengths[positions].astype(float)
    return Size(1, lengths, profile.sequences.n_slots, lengths.clip(min=1), lengths)
