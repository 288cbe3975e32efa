"""Each query's highest values so far, which any thread may offer tiles to."""

import threading
from collections.abc import Iterator

import numpy as np

from kelpy._core.matrix import nearest
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix
from kelpy.engine.tiles import Tile

BYTES_FOR_A_NEIGHBOUR = 48  # its value and position, and their sorted copies
QUERIES_FOR_A_LOCK = 128  # so that the threads on one panel seldom want the same one


class Neighbours:
    def __init__(self, n_queries: int, k: int, n_candidates: int) -> None:
        size = BYTES_FOR_A_NEIGHBOUR * n_queries * k
        require_memory(size, "keeping the nearest", "pass a lower k, or fewer queries")
        self._values = np.full((n_queries, k), -np.inf)
        self._positions = np.full((n_queries, k), n_candidates, np.int64)
        self._locks = [threading.Lock() for _ in range(0, n_queries, QUERIES_FOR_A_LOCK)]

    def offer(self, tile: Tile, scores: Matrix) -> None:
        self._offer(scores, tile.rows, tile.columns.start, transposed=False)
        if tile.mirrored:
            self._offer(scores, tile.columns, tile.rows.start, transposed=True)

    def _offer(self, scores: Matrix, queries: slice, first_candidate: int, transposed: bool) -> None:
        for some in _under_one_lock(queries):
            first_query = some.start - queries.start
            values = self._values[some]
            positions = self._positions[some]
            with self._locks[some.start // QUERIES_FOR_A_LOCK]:
                nearest.offer(scores, first_query, first_candidate, transposed, values, positions)

    def best_first(self) -> tuple[Indices, Matrix]:
        """The positions and the values. Equal values go by position."""
        order = np.lexsort((self._positions, -self._values))
        return np.take_along_axis(self._positions, order, 1), np.take_along_axis(self._values, order, 1)


def _under_one_lock(queries: slice) -> Iterator[slice]:
    first = queries.start - queries.start % QUERIES_FOR_A_LOCK
    for start in range(first, queries.stop, QUERIES_FOR_A_LOCK):
        yield slice(max(start, queries.start), min(start + QUERIES_FOR_A_LOCK, queries.stop))
