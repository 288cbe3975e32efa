"""The two encodings of explicit features: sparse rows and dense ones."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy import _simd
from kelpy._arrays import for_core
from kelpy._core.matrix import tiles
from kelpy._core.matrix.sparse import SparseRows, add_up, shared_rows
from kelpy._core.matrix.sparse_block import SparseBlock
from kelpy._types import Csr, Indices, Matrix, Numbers, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Codebook, Encoding, Features, Sides, loads_of
from kelpy.engine.threads import Once
from kelpy.structures.flat.ranges import items_of, lengths_of, owners_of, starts_of

# On one side of a tile.
MOST_SAMPLES = 2048
MOST_ENTRIES = 2e6
MOST_DENSE_PRODUCTS = 2**32  # multiplications in a tile with a load of 1
LEAST_TILE_LOAD = 1 / 32
MOST_TILE_LOAD = 1 / 16  # such cheap values are best stored while they are in the cache

ENTRY_COST = 10  # nanoseconds, to hand over one entry of a sparse matrix
LARGEST_COUNTING_TABLE = 8  # of all the features, for each entry. A larger one does not pay


class WholeRows(NamedTuple):
    rows: SparseRows
    n_features: int


class SharedRows(NamedTuple):
    """Rows without the features that one sample alone has, since those touch only the diagonal."""

    rows: SparseRows
    private: Vector  # what those add to each sample's own value


class SparseEncoding(Encoding[Codebook]):
    """Sparse rows, none with a feature twice. `of` is the usual way to make one.

    Its rows come in two forms, and each is made when it is first needed: `shared` against itself, and `whole`
    against other samples.
    """

    least_tile_load = LEAST_TILE_LOAD
    most_tile_load = MOST_TILE_LOAD
    by_minimum = False  # as in `SparseRows`

    def __init__(
        self,
        codebook: Codebook,
        sizes: Indices | Vector,
        whole: Callable[[], WholeRows],
        shared: Callable[[], SharedRows],
        name: Callable[[int], str],
    ) -> None:
        self.codebook = codebook
        self.whole = whole
        self.shared = shared
        self.name = name
        self.sizes = sizes
        self.loads = loads_of(sizes, MOST_SAMPLES, MOST_ENTRIES)
        self.feature_cost = ENTRY_COST * float(sizes.sum())

    @classmethod
    def of(cls, rows: Csr, n_features: int, codebook: Codebook, name: Callable[[int], str]) -> Self:
        """`name` gives a feature's text, from its number."""
        sizes = lengths_of(rows.starts)
        whole = Once(lambda: WholeRows(SparseRows(*rows, cls.by_minimum), n_features))
        shared = Once(lambda: without_private(whole().rows))
        return cls(codebook, sizes, whole, shared, name)

    @classmethod
    def of_matrix(cls: type[SparseEncoding[Any]], matrix: Any) -> SparseEncoding[None]:
        """From a CSR matrix of features, for their products alone."""
        return cls.of(Csr.of(matrix), matrix.shape[1], None, str)

    def prepare(self, columns: Indices) -> _SparseColumns:
        for_itself = Once(lambda: SparseBlock(self.shared().rows, columns))
        for_others = Once(lambda: SparseBlock(self.whole().rows, columns))
        return _SparseColumns(
            self, columns, columns.min(initial=len(self)), columns.max(initial=-1), for_itself, for_others
        )

    def fill(self, rows: Indices, block: _SparseColumns, out: Matrix) -> None:
        if block.encoding is not self:
            _simd.sparse_product.fill(self.whole().rows, rows, block.for_others(), out)
            return
        shared = self.shared()
        _simd.sparse_product.fill(shared.rows, rows, block.for_itself(), out)
        if len(rows) and rows.min() <= block.last and block.first <= rows.max():
            down, across = _meetings(rows, block.columns)
            out[down, across] += shared.private[rows[down]]

    def shortcut(self, columns: Self) -> Sides | None:
        """Against itself, the private features cost nothing, so the tiles can be larger."""
        if columns is not self or not (self.loads > 1 / MOST_SAMPLES).any():
            return None
        starts, _, _ = self.shared().rows.arrays
        twin = copy.copy(self)
        twin.loads = loads_of(lengths_of(starts), MOST_SAMPLES, MOST_ENTRIES)
        return Sides(twin, twin)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        if other is not self:
            return self.whole().rows.paired(rows, other.whole().rows, columns)
        shared = self.shared()
        on_diagonal = np.where(rows == columns, shared.private[rows], 0)
        return shared.rows.paired(rows, shared.rows, columns) + on_diagonal

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        if not (self.sizes[rows] * other.sizes[columns]).any():  # spares making the whole rows
            return Wide(np.zeros(len(rows)))
        ours = _scaled_sparse(self.whole().rows, rows)
        theirs = _scaled_sparse(other.whole().rows, columns)
        return Wide(
            ours.rows.paired(ours.places, theirs.rows, theirs.places), ours.exponents + theirs.exponents
        )

    def features(self, columns: Self, budget: float) -> Features | None:
        whole = self.whole()
        matrix = as_matrix(Csr(*whole.rows.arrays), whole.n_features, columns.whole().n_features)
        return Features(matrix, columns.name)


