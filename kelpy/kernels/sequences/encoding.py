"""The sequence kernel's encoding, which fills tiles by the columns' plan."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from kelpy import _simd
from kelpy._core.sequences import sequence_features
from kelpy._core.sequences.sequence_matches import MatchBlock
from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.threads import Once, parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.features import dense_loads, rows_of
from kelpy.kernels.sequences import sequence_plan
from kelpy.kernels.sequences.sequence_plan import Plan, Rule, highest_digits
from kelpy.structures.flat.sequences import FlatSequences

MOST_KEPT_FEATURES = 1 << 26  # values; beyond that, each tile extracts its own
TILE_NANOSECONDS = 2e8  # for the lanes, which need many sequences to find four of one length


class SequenceEncoding(Encoding):
    def __init__(self, sequences: FlatSequences, rule: Rule, reference: SequenceEncoding | None) -> None:
        self.sequences, self.rule = sequences, rule
        plan = sequence_plan.choose_plan(sequences, rule) if reference is None else reference.strategy.plan
        self.strategy: _Lanes = _STRATEGIES[plan.strategy](sequences, rule, plan)
        self.loads = self.strategy.loads()

    def prepare(self, columns: Indices) -> _Columns:
        return self.strategy.prepare(columns)

    def fill(self, rows: Indices, block: _Columns, out: Matrix) -> None:
        self.strategy.fill(rows, block, out)

    def paired(self, rows: Indices, other: SequenceEncoding, columns: Indices) -> Vector:
        ours, theirs = self.sequences.tokens, other.sequences.tokens
        return _simd.sequence_lanes.paired(ours, rows, theirs, columns, self.rule)


class _Columns(NamedTuple):
    strategy: Any
    columns: Indices
    prepared: Any = None


class _Lanes:
    def __init__(self, sequences: FlatSequences, rule: Rule, plan: Plan) -> None:
        self.sequences, self.rule, self.plan = sequences, rule, plan

    def loads(self) -> Vector:
        side = (TILE_NANOSECONDS / (sequence_plan.LANES_CELL * min(self.rule.max_length, 100))) ** 0.5
        return np.clip(self.sequences.lengths / side, 1 / 1024, 1 / 16)

    def prepare(self, columns: Indices) -> _Columns:
        return _Columns(self, columns)

    def fill(self, rows: Indices, block: _Columns, out: Matrix) -> None:
        theirs = block.strategy.sequences.tokens
        _simd.sequence_lanes.fill(self.sequences.tokens, rows, theirs, block.columns, out, self.rule)

    def fill_part(self, rows: Indices, block: _Columns, out: Matrix, *masks: Any) -> None:
        """Overwrite, through the lanes, the rows and the columns that two masks choose."""
        down, across = map(np.flatnonzero, masks)
        if len(down) and len(across):
            part = np.empty((len(down), len(across)))
            _Lanes.fill(self, rows[down], _Columns(block.strategy, block.columns[across]), part)
            out[np.ix_(down, across)] = part


class _Matches(_Lanes):
    def loads(self) -> Vector:
        lengths = self.sequences.lengths
        edges = (lengths * float(self.sequences.letters.shape[1])) ** 2 / 2
        return np.maximum(np.where(lengths <= self.plan.longest, edges / 4e5, super().loads()), 1 / 1024)

    def prepare(self, columns: Indices) -> _Columns:
        places = np.flatnonzero(self.sequences.lengths[columns] <= self.plan.longest).astype(np.int64)
        return _Columns(self, columns, MatchBlock(self.sequences.tokens, columns[places], places, self.rule))

    def fill(self, rows: Indices, block: _Columns, out: Matrix) -> None:
        long_rows = self.sequences.lengths[rows] > self.plan.longest
        long_columns = block.strategy.sequences.lengths[block.columns] > self.plan.longest
        places = np.flatnonzero(~long_rows).astype(np.int64)
        block.prepared.fill(self.sequences.tokens, rows[places], places, out)
        self.fill_part(rows, block, out, long_rows, np.ones(len(long_columns), bool))
        self.fill_part(rows, block, out, ~long_rows, long_columns)


class _Features(_Lanes):
    def __init__(self, sequences: FlatSequences, rule: Rule, plan: Plan) -> None:
        super().__init__(sequences, rule, plan)
        assert plan.digits is not None
        self.digits, self.outside = plan.digits, highest_digits(sequences, plan.digits) >= plan.base
        self.width = sum(plan.base**n for n in range(rule.min_length, rule.max_length + 1))
        everything = span(0, len(sequences.lengths))
        # A method here would tie the features into a cycle, which is freed only late.
        self.extract = functools.partial(_extract, sequences, rule, plan, self.width)
        is_small = len(everything) * self.width <= MOST_KEPT_FEATURES
        self.kept = Once(functools.partial(self.extract, everything), threaded=True) if is_small else None

    def loads(self) -> Vector:
        return dense_loads(len(self.outside), self.width).clip(min=self.width / 2**23)

    def features_of(self, positions: Indices) -> Matrix:
        return self.extract(positions) if self.kept is None else rows_of(self.kept(), positions)

    def fill(self, rows: Indices, block: _Columns, out: Matrix) -> None:
        np.matmul(self.features_of(rows), block.strategy.features_of(block.columns).T, out=out)
        self.fill_part(rows, block, out, self.outside[rows], block.strategy.outside[block.columns])


def _extract(sequences: FlatSequences, rule: Rule, plan: Any, width: int, positions: Indices) -> Matrix:
    out = np.empty((len(positions), width))

    def extract(part: slice) -> None:
        sequence_features.extract(sequences.tokens, positions[part], plan.digits, plan.base, out[part], rule)

    parallel_map(extract, cut(np.full(len(positions), 1 / 256)))
    return out


_STRATEGIES = {"lanes": _Lanes, "matches": _Matches, "features": _Features}
