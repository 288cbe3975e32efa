"""A collection of graphs as flat arrays."""

from __future__ import annotations

from typing import NamedTuple

from kelpy._core.graphs.graph_rows import GraphRows
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Numbers, Samples
from kelpy.structures.examples import Structure, select
from kelpy.structures.flat.ranges import lengths_of, starts_of
from kelpy.structures.graph import arc_labels_of, as_graph, as_graph_with_edge_labels, is_graph, joined_arcs

GRAPH = Structure("graph", is_graph, as_graph)
_GRAPH_WITH_EDGE_LABELS = GRAPH._replace(convert=as_graph_with_edge_labels)


class FlatGraphs(NamedTuple):
    """The nodes of all the graphs, end to end."""

    rows: GraphRows
    starts: Indices
    labels: Numbers
    sizes: Indices  # each graph's nodes and arcs, added up

    @classmethod
    def read(
        cls,
        samples: Samples,
        representation: str | None,
        vocabulary: Vocabulary,
        *,
        with_edge_labels: bool = False,
    ) -> FlatGraphs:
        """The labels are added to `vocabulary`."""
        graphs = select(samples, representation, _GRAPH_WITH_EDGE_LABELS if with_edge_labels else GRAPH)
        labels, starts = vocabulary.add_all([graph.node_labels for graph in graphs])
        arc_labels = None
        if with_edge_labels:
            arc_labels, _ = vocabulary.add_all(map(arc_labels_of, graphs))
        arcs = joined_arcs(graphs)
        arc_starts = starts_of(arcs.degrees)
        rows = GraphRows(starts, arc_starts, arcs.targets, labels, arc_labels, arcs.weights)
        return cls(rows, starts, labels, lengths_of(starts) + lengths_of(arc_starts[starts]))

    @property
    def n_nodes(self) -> Indices:
        return lengths_of(self.starts)
