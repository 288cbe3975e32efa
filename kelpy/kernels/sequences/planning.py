"""Chooses how to compute a sequence kernel, from the columns' statistics. All three ways give one value.

lanes      the dense recursion, four pairs at once: for anything
matches    lists of the matching tokens: for short sequences over a large vocabulary
features   explicit features and a matrix product: for a small alphabet
"""

from typing import Any, NamedTuple

import numpy as np

from kelpy._types import Indices, Numbers, Vector
from kelpy.kernels.sequences.rule import Rule
from kelpy.structures.flat.sequences import NO_LETTER, FlatSequences

# Nanoseconds on one core with AVX2. Only their ratios matter.
LANES_PAIR = 12.0
LANES_CELL = 0.15  # for each slot
LANES_LENGTH = 0.11  # for each cell, and each length after the first
MATCH = 0.6  # for each length
EDGE = 0.4  # likewise
LISTED_EDGE = 40.0
PRODUCT_FEATURE = 0.05
EXTRACTED_FEATURE = 0.5

FEWEST_SEQUENCES = 4  # for anything but the lanes to pay for its set-up
ROWS_FOR_A_LIST = 4000  # that a block's lists serve, in a large matrix
MOST_LISTED_LETTERS = 256  # in one sequence, whose edges are about half the square of that
MOST_FEATURES = 1 << 17
MOST_LETTERS = 1024  # of an alphabet with features
LONGEST_WORD = 32  # that can be a feature
NO_DIGIT = 2**31 - 1  # of a letter that the columns lack


class Plan(NamedTuple):
    strategy: str
    cost: float  # for a pair
    longest: int = 0  # for matches: longer sequences go to the lanes
    radix: int = 0  # for features: the alphabet is this many of the most widespread letters
    digits: Numbers | None = None  # and this is each letter's rank. Two that both have others go to the lanes


def choose_plan(sequences: FlatSequences, rule: Rule) -> Plan:
    if len(sequences.lengths) < FEWEST_SEQUENCES:
        return Plan("lanes", 0)
    return min(plans(sequences, rule), key=lambda plan: plan.cost)


def plans(sequences: FlatSequences, rule: Rule) -> list[Plan]:
    """Every way that can work, with the lanes first."""
    letters = sequences.letters
    counts = np.bincount(letters[letters != NO_LETTER])
    if not len(counts):
        return [Plan("lanes", 0)]
    lengths = sequences.lengths.astype(float)
    depth = min(rule.max_length, lengths.max())
    cell_cost = LANES_CELL * sequences.n_slots + LANES_LENGTH * (depth - 1)
    lanes = Plan("lanes", LANES_PAIR + cell_cost * lengths.mean() ** 2)
    density = float(((counts / len(letters)) ** 2).sum())  # the expected matches of two tokens
    found = [lanes, _matches_plan(lengths, sequences.n_slots, density, cell_cost, depth)]
    if rule.max_length <= LONGEST_WORD:
        found.append(_features_plan(sequences, counts, rule, lanes.cost))
    return found


def _matches_plan(lengths: Vector, n_slots: int, density: float, cell_cost: float, depth: float) -> Plan:
    # Edges grow with the fourth power of the length, and cells with its square.
    break_even = (4 * cell_cost / (EDGE * depth)) ** 0.5 / density
    longest = int(min(MOST_LISTED_LETTERS / n_slots, 2 * break_even))
    is_listed = lengths <= longest
    listed = np.where(is_listed, lengths, 0)
    n_cells = listed.mean() ** 2
    n_edges = (listed * (listed - 1) / 2).mean() if depth > 1 else 0  # in one sequence
    matching = depth * (MATCH * density * n_cells + EDGE * (density * n_edges) ** 2)
    listing = LISTED_EDGE * n_edges * n_slots**2 * (2 / len(lengths) + 1 / ROWS_FOR_A_LIST)
    unlisted = LANES_PAIR * (1 - is_listed.mean() ** 2) + cell_cost * (lengths.mean() ** 2 - n_cells)
    return Plan("matches", matching + listing + unlisted, longest)


def _features_plan(sequences: FlatSequences, counts: Indices, rule: Rule, lanes_cost: float) -> Plan:
    """The cheapest size of the alphabet. Each array has an item for each size."""
    n = len(sequences.lengths)
    largest = min(len(counts), MOST_LETTERS, int(MOST_FEATURES ** (1 / rule.max_length)))
    digits = np.empty(len(counts), np.int32)
    digits[np.argsort(-counts, kind="stable")] = np.arange(len(counts))
    n_needing = np.bincount(highest_digits(sequences, digits) + 1, minlength=largest + 1)
    share_outside = 1 - np.cumsum(n_needing)[1 : largest + 1] / n  # of the sequences: with other letters
    radices = np.arange(1.0, largest + 1)
    *_, n_prefixes, n_words = np.cumsum(radices ** np.arange(rule.max_length + 1)[:, None], axis=0)
    extraction = extraction_cost(n_prefixes * sequences.letters.size / n, n_words)
    costs = PRODUCT_FEATURE * n_words + extraction * (2 / n) + share_outside**2 * lanes_cost
    return Plan("features", costs.min(), radix=int(costs.argmin()) + 1, digits=digits)


def extraction_cost(n_updates: Any, n_values: Any) -> Any:
    """For dense features: each letter updates each prefix of a word. It takes numbers or arrays."""
    return EXTRACTED_FEATURE * (n_updates + 4 * n_values)


def highest_digits(sequences: FlatSequences, digits: Numbers) -> Numbers:
    """For each sequence, or -1 for one without letters."""
    # The letters past the known ones find NO_DIGIT, and NO_LETTER, counting from the end, finds -1.
    table = np.append(digits, np.array([NO_DIGIT, -1], np.int32))
    each_letters = table.take(np.minimum(sequences.letters, len(digits))).ravel()
    highest = np.full(len(sequences.lengths), -1, np.int32)
    has_tokens = sequences.lengths > 0
    if has_tokens.any():
        firsts = sequences.starts[:-1][has_tokens] * sequences.n_slots
        highest[has_tokens] = np.maximum.reduceat(each_letters, firsts)
    return highest
