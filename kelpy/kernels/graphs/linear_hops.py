"""GraphHopper with the dot product of vectors. It has the features Σ M(v)[a, b] x(v)[j], over the nodes v."""

from __future__ import annotations

import functools
from typing import Self

import numpy as np

from kelpy._errors import SampleError
from kelpy._memory import require_memory
from kelpy._types import Csr, Indices
from kelpy._wide import Wide
from kelpy.kernels.features import SparseEncoding
from kelpy.kernels.graphs.hops import WAY_OUT, Hops, cell_name, first_cells, pairs_in_wide
from kelpy.structures.flat.ranges import stack_rows

BYTES_FOR_AN_ENTRY = 24  # in a graph's row, and again among all the rows
# A table of the nodes and one matrix product are the quicker way. Beyond this many numbers, each path is
# multiplied by the vectors as it is found, which needs no such table.
LARGEST_TABLE = 2**25
MOST_FEATURES = 2**31 - 1


class LinearHops(SparseEncoding[int | None]):
    """A feature's number is its cell times the vectors' length, plus j."""

    hops: Hops

    @classmethod
    def of_hops(cls, hops: Hops) -> Self:
        width = hops.width or 1
        sizes = hops.n_cells * float(width)
        require_memory(BYTES_FOR_AN_ENTRY * sizes.sum(), "the table of GraphHopper's features", WAY_OUT)
        if sizes.max(initial=0) > MOST_FEATURES:
            raise SampleError(int(sizes.argmax()), f"it has over 2**31 features: {WAY_OUT}")
        rows = stack_rows(hops.map(functools.partial(_row, hops)))
        n_features = 0 if hops.width is None else int(sizes.max(initial=0))
        encoding = cls.of(rows, n_features, hops.width, functools.partial(_name, width))
        encoding.hops = hops
        return encoding

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        return pairs_in_wide(lambda row, column: self._terms(row, other, column), rows, columns)

    def own_terms(self, row: int, column: int) -> Wide:
        return self._terms(row, self, column)

    def term_name(self, j: int, cell: int) -> str:
        return self.name(cell * (self.hops.width or 1) + j)

    def _terms(self, row: int, other: Self, column: int) -> Wide:
        """The products of two graphs' features, with a row for each j and a column for each cell."""
        if not (self.hops.n_nodes[row] and other.hops.n_nodes[column]):
            return Wide(np.zeros((0, 0)))
        n_cells = min(self.hops.n_cells[row], other.hops.n_cells[column])
        ours = first_cells(self.hops.wide_table(row, True), n_cells)
        return ours * first_cells(other.hops.wide_table(column, True), n_cells)


def _row(hops: Hops, graph: int) -> Csr:
    vectors = hops.vectors[graph]
    n_nodes, width = vectors.shape
    if n_nodes > width and n_nodes * float(hops.n_cells[graph]) > LARGEST_TABLE:
        values = hops.table(graph, by_vectors=True).T.ravel()
    else:
        values = (hops.table(graph, by_vectors=False).T @ vectors).ravel()
    features = np.flatnonzero(values)
    return Csr(np.array([0, len(features)], np.int64), features.astype(np.int32), values[features])


def _name(width: int, feature: int) -> str:
    cell, j = divmod(feature, width)
    return f"value {j} at {cell_name(cell)}"
