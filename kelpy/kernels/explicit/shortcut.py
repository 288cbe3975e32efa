"""Fills a large matrix from a kernel's features, where their product beats its own loop."""

from typing import Any

import numpy as np

from kelpy.engine.encoding import Encoding, Sides
from kelpy.engine.features import affordable_features, features_cost
from kelpy.engine.tiles import tiles_cost
from kelpy.kernels.features import SparseEncoding

# Of the tiles' cost. The product saves about half of that, so features that cost more cannot pay.
ESTIMATE_SHARE = 0.4
BUDGET_SHARE = 0.6

# Nanoseconds for one pair of samples, as the sparse block computes them.
PAIR_COST = 3
POSTING_COST = 2
DENSE_COST = 0.08  # for a feature that is so frequent that it goes through BLAS


def through_features(rows: Encoding[Any], columns: Encoding[Any]) -> Sides | None:
    """The two sides as sparse rows, or None if that would not be quicker."""
    is_same = rows is columns
    cost = tiles_cost(rows, columns)
    work = cost / 2 if is_same else cost
    estimate = columns.feature_cost + (0 if is_same else features_cost(rows, columns))
    if not estimate < ESTIMATE_SHARE * work:
        return None
    theirs = _plain_features(columns, columns, BUDGET_SHARE * work)
    if theirs is None or _pair_cost(theirs) * len(rows) * len(columns) > cost:
        return None
    encoded = SparseEncoding.of_matrix(theirs)
    if is_same:
        return Sides(encoded, encoded)
    ours = _plain_features(rows, columns, BUDGET_SHARE * work)
    return None if ours is None else Sides(SparseEncoding.of_matrix(ours), encoded)


def _plain_features(rows: Encoding[Any], columns: Encoding[Any], budget: float) -> Any:
    """Where none is negative, nothing cancels, and even the smallest value keeps its digits."""
    features = affordable_features(rows, columns, budget)
    if features is None:
        return None
    values = features.matrix.data
    return features.matrix if np.isfinite(values).all() and (values >= 0).all() else None


def _pair_cost(matrix: Any) -> float:
    shares = np.bincount(matrix.indices) / matrix.shape[0]
    return PAIR_COST + float(np.minimum(POSTING_COST * shares**2, DENSE_COST).sum())
