"""The k-mer kernels' encoding, which computes each tile and each pair in the way that costs least."""

from __future__ import annotations

import enum
import functools
import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from kelpy import _simd
from kelpy._core.kmers.sliced_columns import SlicedColumns
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding, Features, Sides, paired_by_cheapest, span
from kelpy.engine.features import affordable_features
from kelpy.engine.threads import Once
from kelpy.kernels.features import SparseEncoding
from kelpy.kernels.kmers import costs, patterns
from kelpy.kernels.kmers.costs import Size, WordCosts
from kelpy.kernels.kmers.counts import Counts, count_words
from kelpy.kernels.kmers.rule import Rule, tally_coefficients
from kelpy.kernels.kmers.strands import Alphabet, Strands

TILE_NANOSECONDS = 8e7  # long, so that even a narrow block fills the lanes
MOST_SEQUENCES = 2048  # on one side of a tile in the lanes
# A tile of patterns counts both its sides anew, so it is large, and starts threads of its own.
FEWEST_BY_PATTERNS = 1024
MOST_BY_PATTERNS = 8192
THINNEST_STRIP = 64  # the engine cuts a side into at most so many
MOST_SPARSE_EDITS = 32  # with more, features that nobody asked for would take too much memory
SPARSE_SHARE = 0.4  # of the tiles' cost, which sparse features may take
PLANNING_COST = 1e5  # nanoseconds. The lanes take pairs that cost less than weighing the other ways


class Way(enum.Enum):
    LANES = "every pair of windows, with the columns in the lanes: for anything"
    TURNED_LANES = "the same with the rows in the lanes: against a few short columns"
    PAIRED_LANES = "the same with a pair of pieces in each lane: for single short pairs"
    PATTERNS = "dense counts and a matrix product: for short words"
    SPARSE = "the features: for long sequences, whose windows each count for a few long words"


class KmerCodebook(NamedTuple):
    letters: Vocabulary
    counts: Callable[[], Counts]


class _Block(NamedTuple):
    encoding: KmerEncoding
    columns: Indices
    size: Size
    sliced: Once[SlicedColumns]


