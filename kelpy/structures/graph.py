"""Graphs, as sorted lists of out-neighbours."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from kelpy import _checks
from kelpy._errors import InvalidTypeError, InvalidValueError, input_error_for
from kelpy._types import Indices, Matrix, SparseMatrix, Vector
from kelpy.structures.biochemistry.molecules import AtomLabel, labelled, parse_smiles
from kelpy.structures.flat.arcs import Arcs
from kelpy.structures.flat.graph_vectors import GraphVectors, attribute_vectors, checked_vectors
from kelpy.structures.foreign import NetworkxGraph, RdkitMolecule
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

_State = tuple[dict[str, Any] | None, dict[str, Any]]


class Graph:
    """An immutable graph on the nodes 0, 1, 2, ...

    Graphs with the same numbering, labels, weights and vectors are equal, and can be keys.

    Parameters
    ----------
    edges : iterable of (int, int), or SciPy sparse matrix
        The two nodes of each edge; or an adjacency matrix, whose entries are the weights. A repeated edge
        counts once, with its lowest weight.
    node_labels : iterable, optional
        One for each node. Labels are kept as text, and None is no label.
    n_nodes : int, optional
        The number of nodes. By default it is the number of `node_labels` or of `node_vectors`, and without
        those, the last node is the highest that an edge names.
    edge_labels : iterable, optional
        One for each edge.
    weights : array_like, optional
        The positive length of each edge, for shortest paths. By default it is 1.
    directed : bool, default=False
        Whether each edge runs only from its first node to its second.
    node_vectors : array_like, optional
        A row of finite numbers for each node, which `GraphHopperKernel` compares. It is copied.

    Examples
    --------
    >>> import kelpy
    >>> ethanol = kelpy.Graph([(0, 1), (1, 2)], ["C", "C", "O"])
    >>> ethanol
    <Graph: 3 nodes, 2 edges>
    >>> ethanol.edges.tolist()
    [[0, 1], [1, 2]]
    """

    __slots__ = ("_arcs", "_directed", "_labels", "_vectors")
    _labels: tuple[str, ...]
    _arcs: Arcs
    _directed: bool
    _vectors: GraphVectors | None

    def __init__(
        self,
        edges: Iterable[Iterable[int]] | SparseMatrix,
        node_labels: Iterable[object] | None = None,
        *,
        n_nodes: int | None = None,
        edge_labels: Iterable[object] | None = None,
        weights: ArrayLike | None = None,
        directed: bool = False,
        node_vectors: ArrayLike | SparseMatrix | None = None,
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
        vectors = None if node_vectors is None else checked_vectors(node_vectors)
        if vectors is not None and node_labels is None and n_nodes is None:
            n_nodes = len(vectors)
        self._labels = checked_node_labels(node_labels, n_nodes, ends)
        if vectors is not None and len(vectors) != self.n_nodes:
            raise InvalidValueError(f"node_vectors has {len(vectors)} rows for {self.n_nodes} nodes")
        self._vectors = None if vectors is None else GraphVectors.of(vectors)
        self._arcs = Arcs.of_edges(
            ends,
            len(self._labels),
            self._directed,
            None if edge_labels is None else checked_edge_labels(edge_labels, ends),
            None if weights is None else checked_weights(weights, ends),
        )

    @classmethod
    def from_adjacency(
        cls,
        matrix: ArrayLike | SparseMatrix,
        node_labels: Iterable[object] | None = None,
        *,
        weighted: bool = True,
        directed: bool | None = None,
        node_vectors: ArrayLike | SparseMatrix | None = None,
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
        node_vectors : array_like, optional
            A row of numbers for each node.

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
        vectors = _as_keyword(node_vectors)
        return cls(edges, node_labels, n_nodes=rows.shape[0], weights=weights, directed=directed, **vectors)

    @classmethod
    def from_networkx(
        cls,
        graph: NetworkxGraph,
        *,
        node_label: str | None = "label",
        edge_label: str | None = "label",
        weight: str | None = None,
        node_vector: str | None = None,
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
        node_vector : str, optional
            The attribute that holds a node's vector, or one number. Every node must have it.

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
        edges = list(iter(graph.edges(data=True)))  # a view would walk the graph once more, for its length
        node_attributes = [attributes for _, attributes in graph.nodes(data=True)]
        edge_attributes = [attributes for _, _, attributes in edges]
        starts = [places[start] for start, _, _ in edges]
        stops = [places[stop] for _, stop, _ in edges]
        ends = np.array([starts, stops], np.int64).T
        node_labels = attribute_values(node_attributes, node_label, "node", UNLABELLED)
        if node_labels is None and node_label is not None:
            warn_of_unread_attributes(node_attributes, "node", node_vector)
        edge_labels = attribute_values(edge_attributes, edge_label, "edge", UNLABELLED)
        if edge_labels and len(set(zip(starts, stops, strict=True))) < len(edges):
            edge_labels = list(joined_parallel_labels(ends, edge_labels, graph.is_directed()))
        return cls(
            ends,
            node_labels,
            n_nodes=len(places),
            edge_labels=edge_labels,
            weights=attribute_values(edge_attributes, weight, "edge", 1.0),
            directed=graph.is_directed(),
            **_as_keyword(None if node_vector is None else attribute_vectors(graph, node_vector)),
        )

    @classmethod
    def from_rdkit(cls, molecule: RdkitMolecule, *, atom_label: AtomLabel = "element") -> Graph:
        """Convert a molecule of RDKit's. The graph kernels do so by themselves.

        Parameters
        ----------
        molecule : rdkit.Chem.Mol
            The molecule. Hydrogens are nodes only if it has them as atoms.
        atom_label : {"element", "full"} or callable, default="element"
            "element" labels an atom by its symbol. "full" adds its aromaticity, hydrogens, charge and
            chirality, as in ``[CH](R)``, and adds E or Z to a bond's label. A function takes RDKit's atom.

        Returns
        -------
        Graph
            The atoms, in the molecule's order, and the bonds, labelled by their types.

        Examples
        --------
        >>> import kelpy
        >>> from rdkit import Chem
        >>> graph = kelpy.Graph.from_rdkit(Chem.MolFromSmiles("CC=O"))
        >>> graph.node_labels, graph.edge_labels
        (('C', 'C', 'O'), ('SINGLE', 'DOUBLE'))
        """
        symbols, ends, bond_types = labelled(molecule, atom_label)
        if cls is not Graph:
            return cls(ends, symbols, edge_labels=bond_types)
        return from_arcs(symbols, Arcs.of_edges(ends, len(symbols), False, bond_types), directed=False)

    @classmethod
    def from_smiles(cls, text: str, *, atom_label: AtomLabel = "element") -> Graph:
        """Make a molecule's graph, with RDKit (the extra ``chem``). The graph kernels do so with any string.

        Parameters
        ----------
        text : str
            The molecule's SMILES. One that RDKit rejects raises a ValueError.
        atom_label : {"element", "full"} or callable, default="element"
            As in `from_rdkit`.

        Returns
        -------
        Graph
            The atoms other than hydrogens, in the text's order, and their bonds.

        Examples
        --------
        >>> import kelpy
        >>> kelpy.Graph.from_smiles("C[C@H](N)C(=O)[O-]", atom_label="full").node_labels
        ('[CH3]', '[CH](S)', '[NH2]', '[C]', '[O]', '[O-]')
        """
        return cls.from_rdkit(parse_smiles(text), atom_label=atom_label)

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
    def node_vectors(self) -> Matrix | None:
        """A read-only matrix with a row for each node, or None if the graph was given none."""
        return None if self._vectors is None else self._vectors.matrix()

    @property
    def edges(self) -> Indices:
        """The (n_edges, 2) ends of the edges, sorted. `edge_labels` and `weights` follow this order."""
        arcs = self._edge_arcs()
        return np.column_stack([self._sources()[arcs], self._arcs.target_array()[arcs]])

    @property
    def edge_labels(self) -> tuple[str, ...] | None:
        """Each edge's label as text, or None if the graph was given none."""
        labels = self._arcs.labels
        return None if labels is None else tuple([labels[arc] for arc in self._edge_arcs().tolist()])

    @property
    def weights(self) -> Vector | None:
        """Each edge's weight, or None if they are all 1."""
        weights = self._arcs.weight_array()
        return None if weights is None else weights[self._edge_arcs()]

    def _sources(self) -> Indices:
        """The node that each arc leaves."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int64), self._arcs.degree_array())

    def _edge_arcs(self) -> Indices:
        """One arc for each edge."""
        targets = self._arcs.target_array()
        if self._directed:
            return np.arange(len(targets))
        return np.flatnonzero(self._sources() <= targets)

    def _content(self) -> tuple[object, ...]:
        return self._labels, self._directed, self._arcs, self._vectors

    def __getstate__(self) -> _State:
        """Without vectors, it is what release 1 stored, whose arrays say their own byte order."""
        attributes, slots = cast(_State, super().__getstate__())  # with those of a subclass
        arcs = slots.pop("_arcs")
        if slots.pop("_vectors") is not None:
            slots["_node_vectors"] = self.node_vectors
        return attributes, {
            "_arc_labels": arcs.labels,
            "_degrees": arcs.degree_array(),
            **slots,
            "_targets": arcs.target_array(),
            "_weights": arcs.weight_array(),
        }

    def __setstate__(self, state: _State) -> None:
        attributes, slots = state
        fields = (attributes or {}) | slots
        weights = fields.pop("_weights")
        self._arcs = Arcs(
            degrees=np.asarray(fields.pop("_degrees"), np.int32).tobytes(),
            targets=np.asarray(fields.pop("_targets"), np.int32).tobytes(),
            labels=fields.pop("_arc_labels"),
            weights=None if weights is None else np.asarray(weights, np.float64).tobytes(),
        )
        vectors = fields.pop("_node_vectors", None)
        self._vectors = None if vectors is None else GraphVectors.of(np.asarray(vectors, np.float64))
        for name, value in fields.items():
            setattr(self, name, value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())

    def __repr__(self) -> str:
        edges = "directed edges" if self._directed else "edges"
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} {edges}>"


def _as_keyword(node_vectors: object) -> dict[str, Any]:
    """It is left out where there are none, since a subclass's constructor may not take it."""
    return {} if node_vectors is None else {"node_vectors": node_vectors}


