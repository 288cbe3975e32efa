"""About the nanoseconds that each way of computing a k-mer kernel takes, on one core with AVX2.

Only their ratios matter. Each function takes numbers, or arrays with an item for each pair.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from kelpy._types import Indices
from kelpy.kernels.kmers.rule import Rule, summands

LANES = 256
PIECE = 128  # windows
CELL = 1.2  # in all the lanes
CELL_PLANE = 0.3  # for each bit of a letter, and each distance that counts
FIRST_LETTERS = 1.3  # for each letter of a diagonal's first window
PAYOUT = 2500.0  # of the tallies, after two pieces
SLICED_LETTER = 2.5
LANES_CALL = 1e4  # for a pair that has them to itself

PATTERN = 300.0  # to list it
PATTERN_WINDOW = 1.2
COUNT = 0.4  # to clear it, and read it
PRODUCT_COUNT = 0.04
WORDS_CALL = 3e4
MOST_WORDS = 1 << 20  # of one pattern
CORES_LIMIT = 1 << 30  # on that times the radix
MOST_COUNTS = 1 << 23  # that one side holds at a time

NUMBERED_WINDOW = 40.0
NUMBERED_WORD = 50.0
ADDED_WORD = 8.0
FEATURES_CALL = 3e5


class Size(NamedTuple):
    """Of one side."""

    n: Any
    n_windows: Any
    n_pieces: Any

    @classmethod
    def of_each(cls, n_windows: Indices) -> Size:
        return cls(1, n_windows.astype(float), np.ceil(n_windows / PIECE))

    @classmethod
    def of_all(cls, n_windows: Indices) -> Size:
        return cls(len(n_windows), float(n_windows.sum()), float(np.ceil(n_windows / PIECE).sum()))


def n_strands(rule: Rule) -> int:
    return 2 if rule.both_strands else 1


def cell(rule: Rule, n_bits: int) -> float:
    return CELL + CELL_PLANE * (n_bits + len(rule.weights))


def by_lanes(rule: Rule, n_bits: int, rows: Size, columns: Size) -> Any:
    """Once the columns are sliced."""
    n_groups = np.ceil(n_strands(rule) * columns.n_pieces / LANES)
    width = np.ceil(n_strands(rule) * columns.n_windows / LANES)  # of all the groups
    n_diagonals = rows.n_windows * n_groups + rows.n_pieces * width
    return (
        cell(rule, n_bits) * rows.n_windows * width
        + FIRST_LETTERS * rule.length * n_diagonals
        + PAYOUT * rows.n_pieces * n_groups
    )


def slicing(rule: Rule, columns: Size) -> Any:
    n_pieces = np.maximum(n_strands(rule) * columns.n_pieces, LANES)
    return SLICED_LETTER * (n_strands(rule) * columns.n_windows + rule.length * n_pieces)


def by_paired_lanes(rule: Rule, n_bits: int, rows: Size, columns: Size) -> Any:
    """With every lane in use. Each pair of pieces is sliced for itself."""
    n_letters = rows.n_windows * columns.n_pieces + rows.n_pieces * columns.n_windows
    cells = cell(rule, n_bits) * rows.n_windows * columns.n_windows / LANES
    return n_strands(rule) * (cells + SLICED_LETTER * n_letters)


class WordCosts(NamedTuple):
    """Of dense counts, over all the patterns."""

    n_patterns: float
    width: float
    widest: float  # the words of one pattern

    @classmethod
    def of(cls, rule: Rule, radix: int) -> WordCosts | None:
        """None if a pattern has too many words."""
        lengths = [summand.n_letters for summand in summands(rule.length, rule.weights)]
        widest = radix ** max(lengths)
        if widest > MOST_WORDS or widest * radix >= CORES_LIMIT:
            return None
        n_patterns = sum(math.comb(rule.length, k) for k in lengths)
        return cls(
            float(n_patterns), float(sum(math.comb(rule.length, k) * radix**k for k in lengths)), widest
        )

    def counting(self, side: Size, n_strands: int = 1) -> Any:
        return PATTERN_WINDOW * self.n_patterns * n_strands * side.n_windows + COUNT * self.width * side.n

    def setting_up(self) -> float:
        return WORDS_CALL + PATTERN * self.n_patterns

    def of_pairs(self, rule: Rule, rows: Size, columns: Size) -> Any:
        return self.counting(rows) + self.counting(columns, n_strands(rule))

    def of_tile(self, rule: Rule, rows: Size, columns: Size) -> float:
        n_passes = math.ceil(rows.n * self.widest / MOST_COUNTS)  # over the columns
        counting = self.counting(rows) + n_passes * self.counting(columns, n_strands(rule))
        return float(self.setting_up() + counting + PRODUCT_COUNT * self.width * rows.n * columns.n)


def of_features(rule: Rule, radix: int, n_windows: Any) -> Any:
    """Each distinct window's words are numbered once."""
    n_distinct = np.minimum(n_windows, min(radix**rule.length, 2**62))
    n_edits = float(rule.n_edits)
    return (NUMBERED_WINDOW + ADDED_WORD * n_edits) * n_windows + NUMBERED_WORD * n_edits * n_distinct
