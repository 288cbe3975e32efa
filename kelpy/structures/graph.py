"""Graphs, as sorted lists of out-neighbours."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kelpy import _checks
from kelpy._errors import InvalidTypeError, InvalidValueError, input_error_for
from kelpy._types import Indices, Numbers, Vector
from kelpy.structures.foreign import NetworkxGraph, RdkitMolecule, SparseMatrix
from kelpy.structures.graph_arguments import (
    PARALLEL,
    UNLABELLED,
    adjacency_edges,
    attribute_values,
    checked_edge_labels,
    checked_ends,
    checked_node_labels,
    checked_weights,
    joined_parallel_labels,
    warn_of_unread_attributes,
)


class Graph:
    """An immutable graph on the nodes 0, 1, 2, ...

    Graphs with the same numbering, labels and weights are equal, and can be keys.

    Parameters
    ----------
    edges : iterable of (int, int), or SciPy sparse matrix
        The two nodes of each edge; or an adjacency matrix, whose entries are the weights. A repeated edge
        counts once, with its lowest weight.
    node_labels : iterable, optional
        One for each node. Labels are kept as text, and None is no label.
    n_nodes : int, optional
        The number of nodes. By default it is the number of `node_labels`, and without those, the last
        node is the highest that an edge names.
    edge_labels : iterable, optional
        One for each edge.
    weights : array_like, optional
        The positive length of each edge, for shortest paths. By default it is 1.
    directed : bool, default=False
        Whether each edge runs only from its first node to its second.

    Examples
    --------
    >>> import kelpy
    >>> ethanol = kelpy.Graph([(0, 1), (1, 2)], ["C", "C", "O"])
    >>> ethanol
    <Graph: 3 nodes, 2 edges>
    >>> ethanol.edges.tolist()
    [[0, 1], [1, 2]]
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
        edges: Iterable[Iterable[int]] | SparseMatrix,
        node_labels: Iterable[object] | None = None,
        *,
        n_nodes: int | None = None,
        edge_labels: Iterable[object] | None = None,
        weights: ArrayLike | None = None,
        directed: bool = False,
    ) -> None:
        if hasattr(edges, "tocoo"):
            matrix = cast(SparseMatrix, edges)
            edges, entries = adjacency_edges(matrix)
            if n_nodes is None:
                n_nodes = matrix.shape[0]
            if weights is None:
                weights = entries
        ends = checked_ends(edges)
        if isinstance(edges, dict) and edges and weights is None and edge_labels is None:
            remedy = "pass list(edges.values()) as weights or edge_labels"
            warnings.warn(f"only the keys of a dict of edges are read: {remedy}", stacklevel=2)
        self._directed = _checks.flag("directed", directed)
        self._labels = checked_node_labels(node_labels, n_nodes, ends)
        self._set_arcs(
            ends,
            None if edge_labels is None else checked_edge_labels(edge_labels, ends),
            None if weights is None else checked_weights(weights, ends),
        )

    def _set_arcs(self, ends: Indices, labels: NDArray[np.object_] | None, weights: Vector | None) -> None:
        """Sort the edges' arcs by source and then by target, and merge the repeats."""
        arcs = ends if self._directed else np.concatenate([ends, ends[:, ::-1]])
        radix = max(1, self.n_nodes)
        codes = arcs[:, 0] * radix + arcs[:, 1]
        order = np.argsort(codes, kind="stable")
        codes = codes[order]
        edge_of_arc = order % max(1, len(ends))
        is_new = np.ones(len(codes), bool)
        is_new[1:] = codes[1:] != codes[:-1]

        sources, targets = np.divmod(codes[is_new], radix)
        self._degrees = np.bincount(sources, minlength=self.n_nodes).astype(np.int32)
        self._targets = targets.astype(np.int32)
        self._arc_labels = None
        if labels is not None:
            labels = labels[edge_of_arc]
            clashes_with_next = ~is_new[1:] & (labels[1:] != labels[:-1])
            if clashes_with_next.any():
                arc = clashes_with_next.argmax()
                edge = divmod(int(codes[arc]), radix)
                raise InvalidValueError(
                    f"edge {edge} has two labels, {labels[arc]!r} and {labels[arc + 1]!r}"
                )
            self._arc_labels = tuple(labels[is_new])
        self._weights = None
        if weights is not None and (weights != 1).any():
            self._weights = np.minimum.reduceat(weights[edge_of_arc], np.flatnonzero(is_new))

    @classmethod
    def from_adjacency(
        cls,
        matrix: ArrayLike | SparseMatrix,
        node_labels: Iterable[object] | None = None,
        *,
        weighted: bool = True,
        directed: bool | None = None,
    ) -> Graph:
        """Make a graph from its adjacency matrix.

        Parameters
        ----------
        matrix : array_like or SciPy sparse matrix
            A square matrix. Each entry that is not zero is an edge, from its row to its column.
        node_labels : iterable, optional
            One for each row.
        weighted : bool, default=True
            Whether the entries are the edges' weights. If not, every weight is 1.
        directed : bool, optional
            By default the graph is undirected if the matrix is symmetric.

        Returns
        -------
        Graph
            The graph, with a node for each row.

        Examples
        --------
        >>> import kelpy
        >>> graph = kelpy.Graph.from_adjacency([[0, 2.5], [0, 0]], ["a", "b"])
        >>> graph.directed, graph.weights.tolist()
        (True, [2.5])
        """
        from scipy import sparse

        try:
            rows = sparse.csr_array(matrix)
        except (TypeError, ValueError) as error:
            raise input_error_for(error, "an adjacency matrix must be a square matrix of numbers") from None
        edges, entries = adjacency_edges(rows)
        if directed is None:
            directed = (rows != rows.T).nnz > 0
        weights = entries if weighted else None
        return cls(edges, node_labels, n_nodes=rows.shape[0], weights=weights, directed=directed)

    @classmethod
    def from_networkx(
        cls,
        graph: NetworkxGraph,
        *,
        node_label: str | None = "label",
        edge_label: str | None = "label",
        weight: str | None = None,
    ) -> Graph:
        """Convert a graph of networkx's. The graph kernels do so by themselves, with these defaults.

        Parameters
        ----------
        graph : networkx.Graph, DiGraph, MultiGraph or MultiDiGraph
            The graph, whose nodes may have any names. Parallel edges count once, with their lowest weight.
            If their labels differ, only the kernels that ignore edge labels take the graph.
        node_label : str or None, default="label"
            The attribute that holds a node's label. None leaves the nodes unlabelled. If the nodes lack
            "label" but have other attributes, there is a warning.
        edge_label : str or None, default="label"
            The attribute that holds an edge's label. None leaves the edges unlabelled.
        weight : str, optional
            The attribute that holds an edge's weight, which is 1 where it is absent.

        Returns
        -------
        Graph
            The graph, with its nodes numbered in networkx's order.

        Examples
        --------
        >>> import kelpy, networkx
        >>> water = networkx.Graph([("h1", "o"), ("o", "h2")])
        >>> networkx.set_node_attributes(water, {"h1": "H", "h2": "H", "o": "O"}, "element")
        >>> kelpy.Graph.from_networkx(water, node_label="element").node_labels
        ('H', 'O', 'H')
        """
        places = {node: place for place, node in enumerate(graph.nodes)}
        edges = list(graph.edges(data=True))
        node_attributes = [attributes for _, attributes in graph.nodes(data=True)]
        edge_attributes = [attributes for _, _, attributes in edges]
        ends = [(places[start], places[end]) for start, end, _ in edges]
        node_labels = attribute_values(node_attributes, node_label, "node", UNLABELLED)
        if node_labels is None and node_label is not None:
            warn_of_unread_attributes(node_attributes, "node")
        edge_labels = attribute_values(edge_attributes, edge_label, "edge", UNLABELLED)
        return cls(
            ends,
            node_labels,
            n_nodes=len(places),
            edge_labels=edge_labels and joined_parallel_labels(ends, edge_labels, graph.is_directed()),
            weights=attribute_values(edge_attributes, weight, "edge", 1.0),
            directed=graph.is_directed(),
        )

    @classmethod
    def from_rdkit(cls, molecule: RdkitMolecule) -> Graph:
        """Convert a molecule of RDKit's. The graph kernels do so by themselves.

        Parameters
        ----------
        molecule : rdkit.Chem.Mol
            The molecule. Hydrogens are nodes only if it has them as atoms.

        Returns
        -------
        Graph
            The atoms, labelled by their symbols, and the bonds, labelled by their types.

        Examples
        --------
        >>> import kelpy
        >>> from rdkit import Chem
        >>> graph = kelpy.Graph.from_rdkit(Chem.MolFromSmiles("CC=O"))
        >>> graph.node_labels, graph.edge_labels
        (('C', 'C', 'O'), ('SINGLE', 'DOUBLE'))
        """
        bonds = list(molecule.GetBonds())
        return cls(
            [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds],
            [atom.GetSymbol() for atom in molecule.GetAtoms()],
            edge_labels=[bond.GetBondType() for bond in bonds],
        )

    @property
    def n_nodes(self) -> int:
        """The number of nodes, with the isolated ones."""
        return len(self._labels)

    @property
    def n_edges(self) -> int:
        """The number of edges. An undirected edge counts once."""
        return len(self._edge_arcs())

    @property
    def directed(self) -> bool:
        """Whether each edge runs one way."""
        return self._directed

    @property
    def node_labels(self) -> tuple[str, ...]:
        """The labels as text, which is empty for an unlabelled node."""
        return self._labels

    @property
    def edges(self) -> Indices:
        """The (n_edges, 2) ends of the edges, sorted. `edge_labels` and `weights` follow this order."""
        arcs = self._edge_arcs()
        return np.column_stack([self._sources()[arcs], self._targets[arcs]])

    @property
    def edge_labels(self) -> tuple[str, ...] | None:
        """Each edge's label as text, or None if the graph was given none."""
        if self._arc_labels is None:
            return None
        return tuple(self._arc_labels[arc] for arc in self._edge_arcs())

    @property
    def weights(self) -> Vector | None:
        """Each edge's weight, or None if they are all 1."""
        if self._weights is None:
            return None
        return self._weights[self._edge_arcs()]

    def _sources(self) -> Indices:
        """The node that each arc leaves."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int64), self._degrees)

    def _edge_arcs(self) -> Indices:
        """One arc for each edge."""
        if self._directed:
            return np.arange(len(self._targets))
        return np.flatnonzero(self._sources() <= self._targets)

    def _content(self) -> tuple[object, ...]:
        weights = None if self._weights is None else self._weights.tobytes()
        arcs = self._degrees.tobytes(), self._targets.tobytes(), self._arc_labels, weights
        return self._labels, self._directed, arcs

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())

    def __repr__(self) -> str:
        edges = "directed edges" if self._directed else "edges"
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} {edges}>"


class Arcs(NamedTuple):
    """Some graphs' arcs, graph after graph and node after node. An undirected edge is two arcs."""

    degrees: Numbers  # the number of arcs that leave each node
    targets: Numbers  # each counted from its graph's first node
    weights: Vector | None  # None if they are all 1


def joined_arcs(graphs: Sequence[Graph]) -> Arcs:
    empty = np.empty(0, np.int32)  # NumPy refuses to join no arrays at all
    degrees = np.concatenate([empty, *(graph._degrees for graph in graphs)])
    targets = np.concatenate([empty, *(graph._targets for graph in graphs)])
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
    raise InvalidTypeError(
        "expected a graph (a Graph, a networkx graph, an RDKit molecule or a SciPy adjacency matrix), "
        f"not {type(sample).__name__}"
    )


def as_graph_with_edge_labels(sample: Any) -> Graph:
    """For a kernel that reads them."""
    graph = as_graph(sample)
    if graph._arc_labels is None and hasattr(sample, "is_directed"):
        warn_of_unread_attributes((attributes for *_, attributes in sample.edges(data=True)), "edge")
    for label in set(graph._arc_labels or ()):
        if PARALLEL in label:
            cause = f"parallel edges have different labels, {label!r}"
            raise InvalidValueError(f"{cause}: give them one label, or pass edge_labels=False")
    return graph
