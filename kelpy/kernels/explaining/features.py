"""Splits a value or a score by explicit features, and says at which of a graph's nodes those are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kelpy._types import Indices, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Features
from kelpy.engine.features import narrowed
from kelpy.kernels.explaining.graph_places import Places
from kelpy.kernels.explanation import Explanation, Nodes


def entries(row: Any) -> tuple[Indices, Vector]:
    """The features that a matrix of one row has, in rising order, and their values."""
    from scipy import sparse

    own = sparse.csr_matrix(row)
    order = np.argsort(own.indices)
    return own.indices[order].astype(np.int64), own.data[order]


def weighted_products(row: Any, columns: Any, weights: Wide) -> tuple[Indices, Vector]:
    """The features f of a matrix of one row, and row[f] Σ weights[i] columns[i, f] for each."""
    from scipy import sparse

    features, ours = entries(row)
    is_dense = isinstance(columns, np.ndarray)
    theirs = sparse.coo_matrix(
        columns[:, features] if is_dense else narrowed(columns, features.astype(np.int32))
    )
    sums = (Wide(theirs.data) * weights[theirs.row]).sums(theirs.col, len(features))
    return features, (Wide(ours) * sums).floats()


def by_linear_weights(row: Features, weights: Vector, places: Places | None = None) -> Explanation:
    """Split the product of one sample's features and a linear model's weights."""
    features, values = entries(row.matrix)
    return by_features(features, values * weights[features], row.name, [places])


def by_features(
    features: Indices, values: Vector, name: Callable[[int], str], places: Sequence[Places | None] = ()
) -> Explanation:
    """`places` has one item for a score, and two for a value."""
    features = features[values != 0]
    values = values[values != 0]
    sides = [side for side in places if side is not None]

    def describe(k: int) -> tuple[str, Nodes]:
        feature = int(features[k])
        nodes = tuple(side.nodes_of(feature) for side in sides)
        if len(nodes) == 1:
            return name(feature), nodes[0]
        return name(feature), nodes or None

    if not sides:
        return Explanation(values, describe)
    return Explanation(
        values,
        describe,
        node_weights=lambda: tuple(side.spread(features, values) for side in sides),
        graphs=tuple(side.graph for side in sides),
    )
