"""The GraphHopper kernel."""

from __future__ import annotations

import numpy as np

from kelpy._parameters import NAME, POSITIVE, OrNone, parameter
from kelpy._types import Samples
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.graphs.gaussian_hops import GaussianHops
from kelpy.kernels.graphs.hops import Hops
from kelpy.kernels.graphs.linear_hops import LinearHops
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.graphs import GRAPH


@registered("GraphHopperKernel", spec="graphHopper")
class GraphHopperKernel(DotProductKernel[int | None]):
    """Compares the vectors of the nodes that are met in step, along shortest paths of equal length.

    ``K(G, H) = Σ ⟨M(v), M(w)⟩ k(v, w)``, over the nodes v of G and w of H

    M(v)[a, b] counts the shortest paths of b edges that have v at position a. They run between ordered ends,
    ties all count, and a node alone is a path of no edges. Every graph needs `Graph.node_vectors`.

    Paths follow the edges' directions. Weights and labels are ignored.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    gamma : positive float, optional
        With it, k is ``exp(-gamma |x - y|²)`` for the two nodes' vectors. By default k is their dot product,
        which is far quicker and has explicit features.

    References
    ----------
    Feragen et al. (2013). Scalable kernels for graphs with continuous attributes.

    Examples
    --------
    >>> import kelpy
    >>> pair = kelpy.Graph([(0, 1)], node_vectors=[[1, 0], [0, 2]])
    >>> single = kelpy.Graph([], node_vectors=[[1, 1]])
    >>> kelpy.GraphHopperKernel().gram([pair, single])
    array([[15.,  3.],
           [ 3.,  2.]])
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    gamma: float | None = parameter(OrNone(POSITIVE), default=None)

    _structure = GRAPH

    def _encode(self, samples: Samples, codebook: int | None) -> LinearHops | GaussianHops:
        hops = Hops(samples, self.representation, codebook)
        return LinearHops.of_hops(hops) if self.gamma is None else GaussianHops(hops, self.gamma)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        both = self._encode([x, y], None)
        terms = both.own_terms(0, 1).floats(-exponent)
        places = np.argwhere(terms)
        return Explanation(terms[terms != 0], lambda k: (both.term_name(*places[k].tolist()), None))
