"""K(rows, columns) @ weights, without the matrix.

The kernel is taken term by term. One whose features cost less than its tiles is two sparse products.
"""

from __future__ import annotations

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from kelpy._types import Matrix
from kelpy.engine.affordable import Affordable
from kelpy.engine.encoding import Encoding, Features, Term
from kelpy.engine.features import affordable_features, is_mostly_unused, narrowed
from kelpy.engine.plan import TILES_WANTED, Plan
from kelpy.engine.progress import progress_bar
from kelpy.engine.threads import Once, for_each, parallel_map
from kelpy.engine.tiles import Block, Tile, TileMaker, block_of, cut, tiles_cost

LEAST_COST = 1e6  # nanoseconds of tiles. Below it, SciPy's overhead is the larger
BUDGET_SHARE = 0.7  # of the tiles' cost, which the search for features may take before it is called off
ENTRY_COST = 1.5  # nanoseconds, to multiply by one entry of a sparse matrix
MOST_AXES = 1 << 25  # values of Fᵀ weights, at a time


class ColumnSide:
    """One encoding as columns: its blocks and its features, each made when it is first needed."""

    def __init__(self, encoding: Encoding[Any]) -> None:
        self.encoding = encoding
        self.blocks: list[Block] = [
            block_of(encoding, part) for part in cut(encoding.loads, encoding.index_load)
        ]
        self._features: Affordable[Features] = Affordable()
        self.terms = Once(functools.partial(_sides_of_terms, encoding))

    def features(self, budget: float) -> Features | None:
        return self._features.within(
            budget, functools.partial(affordable_features, self.encoding, self.encoding)
        )


def _sides_of_terms(encoding: Encoding[Any]) -> list[tuple[Term, ColumnSide]]:
    terms = encoding.terms()
    sides = {term.part: ColumnSide(term.part) for term in terms}  # a pair kernel has its base twice
    return [(term, sides[term.part]) for term in terms]


class Factors(NamedTuple):
    """A matrix as rows @ columnsᵀ."""

    rows: Any
    columns: Any

    def times(self, weights: Matrix) -> Matrix:
        if weights.ndim == 1:
            return self.rows @ (self.columns.T @ weights)
        width = max(1, MOST_AXES // max(1, self.columns.shape[1]))
        parts = [weights[:, start : start + width] for start in range(0, max(1, weights.shape[1]), width)]
        return np.hstack(parallel_map(lambda part: self.rows @ (self.columns.T @ part), parts))


def cheap_factors(rows: Encoding[Any], columns: ColumnSide, budget: float) -> Factors | None:
    """Both sides' features, if they are found within about so many nanoseconds."""
    is_same = rows is columns.encoding
    estimate = columns.encoding.feature_cost + (0 if is_same else rows.query_cost(columns.encoding))
    if not estimate <= budget or (theirs := columns.features(budget)) is None:
        return None
    ours = theirs if is_same else affordable_features(rows, columns.encoding, budget)
    if ours is None:
        return None
    left = ours.as_rows() if ours.as_rows else ours.matrix
    right = theirs.as_columns() if theirs.as_columns else theirs.matrix
    if is_mostly_unused(right):
        used = np.unique(right.indices)
        return Factors(narrowed(left, used), narrowed(right, used))
    return Factors(left, right)


class _Summand(NamedTuple):
    rows: Term
    columns: Term
    side: ColumnSide
    factors: Factors | None

    def times(self, weights: Matrix, progress: bool | None) -> Matrix:
        if self.columns.mixing is not None:
            weights = self.columns.mixing.T @ weights
        if self.factors is None:
            result = _by_tiles(self.rows.part, self.side, weights, progress)
        else:
            result = self.factors.times(weights)
        return result if self.rows.mixing is None else self.rows.mixing @ result


class Product:
    """The matrix of the rows against the columns, which is expected to be multiplied `n_uses` times."""

    def __init__(self, rows: Encoding[Any], columns: ColumnSide, n_uses: int = 1) -> None:
        self._rows = rows
        self._columns = columns
        self._summands: list[_Summand] = []
        if n_uses * tiles_cost(rows, columns.encoding) < LEAST_COST:
            return
        found: dict[ColumnSide, Factors | None] = {}
        for ours, (theirs, side) in zip(rows.terms(), columns.terms(), strict=True):
            if side not in found:
                found[side] = _paying_factors(ours.part, side, n_uses)
            self._summands.append(_Summand(ours, theirs, side, found[side]))

    def times(self, weights: Matrix, progress: bool | None = False) -> Matrix:
        if any(summand.factors is not None for summand in self._summands):
            try:
                result = functools.reduce(np.add, (each.times(weights, progress) for each in self._summands))
                if np.isfinite(result).all():
                    return result
            except OverflowError:
                pass  # the whole kernel's tiles name the samples, where a term's would name its members
        return _by_tiles(self._rows, self._columns, weights, progress)


def _paying_factors(rows: Encoding[Any], columns: ColumnSide, n_uses: int) -> Factors | None:
    cost = tiles_cost(rows, columns.encoding)
    factors = cheap_factors(rows, columns, BUDGET_SHARE * n_uses * cost)
    if factors is None or ENTRY_COST * (factors.rows.size + factors.columns.size) > cost:
        return None
    return factors


def _by_tiles(rows: Encoding[Any], columns: ColumnSide, weights: Matrix, progress: bool | None) -> Matrix:
    """One thread adds a strip's tiles over a run of blocks, in one order. Few strips get several runs."""
    plan = Plan(rows, columns.encoding, columns.blocks)
    n_tasks = min(plan.threads_worth_starting(), TILES_WANTED)
    n_runs = max(1, min(len(columns.blocks), n_tasks // max(1, len(plan.strips))))
    sums = np.zeros((n_runs, len(rows), *weights.shape[1:]))
    make = TileMaker(rows)
    with progress_bar(len(rows) * len(columns.encoding), progress) as advance:

        def add_run(task: tuple[slice, int]) -> None:
            strip, run = task
            for block in columns.blocks[run::n_runs]:
                tile = Tile(strip, block)
                sums[run, strip] += make(tile) @ weights[block.columns]
                advance(tile.n_cells)

        tasks = list(itertools.product(plan.strips, range(n_runs)))
        for_each(add_run, tasks, min(len(tasks), plan.threads_worth_starting()))
    return functools.reduce(np.add, sums)
