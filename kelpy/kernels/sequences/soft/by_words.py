"""The soft kernel on a small alphabet, as a matrix product of the plain kernel's dense features.

With S for the table of similarities, Kₙ(s, t) = φₙ(s) (S ⊗ … ⊗ S) φₙ(t)ᵀ.
"""

from __future__ import annotations

import math

import numpy as np

from kelpy._core.support.runtime import checkpoint
from kelpy._types import Indices, Matrix
from kelpy.engine.encoding import Sides
from kelpy.kernels.features import DenseEncoding, rows_of
from kelpy.kernels.sequences import costs
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.soft.side import Side
from kelpy.kernels.sequences.words import LONGEST_WORD, MOST_LETTERS, Words

SPREAD_VALUE = 2.0  # nanoseconds, for each letter of a word
MOST_SIMILARITY = 1e6  # beyond it, a word's spread could overflow where no value does


class _Spread(DenseEncoding[None]):
    """As rows it has spread features, and as columns plain ones."""

    def __init__(self, spread: Matrix, plain: Matrix) -> None:
        super().__init__(spread, None)
        self._plain = plain

    def prepare(self, columns: Indices) -> Matrix:
        return rows_of(self._plain, columns)


def cost(rule: Rule, rows: Side, columns: Side) -> float:
    """About the nanoseconds of the whole matrix. It is infinite if the features would be too many."""
    radix = max(len(rows.distinct), len(columns.distinct))
    if rule.max_length > LONGEST_WORD or radix > MOST_LETTERS or not (rows.distinct and columns.distinct):
        return math.inf
    words = _words(rule, radix)
    n_held = 2 * rows.size.n + (0 if rows is columns else columns.size.n)
    if words.width * n_held > costs.MOST_KEPT_VALUES:
        return math.inf
    spreading = SPREAD_VALUE * rule.max_length * words.width * rows.size.n
    return spreading + costs.by_words(words, rows.size, columns.size, is_ready=False)


def sides(rule: Rule, rows: Side, columns: Side, table: Matrix) -> Sides | None:
    """None where terms could cancel or overflow."""
    if table.min() < 0 or table.max() > MOST_SIMILARITY:
        return None
    ours = _features(rule, rows)
    spread = _spread(rule, ours, table)
    if not np.isfinite(spread).all():
        return None
    if rows is columns:
        both = _Spread(spread, ours)
        return Sides(both, both)
    return Sides(DenseEncoding(spread, None), DenseEncoding(_features(rule, columns), None))


def _words(rule: Rule, radix: int) -> Words:
    return Words(rule, np.arange(radix, dtype=np.int32), radix)


def _features(rule: Rule, side: Side) -> Matrix:
    return _words(rule, len(side.distinct)).extract(side.flat, side.everything)


def _spread(rule: Rule, features: Matrix, table: Matrix) -> Matrix:
    """Over the columns' words. Each product turns one letter, and moves it to the far end of its word."""
    radix, their_radix = table.shape
    spread = np.empty((len(features), _words(rule, their_radix).width))
    for source, target in zip(features, spread, strict=True):
        checkpoint()
        for length in range(rule.min_length, rule.max_length + 1):
            values, source = np.split(source, [radix**length])
            for _ in range(length):
                values = values.reshape(radix, -1).T @ table
            target[: values.size] = values.ravel()
            target = target[values.size :]
    return spread
