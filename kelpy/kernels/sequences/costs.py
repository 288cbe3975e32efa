"""About the nanoseconds that each way of computing the sequence kernel takes, on one core with AVX2.

Only their ratios matter. Each function takes numbers, or arrays with an item for each pair or alphabet.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import Words

LANES = 4
LANES_PAIR = 12.0
LANES_TOKEN = 5.0  # of either sequence of a pair
LANES_CELL = 0.19  # for each slot
LANES_LENGTH = 0.15  # for each cell, and each length after the first

WIDE_CELL = 12.0  # for each length up to min_length

MATCH = 3.0
MATCH_NODE = 0.9  # for each level of its tree, and each four lengths
MATCH_PAIR = 3.0  # likewise for each four lengths
MATCH_ROW_LETTER = 20.0  # against one block
LISTED_LETTER = 22.0
LISTED_BLOCK = 600.0
SWEPT_NODE = 0.5  # for each four lengths
LOG_LARGEST_SCALE = 23  # of a band of the row, after which the nodes are swept
MOST_NODES = 1 << 14  # of four lengths in one block, which then stays in the cache

PRODUCT_FEATURE = 0.04
READ_FEATURE = 0.7  # from memory, once in a tile
SCAN_SHARE = 0.5  # of the cost of extracting, where a row meets the features and none is stored

FEWEST_IN_LANES = 32  # in a load of 1, so that the smallest tile has four sequences a side
MOST_SEQUENCES = 1024  # on one side of a tile
MOST_VALUES = 1 << 23  # of explicit features, likewise
MOST_KEPT_VALUES = 1 << 26  # each tile extracts the features of any later sequences for itself


class Size(NamedTuple):
    """Of one side."""

    n: Any
    n_tokens: Any
    n_slots: int
    usual: Any  # length: that of the average token's sequence
    longest: Any

    @property
    def n_letters(self) -> Any:
        return self.n_tokens * self.n_slots

    def times(self, factor: Any) -> "Size":
        return self._replace(n=self.n * factor, n_tokens=self.n_tokens * factor)


def by_lanes(rule: Rule, rows: Size, columns: Size) -> Any:
    """With every lane in use."""
    depth = np.minimum(np.minimum(rows.usual, columns.usual), rule.max_length)
    cell_cost = LANES_CELL * min(rows.n_slots, columns.n_slots) + LANES_LENGTH * (depth - 1)
    n_tokens = rows.n_tokens * columns.n + rows.n * columns.n_tokens
    n_cells = rows.n_tokens * columns.n_tokens
    return LANES_PAIR * rows.n * columns.n + LANES_TOKEN * n_tokens / 2 + cell_cost * n_cells


def by_wide(rule: Rule, rows: Size, columns: Size) -> Any:
    is_unlimited = np.minimum(rows.longest, columns.longest) <= rule.max_length
    n_levels = np.where(is_unlimited, rule.min_length, rule.max_length)
    return LANES_PAIR * rows.n * columns.n + WIDE_CELL * n_levels * rows.n_tokens * columns.n_tokens


def node_size(rule: Rule, longest: Any) -> Any:
    """In units of four lengths."""
    return np.ceil((np.clip(longest, 1, rule.max_length) - 1) / LANES)


def by_matches(rule: Rule, rows: Size, columns: Size, n_matches: Any) -> Any:
    """Once the columns are listed."""
    size = node_size(rule, np.minimum(rows.longest, columns.longest))
    n_nodes = columns.n_tokens * size
    n_blocks = np.clip(np.maximum(n_nodes / MOST_NODES, columns.n / MOST_SEQUENCES), 1, None)
    n_sweeps = 1 + rows.n_tokens * min(1, -math.log(rule.lam) / LOG_LARGEST_SCALE)
    return (
        n_matches * (MATCH + MATCH_NODE * size * np.log2(1 + columns.usual))
        + MATCH_PAIR * rows.n * columns.n * np.maximum(size, 1)
        + MATCH_ROW_LETTER * rows.n_letters * np.minimum(n_blocks, columns.n)
        + SWEPT_NODE * n_nodes * n_sweeps
    )


def listing(columns: Size) -> Any:
    return LISTED_BLOCK + LISTED_LETTER * columns.n_letters


def by_words(words: Words, rows: Size, columns: Size, is_ready: bool) -> Any:
    """`is_ready` says that the columns' kept features cost nothing."""
    if is_ready and rows.n == 1:
        return _one_query_by_words(words, rows, columns)
    width = words.width
    side = np.clip(MOST_VALUES / width, 1, MOST_SEQUENCES)
    total = PRODUCT_FEATURE * width * rows.n * columns.n
    for ours, theirs, first_cost in (rows, columns, 1), (columns, rows, 0 if is_ready else 1):
        n_tiles = np.ceil(theirs.n / side)  # that each of our sequences is in
        kept_share = _kept_share(words, ours)
        n_extractions = kept_share * first_cost + (1 - kept_share) * n_tiles
        total += n_extractions * words.cost(ours.n_letters, ours.n) + READ_FEATURE * width * ours.n * n_tiles
    return total


def _one_query_by_words(words: Words, row: Size, columns: Size) -> Any:
    """It reads the features that an index keeps, and scans the other columns."""
    kept_share = _kept_share(words, columns)
    reading = READ_FEATURE * words.width * columns.n
    scanning = SCAN_SHARE * words.cost(columns.n_letters, 0)
    return words.cost(row.n_letters, 1) + kept_share * reading + (1 - kept_share) * scanning


def _kept_share(words: Words, side: Size) -> Any:
    return np.minimum(1, MOST_KEPT_VALUES / (words.width * max(side.n, 1)))
