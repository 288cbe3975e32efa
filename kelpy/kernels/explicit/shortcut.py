"""Fills a large matrix from a kernel's features, where their product beats its own loop."""

from typing import Any

import numpy as np

from kelpy.engine.encoding import Encoding, Sides
from kelpy.engine.features import affordable_features, features_cost, is_mostly_unused
from kelpy.engine.tiles import tiles_cost
from kelpy.kernels.features import DenseEncoding, SparseEncoding
from kelpy.kernels.vectors.mixed import SparseQueries

# Of the tiles' cost. The product saves about half of that, so features that cost more cannot pay.
ESTIMATE_SHARE = 0.4
BUDGET_SHARE = 0.6

LEAST_WORK = 1e6  # nanoseconds of tiles. Below it, SciPy's overhead is the larger

# Nanoseconds for one pair of samples, as the sparse block computes them.
PAIR_COST = 2
POSTING_COST = 1  # times the square of the share of the samples that have a feature
LINE_COST = 0.06  # times that share, for a frequent feature


def through_features(rows: Encoding[Any], columns: Encoding[Any]) -> Sides | None:
    """The two sides as rows of features, or None if that would not be quicker."""
    is_same = rows is columns
    cost = tiles_cost(rows, columns)
    work = cost / 2 if is_same else cost
    if work < LEAST_WORK:
        return None
    estimate = features_cost(columns, columns) + (0 if is_same else features_cost(rows, columns))
    if not estimate < ESTIMATE_SHARE * work:
        return None
    theirs = _exact_features(columns, columns, BUDGET_SHARE * work)
    if theirs is None or _pair_cost(theirs) * len(rows) * len(columns) > cost:
        return None
    encoded = _encoded(theirs)
    if is_same:
        return Sides(encoded, encoded)
    ours = _exact_features(rows, columns, BUDGET_SHARE * work)
    if ours is None:
        return None
    if isinstance(ours, np.ndarray) == isinstance(theirs, np.ndarray):
        return Sides(_encoded(ours), encoded)
    return Sides(SparseQueries.of_matrix(ours), encoded) if isinstance(theirs, np.ndarray) else None


def _exact_features(rows: Encoding[Any], columns: Encoding[Any], budget: float) -> Any:
    """Their matrix, if even the smallest value keeps as many digits that way as the tiles would give it."""
    features = affordable_features(rows, columns, budget)
    if features is None:
        return None
    values = features.matrix if isinstance(features.matrix, np.ndarray) else features.matrix.data
    if not np.isfinite(values).all():
        return None
    # Terms cancel in the tiles of vectors too, but not in those of a kernel that sums positive terms.
    are_vectors = all(isinstance(term.part, DenseEncoding | SparseEncoding) for term in rows.terms())
    return features.matrix if are_vectors or (values >= 0).all() else None


def _encoded(matrix: Any) -> Encoding[None]:
    return DenseEncoding(matrix, None) if isinstance(matrix, np.ndarray) else SparseEncoding.of_matrix(matrix)


def _pair_cost(matrix: Any) -> float:
    if isinstance(matrix, np.ndarray):
        return PAIR_COST + LINE_COST * matrix.shape[1]
    if is_mostly_unused(matrix):
        _, counts = np.unique(matrix.indices, return_counts=True)
    else:
        counts = np.bincount(matrix.indices)
    shares = counts / matrix.shape[0]
    return PAIR_COST + float(np.minimum(POSTING_COST * shares**2, LINE_COST * shares).sum())
