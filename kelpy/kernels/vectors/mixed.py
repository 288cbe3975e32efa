"""Sparse rows against dense columns. The rows may be far too wide to be made dense."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._types import Csr, Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Codebook, Features
from kelpy.kernels.features import DenseEncoding, SparseEncoding, as_matrix
from kelpy.structures.flat.ranges import items_of, lengths_of, owners_of, starts_of

BLAS_SPEEDUP = 8  # over SciPy's sparse product, for one multiplication


class _Factors(NamedTuple):
    """Each entry of some pairs' sparse rows, and the value that it meets."""

    pairs: Indices
    ours: Vector
    theirs: Vector


class SparseQueries(SparseEncoding[Codebook]):
    """Its codebook is a dense encoding's. Against itself, it is like any sparse rows."""

    def fill(self, rows: Indices, block: Any, out: Matrix) -> None:
        if not isinstance(block, np.ndarray):
            super().fill(rows, block, out)
            return
        starts, features, values = self.whole().rows.arrays
        entries = items_of(starts, rows)
        used, places = np.unique(features[entries], return_inverse=True)
        narrow = Csr(starts_of(lengths_of(starts)[rows]), places.astype(np.int32), values[entries])
        matrix = as_matrix(narrow, len(used), len(used))
        if BLAS_SPEEDUP * len(entries) > len(rows) * len(used):
            np.matmul(matrix.toarray(), block.take(used, axis=1).T, out=out)
        else:
            out[:] = matrix @ block.T[used]

    def paired(self, rows: Indices, other: Any, columns: Indices) -> Vector:
        if other is self:
            return super().paired(rows, other, columns)
        factors = self._factors(rows, other, columns)
        return np.bincount(factors.pairs, factors.ours * factors.theirs, len(rows)).astype(float)

    def wide(self, rows: Indices, other: Any, columns: Indices) -> Wide:
        if other is self:
            return super().wide(rows, other, columns)
        factors = self._factors(rows, other, columns)
        return (Wide(factors.ours) * Wide(factors.theirs)).sums(factors.pairs, len(rows))

    def features(self, columns: Any, budget: float) -> Features:
        whole = self.whole()
        return Features(as_matrix(Csr(*whole.rows.arrays), whole.n_features, whole.n_features), columns.name)

    def _factors(self, rows: Indices, other: DenseEncoding[Any], columns: Indices) -> _Factors:
        starts, features, values = self.whole().rows.arrays
        entries = items_of(starts, rows)
        pairs = owners_of(lengths_of(starts)[rows])
        return _Factors(pairs, values[entries], other.matrix[columns[pairs], features[entries]])
