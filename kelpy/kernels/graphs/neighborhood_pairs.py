"""The neighbourhood subgraph pairwise distance kernel, NSPDK."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._core.graphs import ball_pairs
from kelpy._core.matrix.sparse import SparseRows
from kelpy._core.support.interner import Interner
from kelpy._memory import require_memory
from kelpy._parameters import FLAG, NAME, Whole, parameter
from kelpy._types import Csr, Indices, Numbers, Samples, Vector
from kelpy.engine.threads import Once, parallel_map, thread_count
from kelpy.engine.tiles import cut
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.features import SharedRows, SparseEncoding, WholeRows, without_private
from kelpy.kernels.graphs.balls import BallCodes
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.graphs import GRAPH, FlatGraphs
from kelpy.structures.flat.ranges import stack_rows

BYTES_FOR_A_BALL = 80
BYTES_FOR_AN_ENTRY = 80  # with its feature's place in the numbering
NODES_OF_A_PART = 1000
PARTS_FOR_A_THREAD = 16  # that are counted before their features are numbered, and their tuples let go
WAY_OUT = "pass a lower radius or distance, or fewer graphs"


class _Codebook(NamedTuple):
    numbering: Numbering  # a feature's tuple is (distance, code, code)
    codes: BallCodes


# Graphs that meet only each other need no full numbering, so it is made when other graphs ask for it.
LazyCodebook = Callable[[], _Codebook]


@registered("NeighborhoodPairsKernel", spec="nspdk")
class NeighborhoodPairsKernel(DotProductKernel[LazyCodebook]):
    """Compares pairs of neighbourhoods that lie near each other (NSPDK).

    ``K(G, H) = Σ cosine(count(G)[r, δ], count(H)[r, δ])``, over r ≤ `radius` and δ ≤ `distance`

    count[r, δ] counts the ordered pairs of nodes that are δ edges apart, by the codes of their two
    neighbourhoods of radius r. A code has the neighbourhood's labels, distances and arcs. Codes are exact,
    and do not depend on how nodes are numbered.

    Distances ignore the edges' weights and directions. The arcs in a code keep their directions.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    radius : int of at least 0, default 3
        The largest radius of a neighbourhood. The work for one grows as the square of its nodes.
    distance : int of at least 0, default 4
        The most edges between the centres of a pair. With 0, single neighbourhoods are counted.
    edge_labels : bool, default True
        Whether each arc in a code comes with its label.

    References
    ----------
    Costa and De Grave (2010). Fast neighborhood subgraph pairwise distance kernel.

    Examples
    --------
    >>> import kelpy
    >>> ethanol = kelpy.Graph([(0, 1), (1, 2)], ["C", "C", "O"])
    >>> ether = kelpy.Graph([(0, 1), (1, 2)], ["C", "O", "C"])
    >>> kelpy.NeighborhoodPairsKernel(radius=1, distance=1).gram([ethanol, ether]).round(3)
    array([[4.   , 1.577],
           [1.577, 4.   ]])
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    radius: int = parameter(Whole(0), default=3)
    distance: int = parameter(Whole(0), default=4)
    edge_labels: bool = parameter(FLAG, default=True)

    _structure = GRAPH

    def _encode(self, samples: Samples, codebook: LazyCodebook | None) -> SparseEncoding[LazyCodebook]:
        known = None if codebook is None else codebook()
        numbering = Numbering.after(None if known is None else known.numbering)
        graphs = FlatGraphs.read(
            samples, self.representation, numbering.labels, with_edge_labels=self.edge_labels
        )
        n_radii = self.radius + 1
        n_nodes = len(graphs.labels)
        purpose = f"a radius of {self.radius} on {n_nodes:,} nodes"
        require_memory(float(BYTES_FOR_A_BALL) * n_nodes * n_radii, purpose, WAY_OUT)
        codes = BallCodes(graphs, n_radii, None if known is None else known.codes)
        pairs = _Pairs(codes, graphs.n_nodes, min(self.distance, n_nodes))

        def count_all() -> WholeRows:
            rows, _ = pairs.counted(np.ones(len(codes), bool), numbering.features)
            return WholeRows(rows, len(numbering.features))

        def count_shared() -> SharedRows:
            if known is not None:
                return SharedRows(whole().rows, np.zeros(len(graphs.arcs)))  # these are needed anyway
            rows, private = pairs.counted(codes.are_in_several_graphs(), Interner())
            fewer = without_private(rows)
            return SharedRows(fewer.rows, private + fewer.private)

        def full_codebook() -> _Codebook:
            whole()
            return _Codebook(numbering, codes)

        whole = Once(count_all, threaded=True)
        shared = Once(count_shared, threaded=True)
        sizes = graphs.n_nodes * float(n_radii) * np.minimum(pairs.distance + 1, graphs.n_nodes)
        return SparseEncoding(full_codebook, sizes, whole, shared, _namer(numbering, codes))


class _Pairs(NamedTuple):
    codes: BallCodes
    n_nodes: Indices
    distance: int

    def counted(self, is_wanted: NDArray[np.bool_], features: Interner) -> tuple[SparseRows, Vector]:
        """The rows of the pairs with two wanted codes, and what the rest add to each graph's own value."""

        def count(part: slice) -> tuple[Indices, Numbers, Vector, Vector]:
            graphs = self.codes.graphs
            return ball_pairs.features(
                graphs, part.start, part.stop, self.codes.numbers, is_wanted, self.distance
            )

        parts = cut(self.n_nodes / NODES_OF_A_PART)
        n_at_once = PARTS_FOR_A_THREAD * thread_count(len(parts))
        rows = []
        privates = [np.empty(0)]
        for first in range(0, len(parts), n_at_once):
            found = parallel_map(count, parts[first : first + n_at_once])
            n_entries = sum(len(values) for _, _, values, _ in found)
            require_memory(BYTES_FOR_AN_ENTRY * n_entries, "numbering more pairs of neighbourhoods", WAY_OUT)
            for starts, tuples, values, private in found:
                rows.append(Csr(starts, _numbered(tuples, features), values))
                privates.append(private)
        return SparseRows(*stack_rows(rows)), np.concatenate(privates)


def _numbered(tuples: Numbers, features: Interner) -> Numbers:
    n_tuples, width = tuples.shape
    return features.add_all(tuples.ravel(), width * np.arange(n_tuples + 1))


def _namer(numbering: Numbering, codes: BallCodes) -> Callable[[int], str]:
    @functools.cache
    def described(code: int) -> tuple[int, str]:
        """The centre, the labels at each distance, and a number, since those may not tell codes apart."""
        radius, shells = codes.example(code)
        centre, *around = (" ".join(sorted(map(numbering.label, shell))) for shell in shells)
        text = centre + "".join(f"({labels})" for labels in around)
        return radius, f"{text} #{code}" if radius else text

    def name(feature: int) -> str:
        distance, first_code, second_code = numbering.features.lookup(feature)
        radius, first = described(first_code)
        if distance == 0:
            return f"radius {radius}: {first}"
        _, second = described(second_code)
        return f"radius {radius}: {first} and {second}, at distance {distance}"

    return name
