"""A graph's node vectors, in the form that it keeps them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import InvalidValueError, input_error_for
from kelpy._types import Matrix

_EXPECTED = "node_vectors must be a matrix of real numbers, with a row for each node"


class GraphVectors(NamedTuple):
    """Bytes cannot change, and can be compared and hashed."""

    values: bytes  # of float64, row after row
    width: int

    @classmethod
    def of(cls, matrix: Matrix) -> GraphVectors:
        unsigned_zeros = matrix + 0.0  # so that equal matrices have equal bytes
        return cls(unsigned_zeros.tobytes(), matrix.shape[1])

    def matrix(self) -> Matrix:
        return np.frombuffer(self.values).reshape(-1, self.width)


def checked_vectors(vectors: Any) -> Matrix:
    """A flat list has one number for each node."""
    try:
        given = np.asarray(vectors.toarray() if hasattr(vectors, "toarray") else vectors)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"they have the type {given.dtype}")
        matrix = given.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise input_error_for(error, _EXPECTED) from None
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InvalidValueError(f"{_EXPECTED}, but its shape is {given.shape}")
    is_finite = np.isfinite(matrix)
    if not is_finite.all():
        node, column = np.argwhere(~is_finite)[0]
        raise InvalidValueError(f"node_vectors must be finite, but node {node} has {matrix[node, column]}")
    return matrix


def attribute_vectors(graph: Any, name: str) -> list[Any]:
    """One attribute of networkx's nodes, which they must all have."""
    vectors: list[Any] = []
    for node, attributes in graph.nodes(data=True):
        if name not in attributes:
            raise InvalidValueError(f"node {node!r} has no attribute {name!r}, for its vector")
        vectors.append(attributes[name])
    return vectors
