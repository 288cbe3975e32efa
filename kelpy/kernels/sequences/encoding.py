"""The sequence kernel's encodings, one for each strategy that the columns' plan may choose."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kelpy import _simd
from kelpy._core.sequences.sequence_matches import MatchBlock
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding, Features, span
from kelpy.engine.features import WAY_OUT
from kelpy.engine.threads import Once
from kelpy.kernels.explicit.subsequences import within_budget
from kelpy.kernels.features import dense_loads, rows_of
from kelpy.kernels.sequences import planning, shared_features
from kelpy.kernels.sequences.planning import Plan, highest_digits
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import WordNames, Words
from kelpy.structures.flat.sequences import FlatSequences

TILE_NANOSECONDS = 2e8  # for the lanes, which need many sequences to find four of one length
DEEPEST_ESTIMATE = 100  # a larger max_length is mostly longer than the sequences
# On one side of a tile.
FEWEST_SEQUENCES = 16
MOST_SEQUENCES = 1024
MOST_EDGES = 4e5
MOST_VALUES = 1 << 23  # of explicit features

MOST_KEPT_VALUES = 1 << 26  # of explicit features; beyond that, each tile extracts its own
MOST_WIDENING = 8  # of the plan's words, to take in the rare letters too


class SequenceCodebook(NamedTuple):
    letters: Vocabulary
    plan: Plan


class _Block(NamedTuple):
    encoding: Any
    columns: Indices
    matches: Any = None


def encode_sequences(sequences: FlatSequences, rule: Rule, plan: Plan | None) -> Lanes:
    plan = plan or planning.choose_plan(sequences, rule)
    return _STRATEGIES[plan.strategy](sequences, rule, plan)


class Lanes(Encoding[SequenceCodebook]):
    """The dense recursion. The other strategies leave to it what they cannot do."""

    def __init__(self, sequences: FlatSequences, rule: Rule, plan: Plan) -> None:
        self.sequences = sequences
        self.rule = rule
        self.plan = plan
        self.codebook = SequenceCodebook(sequences.vocabulary, plan)
        cell_cost = planning.LANES_CELL * min(rule.max_length, DEEPEST_ESTIMATE)
        tokens_a_side = (TILE_NANOSECONDS / cell_cost) ** 0.5
        self.loads = np.clip(sequences.lengths / tokens_a_side, 1 / MOST_SEQUENCES, 1 / FEWEST_SEQUENCES)
        self.feature_cost = shared_features.least_cost(sequences, rule)

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self, columns)

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        self._by_lanes(rows, block.encoding, block.columns, out)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        return _simd.sequence_lanes.paired(
            self.sequences.tokens, rows, other.sequences.tokens, columns, self.rule
        )

    def features(self, columns: Self, budget: float) -> Features | None:
        queries = None if self is columns else self.sequences
        find = functools.partial(shared_features.features, columns.sequences, queries, self.rule)
        return within_budget(find, self._least_costs(columns), budget)

    def query_cost(self, columns: Self) -> float:
        return sum(self._least_costs(columns))

    def _least_costs(self, columns: Self) -> list[float]:
        """The columns' features are found again, with the queries beside them."""
        return [self.feature_cost] if self is columns else [columns.feature_cost, self.feature_cost]

    def _by_lanes(self, rows: Indices, other: Lanes, columns: Indices, out: Matrix) -> None:
        _simd.sequence_lanes.fill(
            self.sequences.tokens, rows, other.sequences.tokens, columns, out, self.rule
        )

    def _refill(
        self, rows: Indices, block: _Block, out: Matrix, down: NDArray[np.bool_], across: NDArray[np.bool_]
    ) -> None:
        """Overwrite, through the lanes, the rows and the columns that two masks choose."""
        if down.any() and across.any():
            part = np.empty((np.count_nonzero(down), np.count_nonzero(across)))
            self._by_lanes(rows[down], block.encoding, block.columns[across], part)
            out[np.ix_(down, across)] = part


class _Matches(Lanes):
    def __init__(self, sequences: FlatSequences, rule: Rule, plan: Plan) -> None:
        super().__init__(sequences, rule, plan)
        self.is_listed = sequences.lengths <= plan.longest
        n_edges = (sequences.lengths * float(sequences.n_slots)) ** 2 / 2
        self.loads = np.where(self.is_listed, n_edges / MOST_EDGES, self.loads).clip(min=1 / MOST_SEQUENCES)

    def prepare(self, columns: Indices) -> _Block:
        places = np.flatnonzero(self.is_listed[columns]).astype(np.int64)
        return _Block(self, columns, MatchBlock(self.sequences.tokens, columns[places], places, self.rule))

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        listed_rows = self.is_listed[rows]
        listed_columns = block.encoding.is_listed[block.columns]
        places = np.flatnonzero(listed_rows).astype(np.int64)
        block.matches.fill(self.sequences.tokens, rows[places], places, out)
        self._refill(rows, block, out, ~listed_rows, np.ones_like(listed_columns))
        self._refill(rows, block, out, listed_rows, ~listed_columns)


class _Words(Lanes):
    """A feature for each word over the alphabet."""

    def __init__(self, sequences: FlatSequences, rule: Rule, plan: Plan) -> None:
        super().__init__(sequences, rule, plan)
        assert plan.digits is not None
        n = len(sequences.lengths)
        self.has_other_letters = highest_digits(sequences, plan.digits) >= plan.radix
        self.words = Words(rule, plan.digits, plan.radix)
        width = self.words.width
        self.loads = dense_loads(n, width).clip(min=width / MOST_VALUES)
        self.kept = None
        if n * width <= MOST_KEPT_VALUES:
            # A method of its own would tie the features into a cycle, which is freed only late.
            self.kept = Once(functools.partial(self.words.extract, sequences, span(0, n)), threaded=True)

        # Tiles leave the rare letters to the lanes, but `features` needs every letter of the columns.
        all_words = Words(rule, plan.digits, len(plan.digits))
        self.all_words = all_words if all_words.width <= MOST_WIDENING * width else None
        if self.all_words is not None:
            self.feature_cost = self.all_words.cost(sequences)

    def words_of(self, positions: Indices) -> Matrix:
        if self.kept is None:
            return self.words.extract(self.sequences, positions)
        return rows_of(self.kept(), positions)

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        other = block.encoding
        np.matmul(self.words_of(rows), other.words_of(block.columns).T, out=out)
        self._refill(rows, block, out, self.has_other_letters[rows], other.has_other_letters[block.columns])

    def features(self, columns: Self, budget: float) -> Features | None:
        words = self.all_words
        if words is None:
            return super().features(columns, budget)
        if self.feature_cost > budget:
            return None
        require_memory(8 * len(self) * words.width, "the matrix of features", WAY_OUT)
        if self.kept is not None and words.radix == self.words.radix:
            matrix = self.kept()
        else:
            matrix = words.extract(self.sequences, span(0, len(self)))
        return Features(matrix, WordNames(words, columns.sequences.vocabulary).of)

    def query_cost(self, columns: Self) -> float:
        return super().query_cost(columns) if self.all_words is None else self.feature_cost


_STRATEGIES = {"lanes": Lanes, "matches": _Matches, "features": _Words}
