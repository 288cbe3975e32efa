"""Encodings for the kernels that are dot products of explicit features."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._core.matrix.sparse import SparseBlock, SparseRows
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.encoding import Encoding, loads_of
from kelpy.engine.threads import Once
from kelpy.kernels.explanation import Explanation

Csr = tuple[Indices, Numbers, Vector]


class SparseFeatures(Encoding):
    """Sparse rows, none with a feature twice (`add_up` sums repeats).

    `numbering` is whatever the kernel needs to number more samples' features alike.

    Against itself, a feature that one sample alone has touches only the diagonal, so it uses `own`: the
    rows without such features, and what those add to each sample's own value.
    """

    def __init__(self, rows: Csr, n_features: int, numbering: Any = None) -> None:
        self.loads = loads_of(rows[0][1:] - rows[0][:-1], 1024, 2e6)
        self.whole = Once(lambda: (SparseRows(*rows), n_features, numbering))
        self.own = Once(lambda: without_private(rows, np.zeros(len(rows[0]) - 1)))

    @property
    def rows(self) -> SparseRows:
        return self.whole()[0]

    @property
    def numbering(self) -> Any:
        return self.whole()[2]

    def prepare(self, columns: Indices) -> _SparseColumns:
        own, whole = self.own, self.whole
        blocks = Once(lambda: SparseBlock(own()[0], columns)), Once(lambda: SparseBlock(whole()[0], columns))
        return _SparseColumns(self, columns, *blocks)

    def fill(self, rows: Indices, block: _SparseColumns, out: Matrix) -> None:
        if block.encoding is not self:
            block.for_others().fill(self.rows, rows, out)
            return
        shared, private = self.own()
        block.for_itself().fill(shared, rows, out)
        if len(rows) and rows.min() <= block.columns.max() and block.columns.min() <= rows.max():
            down, across = np.nonzero(rows[:, None] == block.columns)
            out[down, across] += private[rows[down]]

    def paired(self, rows: Indices, other: SparseFeatures, columns: Indices) -> Vector:
        if other is not self:
            return self.rows.paired(rows, other.rows, columns)
        shared, private = self.own()
        return shared.paired(rows, shared, columns) + np.where(rows == columns, private[rows], 0)

    def features(self) -> Any:
        from scipy import sparse

        starts, features, values = self.rows.arrays
        matrix = sparse.csr_matrix((values, features, starts), (len(self), self.whole()[1]), copy=True)
        matrix.sort_indices()
        return matrix

    def shared_with(self, other: SparseFeatures, name: Callable[[int], str]) -> Explanation:
        """The products of the features that two encodings of one sample each have in common."""
        (_, ours, our_values), (_, theirs, their_values) = self.rows.arrays, other.rows.arrays
        shared, here, there = np.intersect1d(ours, theirs, return_indices=True)
        return Explanation(our_values[here] * their_values[there], lambda k: (name(int(shared[k])), None))


class _SparseColumns(NamedTuple):
    encoding: SparseFeatures
    columns: Indices
    for_itself: Once[SparseBlock]
    for_others: Once[SparseBlock]


def without_private(rows: Csr, private: Vector) -> tuple[SparseRows, Vector]:
    """Take out the features that one sample alone has, and add their squares to `private`."""
    starts, features, values = rows
    if features.max(initial=0) > 8 * len(features):  # too scattered to count cheaply
        return SparseRows(*rows), private
    alone = np.bincount(features).take(features) == 1
    places = np.flatnonzero(alone)
    if len(places) < len(features) / 16:
        return SparseRows(*rows), private
    before = places.searchsorted(starts)
    owners = np.repeat(np.arange(len(private)), np.diff(before))
    squares = np.bincount(owners, values[places] ** 2, len(private))
    return SparseRows(starts - before, features[~alone], values[~alone]), private + squares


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


def items_of(starts: Indices, ranges: Indices) -> Indices:
    """The positions in the chosen ones of those ranges, end to end."""
    sizes = starts[ranges + 1] - starts[ranges]
    return np.repeat(starts[ranges] - starts_of(sizes)[:-1], sizes) + np.arange(sizes.sum())


def stack_rows(parts: list[Csr]) -> Csr:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([np.empty(0, np.int64), *(np.diff(part[0]) for part in parts)])
    features = np.concatenate([np.empty(0, np.int32), *(part[1] for part in parts)])
    return starts_of(lengths), features, np.concatenate([np.empty(0), *(part[2] for part in parts)])
