"""Graphs with node vectors, and GraphHopper's tables of their shortest paths.

A *cell* is a length b and a position a on it. It has the place b (b + 1) / 2 + a in a row of any table.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from kelpy._core.graphs import hop_counts
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import SampleError
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Samples
from kelpy._wide import Wide
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.structures.examples import select
from kelpy.structures.flat.graphs import GRAPH, FlatGraphs
from kelpy.structures.graph import Graph

STEPS_OF_A_PART = 2e5  # a graph takes its nodes times its size, and so many take a few milliseconds
STEPS_OF_A_CALL = 1000
WIDE_BYTES = 64  # of a number, with the arrays that make it
WAY_OUT = "it grows as the square of a graph's diameter, so leave out the longest graphs"

Result = TypeVar("Result")


class Hops:
    """`width` is the length of the vectors. It is None until a graph with nodes has fixed it."""

    def __init__(self, samples: Samples, representation: str | None, width: int | None) -> None:
        graphs = select(samples, representation, GRAPH)
        self.width = _common_width(graphs, width)
        self.vectors = [_vectors_of(graph, self.width or 1) for graph in graphs]
        flat = FlatGraphs.read(graphs, None, Vocabulary())
        self.n_nodes = flat.n_nodes
        self._rows = flat.rows(slice(0, len(graphs)))
        self._parts = cut((flat.sizes * flat.n_nodes + STEPS_OF_A_CALL) / STEPS_OF_A_PART)
        diameters = parallel_map(lambda part: hop_counts.diameters(flat.rows(part)), self._parts)
        self._diameters = np.concatenate([np.empty(0, np.int64), *diameters])
        self.n_cells = (self._diameters + 1) * (self._diameters + 2) // 2
        self._wide_tables: dict[tuple[int, bool], Wide] = {}

    def map(self, function: Callable[[int], Result]) -> list[Result]:
        """Call it on each graph's position, on the threads."""
        found = parallel_map(lambda part: list(map(function, range(part.start, part.stop))), self._parts)
        return [result for part in found for result in part]

    def table(self, graph: int, by_vectors: bool) -> Matrix:
        """A row M(v) for each node; or `by_vectors`, a row Σ vectors[v, j] M(v) for each j."""
        vectors = self.vectors[graph] if by_vectors else None
        return hop_counts.table(self._rows, graph, self._diameters[graph], vectors, False)

    def wide_table(self, graph: int, by_vectors: bool) -> Wide:
        """As `table`. It is kept, since a graph that needs one meets many others."""
        if (graph, by_vectors) not in self._wide_tables:
            self._wide_tables[graph, by_vectors] = self._new_wide_table(graph, by_vectors)
        return self._wide_tables[graph, by_vectors]

    def _new_wide_table(self, graph: int, by_vectors: bool) -> Wide:
        vectors = self.vectors[graph]
        n_rows = vectors.shape[1] if by_vectors else len(vectors)
        require_memory(
            WIDE_BYTES * n_rows * float(self.n_cells[graph]), "a table of huge path counts", WAY_OUT
        )
        table = hop_counts.table(
            self._rows, graph, self._diameters[graph], vectors if by_vectors else None, True
        )
        return Wide(table["fraction"], table["exponent"])


def cell_name(cell: int) -> str:
    length = (math.isqrt(8 * cell + 1) - 1) // 2
    return f"position {cell - length * (length + 1) // 2} on paths of length {length}"


def pairs_in_wide(value_of: Callable[[int, int], Wide], rows: Indices, columns: Indices) -> Wide:
    """`value_of` gives one pair's terms, which are summed."""
    values = Wide(np.zeros(len(rows)))
    for place, pair in enumerate(zip(rows.tolist(), columns.tolist(), strict=True)):
        values[np.array([place])] = value_of(*pair).total()
    return values


def first_cells(table: Wide, n_cells: int) -> Wide:
    return Wide(table.fractions[:, :n_cells], table.exponents[:, :n_cells])


def _common_width(graphs: list[Graph], width: int | None) -> int | None:
    for position, graph in enumerate(graphs):
        if not graph.n_nodes:
            continue
        vectors = graph.node_vectors
        if vectors is None:
            raise SampleError(
                position,
                "the graph has no node vectors. Pass Graph(..., node_vectors=matrix) or "
                "Graph.from_networkx(graph, node_vector=name), or read a TU collection with node_attributes",
            )
        if width not in (None, vectors.shape[1]):
            cause = f"its node vectors have {vectors.shape[1]} numbers, and those of the other graphs {width}"
            raise SampleError(position, cause)
        width = vectors.shape[1]
    return width


def _vectors_of(graph: Graph, width: int) -> Matrix:
    vectors = graph.node_vectors
    return vectors if vectors is not None and len(vectors) else np.empty((0, width))
