"""The Weisfeiler-Lehman subtree kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from kelpy._core.matrix.sparse import SparseRows
from kelpy._parameters import FLAG, NAME, Whole, parameter
from kelpy._types import Samples
from kelpy.engine.encoding import Encoding
from kelpy.engine.threads import Once
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.explaining.graph_places import Places, neighbourhoods
from kelpy.kernels.features import SharedRows, SparseEncoding, WholeRows
from kelpy.kernels.graphs import relabelling
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.graphs import GRAPH, FlatGraphs

# Graphs that meet only each other need no full numbering, so it is made when other graphs ask for it.
LazyNumbering = Callable[[], Numbering]


@registered("WeisfeilerLehmanKernel", spec="wl")
class WeisfeilerLehmanKernel(DotProductKernel[LazyNumbering]):
    """Counts the neighbourhoods that two graphs share, up to a radius.

    ``K(G, H) = Σ count(G)[label] count(H)[label]``, over the labels of the rounds 0 to `n_iter`

    A round gives each node a new label, for its own and its out-neighbours' sorted labels. Two different
    neighbourhoods never share a label.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    n_iter : int of at least 0, default 5
        The number of rounds, which is the largest radius. With 0, only the nodes' own labels count.
    edge_labels : bool, default False
        Whether each neighbour comes with the label of the edge to it.

    References
    ----------
    Shervashidze et al. (2011). Weisfeiler-Lehman graph kernels.

    Examples
    --------
    >>> import kelpy
    >>> ethanol = kelpy.Graph([(0, 1), (1, 2)], ["C", "C", "O"])
    >>> ether = kelpy.Graph([(0, 1), (1, 2)], ["C", "O", "C"])
    >>> kelpy.WeisfeilerLehmanKernel(n_iter=1).gram([ethanol, ether])
    array([[ 8.,  5.],
           [ 5., 10.]])
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    n_iter: int = parameter(Whole(0), default=5, key="iterations")
    edge_labels: bool = parameter(FLAG, default=False)

    _structure = GRAPH
    _has_counts = True

    def _encode(self, samples: Samples, codebook: LazyNumbering | None) -> SparseEncoding[LazyNumbering]:
        known = None if codebook is None else codebook()
        numbering = Numbering.after(known)
        graphs = FlatGraphs.read(
            samples, self.representation, numbering.labels, with_edge_labels=self.edge_labels
        )
        relabelling.require_room(graphs, self.n_iter)

        def count_all() -> WholeRows:
            if known is None:
                rows = relabelling.all_counts(graphs, self.n_iter, numbering.features)
                n_features = len(numbering.features)
            else:
                rows, n_features = relabelling.query_counts(graphs, self.n_iter, known.features)
            return WholeRows(SparseRows(*rows), n_features)

        def count_shared() -> SharedRows:
            if codebook is None:
                return relabelling.shared_counts(graphs, self.n_iter)
            return SharedRows(whole().rows, np.zeros(len(graphs.arcs)))  # these are needed anyway

        def full_numbering() -> Numbering:
            whole()
            return numbering

        whole = Once(count_all, threaded=True)
        shared = Once(count_shared, threaded=True)
        name = functools.partial(relabelling.label_name, numbering, self.edge_labels)
        sizes = graphs.n_nodes.astype(np.float64) * (self.n_iter + 1)
        return SparseEncoding(full_numbering, sizes, whole, shared, name)

    def _places(self, sample: object, columns: Encoding[LazyNumbering]) -> Places:
        numbering = Numbering.after(columns.codebook())
        return neighbourhoods(sample, self.representation, numbering, self.n_iter, self.edge_labels)