def from_arcs(
    labels: tuple[str, ...], arcs: Arcs, directed: bool, vectors: GraphVectors | None = None
) -> Graph:
    """A graph of parts that are known to fit together."""
    graph = Graph.__new__(Graph)
    graph._labels = labels
    graph._arcs = arcs
    graph._directed = directed
    graph._vectors = vectors
    return graph


def contents_of(graphs: Sequence[Graph]) -> tuple[list[tuple[str, ...]], list[Arcs]]:
    """Each graph's node labels, and each one's arcs."""
    return [graph._labels for graph in graphs], [graph._arcs for graph in graphs]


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
    if isinstance(sample, str):
        return Graph.from_smiles(sample)
    raise InvalidTypeError(
        "expected a graph (a Graph, a networkx graph, an RDKit molecule, SMILES or a SciPy adjacency "
        f"matrix), not {type(sample).__name__}"
    )


def as_graph_with_edge_labels(sample: Any) -> Graph:
    """For a kernel that reads them."""
    graph = as_graph(sample)
    if graph._arcs.labels is None and hasattr(sample, "is_directed"):
        warn_of_unread_attributes((attributes for *_, attributes in sample.edges(data=True)), "edge")
    for label in set(graph._arcs.labels or ()):
        if PARALLEL in label:
            cause = f"parallel edges have different labels, {label!r}"
            raise InvalidValueError(f"{cause}: give them one label, or pass edge_labels=False")
    return graph
