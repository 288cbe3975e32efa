"""GraphHopper with the Gaussian kernel of vectors, which must meet every pair of nodes.

Nodes meet in *bands*: a few hundred nodes of graphs with similar diameters. Two bands' weights ⟨M(v), M(w)⟩
are one matrix product, over only the cells that both have.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from kelpy import _simd
from kelpy._core.support.runtime import checkpoint
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, loads_of
from kelpy.kernels.graphs.hops import WAY_OUT, WIDE_BYTES, Hops, first_cells, pairs_in_wide

NODES_OF_A_BAND = 256  # so that two bands' weights stay in the cache
MOST_PADDING = 1.5  # the cells of a band's widest graph, over those of its narrowest
FEWEST_CELLS_APART = 16  # a product over fewer is no quicker
BYTES_FOR_A_CELL = 16  # in a graph's table, and again in a band

# On one side of a tile.
MOST_SAMPLES = 1024
MOST_NODES = 2048
CELLS_OF_A_NODE = 200  # whose product takes as long as the rest of a pair of nodes


class _Band(NamedTuple):
    table: Matrix
    vectors: Matrix
    owners: Indices  # the place of each node's graph, on its side of the tile


class GaussianHops(Encoding[int | None]):
    why_no_features = "the Gaussian kernel of the node vectors has infinitely many"

    def __init__(self, hops: Hops, gamma: float) -> None:
        size = BYTES_FOR_A_CELL * float(hops.n_nodes @ hops.n_cells.astype(np.float64))
        require_memory(size, "the table of GraphHopper's path counts", WAY_OUT)
        self.codebook = hops.width
        self.hops = hops
        self.gamma = gamma
        self.tables = hops.map(lambda graph: hops.table(graph, by_vectors=False))
        sizes = hops.n_nodes * np.sqrt(1 + hops.n_cells / CELLS_OF_A_NODE)
        self.loads = loads_of(sizes, MOST_SAMPLES, MOST_NODES)

    def prepare(self, columns: Indices) -> list[_Band]:
        return list(self._bands(columns))

    def fill(self, rows: Indices, block: list[_Band], out: Matrix) -> None:
        out[:] = 0
        for ours in self._bands(rows):
            for theirs in block:
                self._add(ours, theirs, out)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = np.zeros((len(rows), 1, 1))
        for out, row, column in zip(values, rows.tolist(), columns.tolist(), strict=True):
            for ours in self._pieces(row, 0):
                for theirs in other._pieces(column, 0):
                    self._add(ours, theirs, out)
        return values.ravel()

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        return pairs_in_wide(lambda row, column: self._terms(row, other, column), rows, columns)

    def own_terms(self, row: int, column: int) -> Wide:
        return self._terms(row, self, column)

    def term_name(self, ours: int, theirs: int) -> str:
        return f"node {ours}  ~  node {theirs}"

    def _terms(self, row: int, other: Self, column: int) -> Wide:
        """What each node of one graph adds with each of the other."""
        x = self.hops.vectors[row]
        y = other.hops.vectors[column]
        n_cells = min(self.hops.n_cells[row], other.hops.n_cells[column])
        require_memory(
            float(WIDE_BYTES) * len(x) * len(y), "a term for each pair of nodes", "pass smaller graphs"
        )
        ours = first_cells(self.hops.wide_table(row, False), n_cells)
        theirs = first_cells(other.hops.wide_table(column, False), n_cells)
        terms = np.zeros((len(x), len(y)))
        if not terms.size:
            return Wide(terms)
        # Each cell has its own scale, since the short paths of a graph with huge counts still matter.
        our_scales = ours.exponents.max(axis=0)
        their_scales = theirs.exponents.max(axis=0)
        scale = (our_scales + their_scales).max()
        weights = ours.floats(our_scales) @ theirs.floats(scale - our_scales).T
        _simd.gaussian_sums.add_to(terms, weights, self.gamma, x, np.arange(len(x)), y, np.arange(len(y)))
        return Wide(terms, scale)

    def _add(self, ours: _Band, theirs: _Band, out: Matrix) -> None:
        checkpoint()
        n_cells = min(ours.table.shape[1], theirs.table.shape[1])
        weights = ours.table[:, :n_cells] @ theirs.table[:, :n_cells].T
        _simd.gaussian_sums.add_to(
            out, weights, self.gamma, ours.vectors, ours.owners, theirs.vectors, theirs.owners
        )

    def _pieces(self, graph: int, owner: int) -> Iterator[_Band]:
        """One graph's nodes, as bands that copy nothing."""
        table = self.tables[graph]
        for first in range(0, len(table), NODES_OF_A_BAND):
            nodes = slice(first, first + NODES_OF_A_BAND)
            vectors = self.hops.vectors[graph][nodes]
            yield _Band(table[nodes], vectors, np.full(len(vectors), owner, np.int64))

    def _bands(self, graphs: Indices) -> Iterator[_Band]:
        gathered: list[_Band] = []
        room = 0
        most_cells = 0.0
        for owner in np.argsort(self.hops.n_cells[graphs], kind="stable").tolist():
            for piece in self._pieces(graphs[owner], owner):
                n_nodes, n_cells = piece.table.shape
                if n_nodes > room or n_cells > most_cells:
                    if gathered:
                        yield _joined(gathered)
                    gathered = []
                    room = NODES_OF_A_BAND
                    most_cells = MOST_PADDING * max(n_cells, FEWEST_CELLS_APART)
                gathered.append(piece)
                room -= n_nodes
        if gathered:
            yield _joined(gathered)


def _joined(pieces: list[_Band]) -> _Band:
    """The last one is the widest."""
    if len(pieces) == 1:
        return pieces[0]
    owners = np.concatenate([piece.owners for piece in pieces])
    table = np.zeros((len(owners), pieces[-1].table.shape[1]))
    first = 0
    for piece in pieces:
        n_nodes, n_cells = piece.table.shape
        table[first : first + n_nodes, :n_cells] = piece.table
        first += n_nodes
    return _Band(table, np.concatenate([piece.vectors for piece in pieces]), owners)
