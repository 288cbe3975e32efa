"""Chooses the columns of the sequence kernel's features: all the words, or the subsequences that are shared.

A pickled `FeatureMapper` finds its columns again on loading, so this rule is a stored format. Its numbers
are rough costs, which must stay as they are even when the loops get quicker.
"""

import numpy as np

from kelpy._types import Indices, Numbers, Vector
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import Words, digits_by_frequency, highest_digits
from kelpy.structures.flat.sequences import FlatSequences

DENSE_PAIR = 12.0
DENSE_CELL = 0.15  # for each slot
DENSE_LENGTH = 0.11  # for each cell, and each length after the first
MATCH = 0.6  # for each length
EDGE = 0.4  # from one match to a later one, for each length
LISTED_EDGE = 40.0
PRODUCT_FEATURE = 0.05
EXTRACTED_PREFIX = 0.5
EXTRACTED_WORD = 2.0

FEWEST_SEQUENCES = 4
ROWS_FOR_A_LIST = 4000
MOST_LISTED_LETTERS = 256  # in one sequence
MOST_WORDS = 1 << 17
MOST_LETTERS = 1024
LONGEST_WORD = 32
MOST_WIDENING = 8  # of the frequent letters' words, to take in the rare letters too


def dense_columns(sequences: FlatSequences, counts: Indices, rule: Rule) -> Words | None:
    """The words over all the letters, if those are the features. `counts` has each letter's occurrences."""
    if len(sequences.lengths) < FEWEST_SEQUENCES or not len(counts) or rule.max_length > LONGEST_WORD:
        return None
    lengths = sequences.lengths.astype(float)
    depth = min(rule.max_length, lengths.max())
    cell_cost = DENSE_CELL * sequences.n_slots + DENSE_LENGTH * (depth - 1)
    dense_cost = DENSE_PAIR + cell_cost * lengths.mean() ** 2
    density = float(((counts / len(sequences.letters)) ** 2).sum())  # the expected matches of two tokens
    sparse_cost = _sparse_cost(lengths, sequences.n_slots, density, cell_cost, depth)
    digits = digits_by_frequency(counts)
    costs = _costs_of_alphabets(sequences, digits, rule, dense_cost)
    if costs.min() >= min(dense_cost, sparse_cost):
        return None
    frequent = Words(rule, digits, int(costs.argmin()) + 1)
    every = Words(rule, digits, len(digits))
    return every if every.width <= MOST_WIDENING * frequent.width else None


def _sparse_cost(lengths: Vector, n_slots: int, density: float, cell_cost: float, depth: float) -> float:
    break_even = (4 * cell_cost / (EDGE * depth)) ** 0.5 / density
    is_listed = lengths <= int(min(MOST_LISTED_LETTERS / n_slots, 2 * break_even))
    listed = np.where(is_listed, lengths, 0)
    n_cells = listed.mean() ** 2
    n_edges = (listed * (listed - 1) / 2).mean() if depth > 1 else 0  # in one sequence
    matching = depth * (MATCH * density * n_cells + EDGE * (density * n_edges) ** 2)
    listing = LISTED_EDGE * n_edges * n_slots**2 * (2 / len(lengths) + 1 / ROWS_FOR_A_LIST)
    unlisted = DENSE_PAIR * (1 - is_listed.mean() ** 2) + cell_cost * (lengths.mean() ** 2 - n_cells)
    return matching + listing + unlisted


def _costs_of_alphabets(sequences: FlatSequences, digits: Numbers, rule: Rule, dense_cost: float) -> Vector:
    """For each number of the most frequent letters, from 1."""
    n = len(sequences.lengths)
    largest = min(len(digits), MOST_LETTERS, int(MOST_WORDS ** (1 / rule.max_length)))
    n_needing = np.bincount(highest_digits(sequences, digits) + 1, minlength=largest + 1)
    share_outside = 1 - np.cumsum(n_needing)[1 : largest + 1] / n  # of the sequences: with other letters
    radices = np.arange(1.0, largest + 1)
    *_, n_prefixes, n_words = np.cumsum(radices ** np.arange(rule.max_length + 1)[:, None], axis=0)
    extraction = EXTRACTED_PREFIX * (n_prefixes * sequences.letters.size / n) + EXTRACTED_WORD * n_words
    return PRODUCT_FEATURE * n_words + extraction * (2 / n) + share_outside**2 * dense_cost