class _SparseColumns(NamedTuple):
    encoding: SparseEncoding[Any]
    columns: Indices
    first: int  # of those positions
    last: int
    for_itself: Once[SparseBlock]
    for_others: Once[SparseBlock]


def _meetings(rows: Indices, columns: Indices) -> tuple[Indices, Indices]:
    """The cells of a tile whose row and column are one sample."""
    if not is_consecutive(columns):
        down, across = np.nonzero(rows[:, None] == columns)
        return down, across
    down = np.flatnonzero((columns[0] <= rows) & (rows <= columns[-1]))
    return down, rows[down] - columns[0]


def counted(starts: Indices, features: Numbers, values: Vector | None = None) -> Csr:
    """Rows in which each sample's repeats of a feature are summed or, without `values`, counted."""
    return Csr(*add_up(starts, features, values))


def as_matrix(rows: Csr, n_features: int, n_kept: int) -> Any:
    """A new CSR matrix of the first `n_kept` features."""
    from scipy import sparse

    shape = len(rows.starts) - 1, max(n_features, n_kept)
    matrix = sparse.csr_matrix((rows.values, rows.features, rows.starts), shape, copy=True)
    return matrix[:, :n_kept] if n_kept < n_features else matrix


def without_private(rows: SparseRows) -> SharedRows:
    starts, features, _ = rows.arrays
    if features.max(initial=0) > LARGEST_COUNTING_TABLE * len(features):
        return SharedRows(rows, np.zeros(len(starts) - 1))
    return SharedRows(*shared_rows(rows))


class DenseEncoding(Encoding[Codebook]):
    """Dense rows, multiplied by BLAS."""

    feature_cost = 0
    index_load = 8
    least_tile_load = LEAST_TILE_LOAD
    most_tile_load = MOST_TILE_LOAD

    def __init__(
        self, matrix: Matrix, codebook: Codebook, name: Callable[[int], str] = "feature {}".format
    ) -> None:
        self.matrix = for_core(matrix, np.float64)
        self.codebook = codebook
        self.name = name
        self.loads = dense_loads(*matrix.shape)

    def prepare(self, columns: Indices) -> Matrix:
        return rows_of(self.matrix, columns)

    def fill(self, rows: Indices, block: Matrix, out: Matrix) -> None:
        np.matmul(rows_of(self.matrix, rows), block.T, out=out)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        return tiles.row_dots(self.matrix, rows, other.matrix, columns)

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        ours = _scaled_dense(self.matrix, rows)
        theirs = _scaled_dense(other.matrix, columns)
        fractions = tiles.row_dots(ours.rows, ours.places, theirs.rows, theirs.places)
        return Wide(fractions, ours.exponents + theirs.exponents)

    def features(self, columns: Self, budget: float) -> Features:
        return Features(self.matrix, columns.name)


def dense_loads(n_samples: int, n_features: int) -> Vector:
    return np.full(n_samples, max(1 / MOST_SAMPLES, (n_features / MOST_DENSE_PRODUCTS) ** 0.5))


def rows_of(matrix: Matrix, positions: Indices) -> Matrix:
    """matrix[positions], without a copy where they are consecutive."""
    if is_consecutive(positions):
        return matrix[positions[0] : positions[-1] + 1]
    return matrix[positions]


def is_consecutive(positions: Indices) -> bool:
    spans_its_length = len(positions) > 0 and positions[-1] - positions[0] == len(positions) - 1
    return bool(spans_its_length and (positions[1:] > positions[:-1]).all())


class _Scaled(NamedTuple):
    """Some rows, each divided by the power of two that brings its largest value near 1."""

    rows: Any  # the distinct ones
    places: Indices  # of each row that was asked for, among those
    exponents: Indices  # likewise


def _scaled_dense(matrix: Matrix, positions: Indices) -> _Scaled:
    distinct, places = np.unique(positions, return_inverse=True)
    rows = matrix[distinct]
    _, exponents = np.frexp(abs(rows).max(axis=1, initial=0))
    return _Scaled(np.ldexp(rows, -exponents[:, None]), places, exponents[places].astype(np.int64))


def _scaled_sparse(rows: SparseRows, positions: Indices) -> _Scaled:
    starts, features, values = rows.arrays
    distinct, places = np.unique(positions, return_inverse=True)
    entries = items_of(starts, distinct)
    lengths = lengths_of(starts)[distinct]
    owners = owners_of(lengths)
    largest = np.zeros(len(distinct))
    np.maximum.at(largest, owners, abs(values[entries]))
    _, exponents = np.frexp(largest)
    scaled = SparseRows(starts_of(lengths), features[entries], np.ldexp(values[entries], -exponents[owners]))
    return _Scaled(scaled, places, exponents[places].astype(np.int64))
