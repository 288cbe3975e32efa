"""A collection of graphs, with its labels as flat arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kelpy._core.graphs.graph_rows import GraphRows, number_labels
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Numbers, Samples
from kelpy.structures.examples import Structure, select
from kelpy.structures.flat.arcs import NUMBER_BYTES, Arcs
from kelpy.structures.flat.ranges import lengths_of
from kelpy.structures.graph import Graph, as_graph, as_graph_with_edge_labels, contents_of, is_graph
from kelpy.structures.graph_arguments import UNLABELLED

GRAPH = Structure("graph", is_graph, as_graph)
_GRAPH_WITH_EDGE_LABELS = GRAPH._replace(convert=as_graph_with_edge_labels)


class FlatGraphs(NamedTuple):
    """The nodes of all the graphs, end to end. Their arcs stay where they are."""

    arcs: list[Arcs]
    starts: Indices
    labels: Numbers
    arc_starts: Indices  # of each graph's
    arc_labels: Numbers | None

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
        if with_edge_labels:
            graphs = select(samples, representation, _GRAPH_WITH_EDGE_LABELS)
        elif representation is None and isinstance(samples, list) and set(map(type, samples)) == {Graph}:
            graphs = samples  # no thread could share the work of looking into each
        else:
            graphs = select(samples, representation, GRAPH)
        node_labels, arcs = contents_of(graphs)
        labels, starts = number_labels(node_labels, vocabulary.add)
        if not with_edge_labels:
            n_bytes = np.array([0, *[len(own.targets) for own in arcs]], np.int64)
            return cls(arcs, starts, labels, n_bytes.cumsum() // NUMBER_BYTES, None)
        arc_labels, arc_starts = number_labels(list(map(_labels_or_blanks, arcs)), vocabulary.add)
        return cls(arcs, starts, labels, arc_starts, arc_labels)

    @property
    def n_nodes(self) -> Indices:
        return lengths_of(self.starts)

    @property
    def sizes(self) -> Indices:
        """Each graph's nodes and arcs, added up."""
        return lengths_of(self.starts + self.arc_starts)

    def rows(self, part: slice) -> GraphRows:
        """Some consecutive graphs, for a compiled loop."""
        labels = self.labels[self.starts[part.start] : self.starts[part.stop]]
        arc_labels = self.arc_labels
        if arc_labels is not None:
            arc_labels = arc_labels[self.arc_starts[part.start] : self.arc_starts[part.stop]]
        return GraphRows(self.arcs[part], labels, arc_labels)


def _labels_or_blanks(arcs: Arcs) -> tuple[str, ...]:
    return arcs.labels or (UNLABELLED,) * (len(arcs.targets) // NUMBER_BYTES)
