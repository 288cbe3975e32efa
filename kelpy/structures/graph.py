"""Graphs, as sorted lists of out-neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kelpy import _checks
from kelpy._memory import require_memory
from kelpy._types import Indices, Numbers, Vector

UNLABELLED = ""


class Graph:
    """An immutable graph on the nodes 0, 1, ... `edges` are pairs of nodes, or a SciPy adjacency matrix.

    Without `node_labels` or `n_nodes`, the last node is the highest that an edge names. `edge_labels` and
    `weights` have one item for each edge. A repeated edge counts once, with its lowest weight.
    """

    __slots__ = ("_arc_labels", "_degrees", "_directed", "_labels", "_targets", "_weights")
    _labels: tuple[str, ...]
    _degrees: Numbers  # out-degrees; an undirected edge is two arcs
    _targets: Numbers  # of each node's arcs in turn
    _arc_labels: tuple[str, ...] | None
    _weights: Vector | None
    _directed: bool

    def __init__(
        self,
        edges: Any,
        node_labels: Iterable[object] | None = None,
        *,
        n_nodes: int | None = None,
        edge_labels: Iterable[object] | None = None,
        weights: ArrayLike | None = None,
        directed: bool = False,
    ) -> None:
        if hasattr(edges, "tocoo"):
            n_nodes = edges.shape[0] if n_nodes is None else n_nodes
            edges, entries = _adjacency_edges(edges)
            weights = entries if weights is None else weights
        ends = _checked_ends(edges)
        self._directed = _checks.flag("directed", directed)
        self._labels = _checked_labels(node_labels, n_nodes, ends)
        names = None if edge_labels is None else np.array(_texts(edge_labels), object)
        lengths = None if weights is None else np.asarray(weights, np.float64)
        for name, values in ("edge_labels", names), ("weights", lengths):
            if values is not None and values.shape != (len(ends),):
                raise ValueError(f"{name} must have one item for each of the {len(ends)} edges")
        if lengths is not None and len(bad := np.flatnonzero(~((lengths > 0) & (lengths < np.inf)))):
            edge = tuple(ends[bad[0]].tolist())
            raise ValueError(f"weights must be positive and finite, but edge {edge} has {lengths[bad[0]]}")
        self._set_arcs(ends, names, lengths)

    def _set_arcs(self, ends: Indices, names: Any, lengths: Vector | None) -> None:
        n, arcs = max(1, self.n_nodes), ends if self._directed else np.concatenate([ends, ends[:, ::-1]])
        codes = arcs[:, 0] * n + arcs[:, 1]
        order = np.argsort(codes, kind="stable")
        codes, edge_of = codes[order], order % max(1, len(ends))
        is_new = np.ones(len(codes), bool)
        is_new[1:] = codes[1:] != codes[:-1]
        sources, targets = np.divmod(codes[is_new], n)
        self._degrees = np.bincount(sources, minlength=self.n_nodes).astype(np.int32)
        self._targets, self._arc_labels, self._weights = targets.astype(np.int32), None, None
        if names is not None:
            names = names[edge_of]
            if len(clashes := np.flatnonzero(~is_new[1:] & (names[1:] != names[:-1]))):
                at, edge = clashes[0], divmod(int(codes[clashes[0]]), n)
                raise ValueError(f"edge {edge} has two labels, {names[at]!r} and {names[at + 1]!r}")
            self._arc_labels = tuple(names[is_new])
        if lengths is not None and (lengths != 1).any():
            self._weights = np.minimum.reduceat(lengths[edge_of], np.flatnonzero(is_new))

    @classmethod
    def from_adjacency(
        cls,
        matrix: Any,
        node_labels: Iterable[object] | None = None,
        *,
        weighted: bool = True,
        directed: bool | None = None,
    ) -> Graph:
        """From a square matrix, dense or sparse. By default it is undirected if the matrix is symmetric."""
        from scipy import sparse

        matrix = sparse.csr_array(matrix)
        edges, entries = _adjacency_edges(matrix)
        if directed is None:
            directed = (matrix != matrix.T).nnz > 0
        weights = entries if weighted else None
        return cls(edges, node_labels, n_nodes=matrix.shape[0], weights=weights, directed=directed)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        node_label: str | None = "label",
        edge_label: str | None = "label",
        weight: str | None = None,
    ) -> Graph:
        """From networkx, by the names of the attributes to use. None leaves that part out."""
        places = {node: place for place, node in enumerate(graph.nodes)}
        edges = list(graph.edges(data=True))
        edge_data = [data for _, _, data in edges]
        node_data = [data for _, data in graph.nodes(data=True)]
        return cls(
            [(places[u], places[v]) for u, v, _ in edges],
            _attribute(node_data, node_label, "node", UNLABELLED),
            n_nodes=len(places),
            edge_labels=_attribute(edge_data, edge_label, "edge", UNLABELLED),
            weights=_attribute(edge_data, weight, "edge", 1.0),
            directed=graph.is_directed(),
        )

    @classmethod
    def from_rdkit(cls, molecule: Any) -> Graph:
        """From an RDKit molecule: atoms are labelled by their symbols, and bonds by their types."""
        bonds = list(molecule.GetBonds())
        return cls(
            [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds],
            [atom.GetSymbol() for atom in molecule.GetAtoms()],
            edge_labels=[bond.GetBondType() for bond in bonds],
        )

    @property
    def n_nodes(self) -> int:
        return len(self._labels)

    @property
    def n_edges(self) -> int:
        """An undirected edge counts once."""
        return len(self._edge_arcs()[0])

    @property
    def directed(self) -> bool:
        return self._directed

    @property
    def node_labels(self) -> tuple[str, ...]:
        """The labels as text, which is empty for an unlabelled node."""
        return self._labels

    @property
    def edges(self) -> Indices:
        """The (n_edges, 2) ends of the edges, sorted. `edge_labels` and `weights` follow this order."""
        arcs, sources = self._edge_arcs()
        return np.column_stack([sources[arcs], self._targets[arcs]])

    @property
    def edge_labels(self) -> tuple[str, ...] | None:
        labels = self._arc_labels
        return None if labels is None else tuple(labels[arc] for arc in self._edge_arcs()[0])

    @property
    def weights(self) -> Vector | None:
        """None if every edge has the weight 1."""
        return None if self._weights is None else self._weights[self._edge_arcs()[0]]

    def _edge_arcs(self) -> tuple[Indices, Indices]:
        """One arc for each edge, and the source of every arc."""
        sources = np.repeat(np.arange(self.n_nodes, dtype=np.int64), self._degrees)
        return np.flatnonzero(self._directed | (sources <= self._targets)), sources

    def _content(self) -> tuple[object, ...]:
        weights = None if self._weights is None else self._weights.tobytes()
        arcs = self._degrees.tobytes(), self._targets.tobytes(), self._arc_labels, weights
        return self._labels, self._directed, arcs

    def __eq__(self, other: object) -> bool:
        return self._content() == other._content() if isinstance(other, Graph) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._content())

    def __repr__(self) -> str:
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} {'directed ' * self._directed}edges>"


class Arcs(NamedTuple):
    """Some graphs' arcs, graph after graph and node after node. An undirected edge is two arcs."""

    degrees: Numbers  # the number of arcs that leave each node
    targets: Numbers  # each counted from its graph's first node
    weights: Vector | None  # None if they are all 1


