"""Encodings for the kernels that are dot products of explicit features."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._core import tiles
from kelpy._core.sparse import SparseBlock, SparseRows
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.encoding import Encoding, loads_of
from kelpy.kernels.explanation import Explanation

Csr = tuple[Indices, Numbers, Vector]


class SparseFeatures(Encoding):
    """Sparse rows. `numbering` is whatever the kernel needs to number more samples' features alike."""

    def __init__(self, rows: Csr, n_features: int, numbering: Any = None) -> None:
        self.rows, self.n_features, self.numbering = SparseRows(*rows), n_features, numbering
        self.loads = loads_of(rows[0][1:] - rows[0][:-1], 1024, 2e6)

    def prepare(self, columns: Indices) -> SparseBlock:
        return SparseBlock(self.rows, columns)

    def fill(self, rows: Indices, block: SparseBlock, out: Matrix) -> None:
        block.fill(self.rows, rows, out)

    def paired(self, rows: Indices, other: SparseFeatures, columns: Indices) -> Vector:
        return self.rows.paired(rows, other.rows, columns)

    def features(self) -> Any:
        from scipy import sparse

        starts, features, values = self.rows.arrays
        matrix = sparse.csr_matrix((values, features, starts), (len(self), self.n_features), copy=True)
        matrix.sort_indices()
        return matrix

    def shared_with(self, other: SparseFeatures, name: Callable[[int], str]) -> Explanation:
        """The products of the features that two encodings of one sample each have in common."""
        (_, ours, our_values), (_, theirs, their_values) = self.rows.arrays, other.rows.arrays
        shared, here, there = np.intersect1d(ours, theirs, return_indices=True)
        return Explanation(our_values[here] * their_values[there], lambda k: (name(int(shared[k])), None))


class DenseFeatures(Encoding):
    """Dense rows, multiplied by BLAS."""

    def __init__(self, matrix: Matrix, numbering: Any = None) -> None:
        self.matrix, self.numbering = np.ascontiguousarray(matrix, np.float64), numbering
        self.loads = dense_loads(*matrix.shape)

    def prepare(self, columns: Indices) -> Matrix:
        return rows_of(self.matrix, columns)

    def fill(self, rows: Indices, block: Matrix, out: Matrix) -> None:
        np.matmul(rows_of(self.matrix, rows), block.T, out=out)

    def paired(self, rows: Indices, other: DenseFeatures, columns: Indices) -> Vector:
        return tiles.row_dots(self.matrix, rows, other.matrix, columns)

    def features(self) -> Matrix:
        return self.matrix


def dense_loads(n_samples: int, n_features: int) -> Vector:
    """Loads for which a tile's product takes at most about 2**33 operations."""
    return np.full(n_samples, max(1 / 1024, (n_features / 2**32) ** 0.5))


def rows_of(matrix: Matrix, positions: Indices) -> Matrix:
    """matrix[positions], without a copy where they are consecutive."""
    if len(positions) and (np.diff(positions) == 1).all():
        return matrix[positions[0] : positions[-1] + 1]
    return matrix[positions]


def starts_of(lengths: Any) -> Indices:
    """Where each of several consecutive ranges starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def stack_rows(parts: list[Csr]) -> Csr:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([np.empty(0, np.int64), *(np.diff(part[0]) for part in parts)])
    features = np.concatenate([np.empty(0, np.int32), *(part[1] for part in parts)])
    return starts_of(lengths), features, np.concatenate([np.empty(0), *(part[2] for part in parts)])
