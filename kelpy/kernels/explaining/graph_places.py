"""Where in one graph each of its features is. The compiled searches only count them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kelpy._core.graphs.weisfeiler_lehman import FIRST_ROUND
from kelpy._core.support.runtime import checkpoint
from kelpy._types import Indices, Numbers, Vector
from kelpy.engine.threads import Once
from kelpy.structures.examples import select
from kelpy.structures.flat.graphs import GRAPH, FlatGraphs
from kelpy.structures.flat.ranges import items_of, owners_of, starts_of
from kelpy.structures.graph import Graph

if TYPE_CHECKING:
    from kelpy.kernels.graphs.numbering import Numbering

DISTANCES_AT_A_TIME = 1 << 20
DECIMALS = 8  # of a path's length, after its first significant digit


class Occurrences(NamedTuple):
    """A feature is at a node, with some share of its count, and reaches so many edges from there."""

    features: Indices | Numbers
    nodes: Indices
    shares: Vector
    radii: Indices

    @classmethod
    def joined(cls, parts: list[Occurrences]) -> Occurrences:
        none = np.empty(0, np.int64)
        return cls(*map(np.concatenate, zip(cls(none, none, np.empty(0), none), *parts, strict=True)))


class Places:
    """The search is put off until some nodes are asked for."""

    def __init__(self, graph: Graph, flat: FlatGraphs, find: Callable[[], Occurrences]) -> None:
        self.graph = graph
        self._flat = flat
        self._found = Once(find)

    def nodes_of(self, feature: int) -> tuple[int, ...]:
        """All the nodes that its occurrences cover."""
        found = self._found()
        own = found.features == feature
        arcs = self._flat.arcs[0]
        starts = starts_of(arcs.degree_array())
        nodes = np.unique(found.nodes[own])
        for _ in range(found.radii[own].max(initial=0)):
            nodes = np.union1d(nodes, arcs.target_array()[items_of(starts, nodes)])
        return tuple(nodes.tolist())

    def spread(self, features: Indices, values: Vector) -> Vector:
        """Each node's total, where each of these rising features shares out its value."""
        found = self._found()
        used = np.isin(found.features, features)
        owners = features.searchsorted(found.features[used])
        shares = found.shares[used] / np.bincount(owners, found.shares[used])[owners]
        return np.bincount(found.nodes[used], shares * values[owners], self.graph.n_nodes).astype(float)

    def renumbered(self, originals: Indices) -> Places:
        """For features that each stand for one of these. `originals` has those, in rising order."""

        def find() -> Occurrences:
            found = self._found()
            firsts = originals.searchsorted(found.features)
            n_copies = originals.searchsorted(found.features, "right") - firsts
            copied = owners_of(n_copies)
            features = firsts[copied] + np.arange(len(copied)) - starts_of(n_copies)[copied]
            return Occurrences(features, found.nodes[copied], found.shares[copied], found.radii[copied])

        return Places(self.graph, self._flat, find)


def neighbourhoods(
    sample: object, representation: str | None, numbering: Numbering, n_iter: int, edge_labels: bool
) -> Places:
    """A label of Weisfeiler-Lehman's is at the centre of its neighbourhood. It adds to `numbering`."""
    flat = FlatGraphs.read([sample], representation, numbering.labels, with_edge_labels=edge_labels)
    [graph] = select([sample], representation, GRAPH)
    return Places(graph, flat, functools.partial(_relabel, flat, numbering, n_iter))


def _relabel(graph: FlatGraphs, numbering: Numbering, n_iter: int) -> Occurrences:
    """It makes the tuples that _core/graphs/weisfeiler_lehman.pyx defines."""
    n = len(graph.labels)
    if n == 0:
        return Occurrences.joined([])
    nodes = np.arange(n)
    degrees = graph.arcs[0].degree_array()
    targets = graph.arcs[0].target_array()
    sources = np.repeat(nodes, degrees)
    edge_words = [] if graph.arc_labels is None else [graph.arc_labels]
    arc_starts = starts_of(degrees) * (1 + len(edge_words))

    first_words = np.column_stack([np.full(n, FIRST_ROUND, np.int32), graph.labels]).ravel()
    rounds = [numbering.features.add_all(first_words, starts_of(np.full(n, 2)))]
    for _ in range(n_iter):
        labels = rounds[-1]
        arc_words = [labels[targets], *edge_words]
        order = np.lexsort([*reversed(arc_words), sources])
        words = np.insert(np.column_stack(arc_words)[order].ravel(), arc_starts[:-1], labels)
        rounds.append(numbering.features.add_all(words, arc_starts + np.arange(n + 1)))
    return Occurrences.joined(
        [Occurrences(labels, nodes, np.ones(n), np.full(n, radius)) for radius, labels in enumerate(rounds)]
    )


def path_ends(sample: object, representation: str | None, numbering: Numbering, is_product: bool) -> Places:
    """A shortest path is at its two ends. It adds to `numbering`."""
    flat = FlatGraphs.read([sample], representation, numbering.labels)
    [graph] = select([sample], representation, GRAPH)
    return Places(graph, flat, functools.partial(_search, flat, numbering, is_product))


def _search(graph: FlatGraphs, numbering: Numbering, is_product: bool) -> Occurrences:
    """It makes the tuples that _core/graphs/shortest_path.pyx defines."""
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    n = len(graph.labels)
    arcs = graph.arcs[0]
    weights = arcs.weight_array()
    if weights is None:
        weights = np.ones(len(arcs.target_array()))
    matrix = sparse.csr_matrix(
        (weights, arcs.target_array(), starts_of(arcs.degree_array())), (n, n), copy=True
    )
    parts = []
    n_sources = max(1, DISTANCES_AT_A_TIME // max(n, 1))
    for first in range(0, n, n_sources):
        checkpoint()
        table = dijkstra(matrix, indices=np.arange(first, min(n, first + n_sources)))
        rows, targets = np.nonzero(np.isfinite(table) & (table > 0))
        sources = first + rows
        lengths = table[rows, targets]
        columns = [graph.labels[sources], graph.labels[targets]]
        words = np.column_stack(columns if is_product else [*columns, _as_digits(lengths)])
        features = numbering.features.add_all(words.ravel(), starts_of(np.full(len(words), words.shape[1])))
        shares = lengths if is_product else np.ones(len(lengths))
        parts += [_merged(features, ends, shares, n) for ends in (sources, targets)]
    return Occurrences.joined(parts)


def _as_digits(lengths: Vector) -> Numbers:
    """A row for each length: its significant digits, and their power of ten."""
    distinct, places = np.unique(lengths, return_inverse=True)
    texts = [f"{length:.{DECIMALS}e}".split("e") for length in distinct.tolist()]
    rows = [(int(digits.replace(".", "")), int(power) - DECIMALS) for digits, power in texts]
    return np.array(rows, np.int32).reshape(-1, 2)[places]


def _merged(features: Numbers, nodes: Indices, shares: Vector, n_nodes: int) -> Occurrences:
    codes, places = np.unique(features.astype(np.int64) * n_nodes + nodes, return_inverse=True)
    own_features, own_nodes = np.divmod(codes, n_nodes)
    return Occurrences(
        own_features, own_nodes, np.bincount(places, shares).astype(float), np.zeros(len(codes), np.int64)
    )