def joined_arcs(graphs: Sequence[Graph]) -> Arcs:
    none = np.empty(0, np.int32)
    degrees = np.concatenate([none, *(graph._degrees for graph in graphs)])
    targets = np.concatenate([none, *(graph._targets for graph in graphs)])
    if all(graph._weights is None for graph in graphs):
        return Arcs(degrees, targets, None)
    weights = [np.ones(len(graph._targets)) if graph._weights is None else graph._weights for graph in graphs]
    return Arcs(degrees, targets, np.concatenate(weights))


def arc_labels_of(graph: Graph) -> tuple[str, ...]:
    """A label for each arc, in the order of `Arcs`."""
    return graph._arc_labels or (UNLABELLED,) * len(graph._targets)


def is_graph(sample: object) -> bool:
    return isinstance(sample, Graph) or hasattr(sample, "is_directed") or hasattr(sample, "GetBonds")


def as_graph(sample: Any) -> Graph:
    if isinstance(sample, Graph):
        return sample
    if hasattr(sample, "is_directed") and hasattr(sample, "nodes"):
        return Graph.from_networkx(sample)
    if hasattr(sample, "GetBonds"):
        return Graph.from_rdkit(sample)
    if hasattr(sample, "tocoo"):
        return Graph.from_adjacency(sample)
    raise TypeError(
        "expected a graph (a Graph, a networkx graph, an RDKit molecule or a SciPy adjacency matrix), "
        f"not {type(sample).__name__}"
    )


def _texts(labels: Iterable[object]) -> tuple[str, ...]:
    if isinstance(labels, Mapping | set):
        raise TypeError(f"labels must be a list, in order, not a {type(labels).__name__}")
    return tuple([UNLABELLED if label is None else str(label) for label in labels])


def _checked_ends(edges: Any) -> Indices:
    expected = "edges must be pairs of node numbers from 0 (for named nodes, use Graph.from_networkx)"
    try:
        ends = np.asarray(edges if isinstance(edges, np.ndarray) else list(edges))
    except (TypeError, ValueError):
        raise ValueError(expected) from None
    if ends.size == 0:
        return np.empty((0, 2), np.int64)
    whole = ends.dtype.kind in "iu" or (
        ends.dtype.kind == "f" and (np.clip(ends, -9e18, 9e18) // 1 == ends).all()
    )
    if ends.ndim != 2 or ends.shape[1] != 2 or not whole:
        raise ValueError(expected)
    return ends.astype(np.int64, copy=False)


def _checked_labels(labels: Iterable[object] | None, n_nodes: int | None, ends: Indices) -> tuple[str, ...]:
    texts = None if labels is None else _texts(labels)
    lowest, highest = (int(ends.min()), int(ends.max())) if len(ends) else (0, -1)
    if n_nodes is not None:
        n = _checks.whole("n_nodes", n_nodes, 0)
    else:
        n = max(0, highest + 1) if texts is None else len(texts)
    if texts is not None and len(texts) != n:
        raise ValueError(f"node_labels has {len(texts)} labels, but n_nodes is {n}")
    if lowest < 0 or highest >= n:
        edge = ends[np.argmax(((ends < 0) | (ends >= n)).any(axis=1))].tolist()
        raise ValueError(
            f"edge {tuple(edge)} names a node that does not exist: there are {n}, numbered from 0"
        )
    if n >= 2**30:
        raise ValueError(f"a graph cannot have {n:,} nodes: number them 0, 1, 2, ...")
    require_memory(20 * n, f"a graph of {n:,} nodes", "number its nodes 0, 1, 2, ...")
    return (UNLABELLED,) * n if texts is None else texts


def _adjacency_edges(matrix: Any) -> tuple[Indices, Vector]:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, not {matrix.shape}")
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return np.column_stack([entries.row, entries.col]), entries.data


def _attribute(items: Sequence[Mapping[str, Any]], name: str | None, what: str, default: object) -> Any:
    if name is not None and any(name in data for data in items):
        return [data.get(name, default) for data in items]
    if items and name not in (None, "label"):
        raise ValueError(f"no {what} has the attribute {name!r}")
    return None
