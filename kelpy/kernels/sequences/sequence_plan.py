"""Chooses how to compute a sequence kernel, from the columns' statistics. All three ways give one value.

lanes      the dense recursion, four pairs at once: for anything
matches    lists of the matching tokens: for short sequences over a large vocabulary
features   explicit features and a matrix product: for a small alphabet
"""

from typing import NamedTuple

import numpy as np

from kelpy._types import Numbers
from kelpy.structures.flat.sequences import FlatSequences

# Nanoseconds on one core with AVX2. Only their ratios matter.
LANES_CELL, LANES_LENGTH, LANES_PAIR = 0.15, 0.11, 12.0
MATCH, EDGE, LISTED_EDGE = 0.6, 0.4, 40.0  # the first two for each length
PRODUCT_FEATURE, EXTRACTED_FEATURE = 0.05, 0.5

MOST_FEATURES = 1 << 17
MOST_LISTED_LETTERS = 256  # in one sequence, whose edges are about half the square of that


class Rule(NamedTuple):
    lam: float
    lead: float  # the decay for each token before a subsequence
    min_length: int
    max_length: int


class Plan(NamedTuple):
    strategy: str
    cost: float  # for a pair
    longest: int = 0  # for matches: longer sequences go to the lanes
    base: int = 0  # for features: the alphabet is this many of the most widespread letters
    digits: Numbers | None = None  # and this is each letter's rank. Two that both have others go to the lanes


def choose_plan(sequences: FlatSequences, rule: Rule) -> Plan:
    if len(sequences.lengths) < 4:  # nothing else pays for its set-up
        return Plan("lanes", 0)
    return min(plans(sequences, rule), key=lambda plan: plan.cost)


def plans(sequences: FlatSequences, rule: Rule) -> list[Plan]:
    letters, lengths = sequences.letters, sequences.lengths.astype(float)
    counts = np.bincount(letters[letters >= 0])
    if not len(counts):
        return [Plan("lanes", 0)]
    depth = min(rule.max_length, lengths.max())
    cell = LANES_CELL * letters.shape[1] + LANES_LENGTH * (depth - 1)
    found = [Plan("lanes", LANES_PAIR + cell * lengths.mean() ** 2)]
    density = float(((counts / len(letters)) ** 2).sum())  # the expected matches of two tokens
    found.append(_matches_plan(lengths, letters.shape[1], density, cell, depth))
    return found + _features_plans(sequences, counts, rule, found[0].cost)


def _matches_plan(lengths: np.ndarray, n_slots: int, density: float, cell: float, depth: float) -> Plan:
    # Edges grow with the fourth power of the length, and cells with its square.
    break_even = (4 * cell / (EDGE * depth)) ** 0.5 / density
    longest = int(min(MOST_LISTED_LETTERS / n_slots, 2 * break_even))
    short = np.where(lengths <= longest, lengths, 0)
    mean, ordered_pairs = short.mean(), (short * (short - 1) / 2).mean() * (depth > 1)
    cost = depth * (MATCH * density * mean**2 + EDGE * (density * ordered_pairs) ** 2)
    cost += LISTED_EDGE * ordered_pairs * n_slots**2 * (2 / len(lengths) + 1 / 4000)
    rest = LANES_PAIR * (1 - (lengths <= longest).mean() ** 2) + cell * (lengths.mean() ** 2 - mean**2)
    return Plan("matches", cost + rest, longest)


def _features_plans(
    sequences: FlatSequences, counts: np.ndarray, rule: Rule, lanes_cost: float
) -> list[Plan]:
    if rule.max_length > 32:
        return []
    largest = min(len(counts), 1024, int(MOST_FEATURES ** (1 / rule.max_length)))
    digits = np.empty(len(counts), np.int32)
    digits[np.argsort(-counts, kind="stable")] = np.arange(len(counts))
    n, bases = len(sequences.lengths), np.arange(1.0, largest + 1)
    needed = np.bincount(highest_digits(sequences, digits) + 1, minlength=largest + 1)
    outside = 1 - np.cumsum(needed)[1 : largest + 1] / n  # the share of sequences with other letters
    words = np.cumsum(bases ** np.arange(rule.max_length + 1)[:, None], axis=0)
    extraction = EXTRACTED_FEATURE * (words[-2] * sequences.letters.size / n + 4 * words[-1])
    costs = PRODUCT_FEATURE * words[-1] + extraction * (2 / n) + outside**2 * lanes_cost
    return [Plan("features", costs.min(), base=int(costs.argmin()) + 1, digits=digits)]


def highest_digits(sequences: FlatSequences, digits: Numbers) -> Numbers:
    """For each sequence, or -1. A letter that has no digit counts as above them all."""
    known = (
        np.append(digits, np.array([2**31 - 1, -1], np.int32))
        .take(np.minimum(sequences.letters, len(digits)))
        .ravel()
    )
    highest, filled = np.full(len(sequences.lengths), -1, np.int32), sequences.lengths > 0
    if len(known):
        highest[filled] = np.maximum.reduceat(
            known, sequences.starts[:-1][filled] * sequences.letters.shape[1]
        )
    return highest
