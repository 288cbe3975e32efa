"""A k-mer kernel from dense counts of short words, a few patterns at a time, so that memory stays small.

A *pattern* is a choice of positions in a window. The counts are whole numbers, so this gives the very values
that the lanes do.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kelpy import _simd
from kelpy._core.matrix import tiles
from kelpy._core.support.runtime import checkpoint
from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import span
from kelpy.engine.threads import for_each
from kelpy.engine.tiles import cut
from kelpy.kernels.kmers import costs
from kelpy.kernels.kmers.rule import Rule, summands
from kelpy.kernels.kmers.strands import Strands

BATCH_WORDS = 1 << 12  # narrower patterns are counted together, up to this width
CACHED_COUNTS = 1 << 17  # of one side of some pairs
THREAD_COST = 3e6  # nanoseconds of the work that a thread takes at a time
FEWEST_PRODUCT_ROWS = 128  # that a thread takes, since thinner products are slower


class _Batch(NamedTuple):
    """Some patterns of one size."""

    rule: Rule
    patterns: Indices  # a row of positions for each
    radix: int
    coefficient: float

    @property
    def width(self) -> int:
        n_patterns, n_letters = self.patterns.shape
        return int(n_patterns * self.radix**n_letters)

    def counts(self, strands: Strands, positions: Indices, both_strands: bool) -> Matrix:
        out = np.empty((len(positions), self.width))

        def count(part: slice) -> None:
            _simd.projections.count(
                strands.tokens,
                positions[part],
                self.rule.length,
                both_strands,
                self.patterns,
                self.radix,
                out[part],
            )

        each = (
            costs.PATTERN_WINDOW * len(self.patterns) * strands.lengths[positions] + costs.COUNT * self.width
        )
        parts = cut(each / THREAD_COST)
        for_each(count, parts, len(parts))
        return out


def _batches(rule: Rule, radix: int) -> Iterator[_Batch]:
    for n_letters, coefficient in summands(rule.length, rule.weights):
        patterns = itertools.combinations(range(rule.length), n_letters)
        while some := list(itertools.islice(patterns, max(1, BATCH_WORDS // radix**n_letters))):
            checkpoint()
            yield _Batch(rule, np.array(some, np.int64), radix, coefficient)


def _slices(n: int, step: int) -> list[slice]:
    return [slice(start, start + max(step, 1)) for start in range(0, n, max(step, 1))]


def fill(rule: Rule, ours: Strands, rows: Indices, theirs: Strands, columns: Indices, out: Matrix) -> None:
    out[:] = 0
    is_square = ours is theirs and not rule.both_strands and np.array_equal(rows, columns)
    for batch in _batches(rule, theirs.radix):
        step = costs.MOST_COUNTS // batch.width
        for down in _slices(len(rows), step):
            left = batch.counts(ours, rows[down], False)
            for across in _slices(len(columns), step):
                is_same = is_square and across == down
                right = left if is_same else batch.counts(theirs, columns[across], rule.both_strands)
                _add_product(left, right, batch.coefficient, out[down, across])


def _add_product(left: Matrix, right: Matrix, coefficient: float, out: Matrix) -> None:
    def add(part: slice) -> None:
        product = left[part] @ right.T
        product *= coefficient
        out[part] += product

    parts = _slices(
        len(left), max(FEWEST_PRODUCT_ROWS, int(THREAD_COST / (costs.PRODUCT_COUNT * right.size)))
    )
    for_each(add, parts, len(parts))


def paired(rule: Rule, ours: Strands, rows: Indices, theirs: Strands, columns: Indices) -> Vector:
    values = np.zeros(len(rows))
    are_same = ours is theirs and not rule.both_strands and np.array_equal(rows, columns)
    for batch in _batches(rule, theirs.radix):
        for part in _slices(len(rows), CACHED_COUNTS // batch.width):
            left = batch.counts(ours, rows[part], False)
            right = left if are_same else batch.counts(theirs, columns[part], rule.both_strands)
            each = span(0, len(left))
            values[part] += batch.coefficient * tiles.row_dots(left, each, right, each)
    return values
