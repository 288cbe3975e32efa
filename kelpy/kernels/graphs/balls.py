"""Numbers the codes of the balls around nodes, exactly. _core/graphs/ball_codes.pyx defines them.

No code is kept. Its first ball stands for it, and is spelled out again when a later ball may be its equal.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from kelpy._core.graphs import ball_codes
from kelpy._core.graphs.adjacency import Adjacency
from kelpy._types import Indices, Numbers
from kelpy.engine.threads import UnlockedProperty, parallel_map
from kelpy.engine.tiles import cut
from kelpy.structures.flat.graphs import FlatGraphs
from kelpy.structures.flat.ranges import lengths_of, owners_of, starts_of

# Each takes some milliseconds.
NODES_OF_A_TASK = 1000
BALLS_OF_A_TASK = 2000

Sketches = NDArray[np.uint64]


class BallCodes:
    """The codes of some graphs. Those that `known` has keep their numbers, and the rest follow in order."""

    def __init__(self, graphs: FlatGraphs, n_radii: int, known: BallCodes | None) -> None:
        self.graphs = Adjacency(graphs.rows(slice(0, len(graphs.arcs))))
        self.n_radii = n_radii
        self._node_starts = graphs.starts
        self._known = known
        self._n_known = 0 if known is None else len(known)
        sketches = self._all_sketches()
        rivals = np.empty(0, np.int64) if known is None else known._codes_with(sketches)
        equals = self._first_equals(rivals, sketches)[len(rivals) :]
        is_first = equals == np.arange(len(rivals), len(rivals) + len(equals))
        numbers = np.concatenate([rivals, self._n_known + np.cumsum(is_first) - 1])

        #: A row for each node, and a column for each radius.
        self.numbers: Numbers = numbers[equals].astype(np.int32).reshape(-1, n_radii)
        self._first_balls = np.flatnonzero(is_first)  # of each new code
        self._sketches = sketches[is_first]

    def __len__(self) -> int:
        return self._n_known + len(self._first_balls)

    def are_in_several_graphs(self) -> NDArray[np.bool_]:
        """For each code."""
        owners = owners_of(lengths_of(self._node_starts))[:, None]
        some_owner = np.empty(len(self), np.int64)
        some_owner[self.numbers] = owners
        are_shared = np.zeros(len(self), bool)
        are_shared[self.numbers[some_owner[self.numbers] != owners]] = True
        return are_shared

    def example(self, code: int) -> tuple[int, list[list[int]]]:
        """A code's radius, and the labels at each distance from its centre."""
        if self._known is not None and code < self._n_known:
            return self._known.example(code)
        node, radius = divmod(int(self._first_balls[code - self._n_known]), self.n_radii)
        return radius, self.graphs.shells(node, radius)

    def _all_sketches(self) -> Sketches:
        n_nodes = self._node_starts[-1]

        def sketch(first: int) -> Sketches:
            return ball_codes.sketches(
                self.graphs, first, min(first + NODES_OF_A_TASK, n_nodes), self.n_radii
            )

        return np.concatenate(
            [np.empty(0, np.uint64), *parallel_map(sketch, range(0, n_nodes, NODES_OF_A_TASK))]
        )

    @UnlockedProperty
    def _by_sketch(self) -> tuple[Indices, Sketches]:
        order = np.argsort(self._sketches)
        return order, self._sketches[order]

    def _codes_with(self, sketches: Sketches) -> Indices:
        order, ordered = self._by_sketch
        distinct = np.unique(sketches)
        firsts = ordered.searchsorted(distinct)
        counts = ordered.searchsorted(distinct, "right") - firsts
        starts = starts_of(counts)
        return order[np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])]

    def _first_equals(self, rivals: Indices, sketches: Sketches) -> Indices:
        """For the known codes `rivals` and then for each ball, the first of all those with the same code."""
        balls = np.arange(len(sketches))
        earlier = self._known
        if earlier is None:
            earlier = self  # whose balls come first in `first_equals`, and so keep their numbers
        else:
            balls = np.concatenate([earlier._first_balls[rivals], earlier.numbers.size + balls])
            sketches = np.concatenate([earlier._sketches[rivals], sketches])
        equals = np.arange(len(balls))

        def compare(places: Indices) -> None:
            found = ball_codes.first_equals(earlier.graphs, self.graphs, balls[places], self.n_radii)
            equals[places] = places[found]

        parallel_map(compare, _lookalikes(sketches))
        return equals


def _lookalikes(sketches: Sketches) -> list[Indices]:
    """The places of the sketches that recur, in tasks. Each task is in order, and has all of its sketches."""
    order = np.argsort(sketches)
    ordered = sketches[order]
    group_ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(order))
    sizes = np.diff(group_ends, prepend=0)
    places = order[np.repeat(sizes > 1, sizes)]
    sizes = sizes[sizes > 1]
    starts = starts_of(sizes)
    return [np.sort(places[starts[part.start] : starts[part.stop]]) for part in cut(sizes / BALLS_OF_A_TASK)]