class KmerEncoding(Encoding[KmerCodebook]):
    def __init__(self, strands: Strands, rule: Rule, columns: KmerCodebook | None) -> None:
        self.strands = strands
        self.rule = rule
        self.n_windows = np.maximum(strands.lengths - rule.length + 1, 0)
        self._coefficients = tally_coefficients(rule.weights)
        self._word_costs = WordCosts.of(rule, strands.radix)
        self._counts = Once(functools.partial(_counts_of, rule, strands, columns))
        self.codebook = KmerCodebook(strands.vocabulary, self._counts)
        # The rows' loads follow the way that they would take against themselves.
        self._loads = Once(
            functools.partial(_loads_of, rule, strands.n_bits, self._word_costs, self.n_windows)
        )

    @classmethod
    def read(
        cls,
        samples: Samples,
        representation: str | None,
        alphabet: Alphabet | None,
        rule: Rule,
        codebook: KmerCodebook | None,
    ) -> Self:
        known = None if codebook is None else codebook.letters
        return cls(Strands.read(samples, representation, alphabet, known), rule, codebook)

    def __len__(self) -> int:
        return len(self.n_windows)

    @property
    def loads(self) -> Vector:  # type: ignore[override]
        return self._loads()

    def prepare(self, columns: Indices) -> _Block:
        sliced = Once(functools.partial(self._sliced, columns, self.strands.n_bits))
        return _Block(self, columns, Size.of_all(self.n_windows[columns]), sliced)

    def _sliced(self, positions: Indices, n_bits: int) -> SlicedColumns:
        return SlicedColumns(self.strands.tokens, positions, self.rule.length, n_bits, self.rule.both_strands)

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        other = block.encoding
        if len(self) == 0:  # an index's empty query
            block.sliced()
        if out.size == 0:
            return
        each = other.tile_costs(Size.of_all(self.n_windows[rows]), block.size)
        match min(each, key=each.__getitem__):
            case Way.LANES:
                _simd.window_pairs.fill(self.strands.tokens, rows, block.sliced(), self._coefficients, out)
            case Way.TURNED_LANES:
                turned = np.empty(out.T.shape)
                sliced = self._sliced(rows, other.strands.n_bits)
                _simd.window_pairs.fill(
                    other.strands.tokens, block.columns, sliced, self._coefficients, turned
                )
                out[:] = turned.T
            case Way.PATTERNS:
                patterns.fill(self.rule, self.strands, rows, other.strands, block.columns, out)

    def tile_costs(self, rows: Size, columns: Size) -> dict[Way, float]:
        """With these sequences as the columns."""
        rule = self.rule
        n_bits = self.strands.n_bits
        each = {
            Way.LANES: costs.by_lanes(rule, n_bits, rows, columns),
            Way.TURNED_LANES: costs.by_lanes(rule, n_bits, columns, rows) + costs.slicing(rule, rows),
        }
        if self._word_costs is not None:
            each[Way.PATTERNS] = self._word_costs.of_tile(rule, rows, columns)
        return each

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        each = other.pair_costs(Size.of_each(self.n_windows[rows]), Size.of_each(other.n_windows[columns]))
        return paired_by_cheapest(
            each, lambda way, chosen: self._paired_by(way, rows[chosen], other, columns[chosen])
        )

    def pair_costs(self, rows: Size, columns: Size) -> dict[Way, Vector]:
        """For each pair, with these sequences as the columns."""
        rule = self.rule
        n_bits = self.strands.n_bits
        each = {Way.PAIRED_LANES: costs.by_paired_lanes(rule, n_bits, rows, columns)}
        if each[Way.PAIRED_LANES].sum() < PLANNING_COST:
            return each
        n_pairs = len(rows.n_windows)
        each[Way.LANES] = (
            costs.LANES_CALL + costs.by_lanes(rule, n_bits, rows, columns) + costs.slicing(rule, columns)
        )
        if (words := self._word_costs) is not None:
            each[Way.PATTERNS] = words.of_pairs(rule, rows, columns) + words.setting_up() / n_pairs
        if rule.n_edits <= MOST_SPARSE_EDITS:
            counting = costs.of_features(rule, self.strands.radix, rows.n_windows + columns.n_windows)
            each[Way.SPARSE] = costs.FEATURES_CALL + counting
        return each

    def _paired_by(self, way: Way, rows: Indices, other: Self, columns: Indices) -> Vector:
        if way is Way.PATTERNS:
            return patterns.paired(self.rule, self.strands, rows, other.strands, columns)
        if way is Way.PAIRED_LANES:
            return self._paired_in_lanes(rows, other, columns)
        one_pair = self._one_pair_in_lanes if way is Way.LANES else self._one_pair_by_features
        return np.array([one_pair(rows[k : k + 1], other, columns[k : k + 1]) for k in range(len(rows))])

    def _paired_in_lanes(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        order = np.lexsort((other.n_windows[columns], self.n_windows[rows]))
        values = np.empty(len(rows))
        values[order] = _simd.window_pairs.paired(
            self.strands.tokens,
            rows[order],
            other.strands.tokens,
            columns[order],
            self.rule.length,
            other.strands.n_bits,
            self.rule.both_strands,
            self._coefficients,
        )
        return values

    def _one_pair_in_lanes(self, row: Indices, other: Self, column: Indices) -> float:
        out = np.empty((1, 1))
        sliced = other._sliced(column, other.strands.n_bits)
        _simd.window_pairs.fill(self.strands.tokens, row, sliced, self._coefficients, out)
        return out.item()

    def _one_pair_by_features(self, row: Indices, other: Self, column: Indices) -> float:
        words = Interner()
        theirs = count_words(self.rule, other.strands, column, words).matrix
        if other is self and row[0] == column[0]:
            return float(theirs.data @ theirs.data)
        ours = count_words(self.rule, self.strands, row, words).matrix
        return float(ours.toarray()[0, theirs.indices] @ theirs.data)

    def shortcut(self, columns: Self) -> Sides | None:
        if self.rule.n_edits > MOST_SPARSE_EDITS:
            return None
        sides = list(dict.fromkeys([self, columns]))
        tiles_cost = min(
            columns.tile_costs(Size.of_all(self.n_windows), Size.of_all(columns.n_windows)).values()
        )
        if sum(side.feature_cost for side in sides) > SPARSE_SHARE * tiles_cost:
            return None
        found = [affordable_features(side, columns, math.inf) for side in sides]
        encoded = [SparseEncoding.of_matrix(features.matrix) for features in found if features is not None]
        return Sides(encoded[0], encoded[-1]) if len(encoded) == len(sides) else None

    @property
    def feature_cost(self) -> float:  # type: ignore[override]
        counting = costs.of_features(self.rule, self.strands.radix, float(self.n_windows.sum()))
        return costs.FEATURES_CALL + float(counting)

    def features(self, columns: Self, budget: float) -> Features | None:
        if self.feature_cost > budget:
            return None
        ours = self._counts()
        theirs = columns._counts()
        matrix = ours.matrix if columns is self else ours.matrix[:, : theirs.matrix.shape[1]]
        return Features(matrix, theirs.name)


def _counts_of(rule: Rule, strands: Strands, columns: KmerCodebook | None) -> Counts:
    """The words of the encoding that fixed the codebook come first."""
    words = Interner(None if columns is None else columns.counts().words)
    return count_words(rule, strands, span(0, len(strands.lengths)), words)


def _loads_of(rule: Rule, n_bits: int, words: WordCosts | None, n_windows: Indices) -> Vector:
    size = Size.of_all(n_windows)
    if (
        words is not None
        and size.n
        and words.of_tile(rule, size, size) < costs.by_lanes(rule, n_bits, size, size)
    ):
        break_even = words.counting(size) / size.n / (costs.PRODUCT_COUNT * words.width)  # rows for a column
        return np.full(size.n, 1 / np.clip(THINNEST_STRIP * break_even, FEWEST_BY_PATTERNS, MOST_BY_PATTERNS))
    cell_cost = costs.cell(rule, n_bits) * costs.n_strands(rule) / costs.LANES
    return np.maximum(n_windows * (cell_cost / TILE_NANOSECONDS) ** 0.5, 1 / MOST_SEQUENCES)
