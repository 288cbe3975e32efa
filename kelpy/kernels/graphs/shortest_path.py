"""The shortest-path kernel."""

from __future__ import annotations

import functools

from kelpy._core.graphs import shortest_path
from kelpy._core.support.interner import Interner
from kelpy._errors import SampleOverflow
from kelpy._parameters import NAME, Choice, parameter
from kelpy._types import Csr, Samples
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.features import SparseEncoding
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.graphs import FlatGraphs
from kelpy.structures.flat.ranges import stack_rows

STEPS_FOR_A_THREAD = 4e6  # that it takes on at a time


@registered("ShortestPathKernel", spec="shortestPath")
class ShortestPathKernel(DotProductKernel[Numbering]):
    """Compares the shortest paths between all the ordered pairs of nodes.

    ``K(G, H) = Σ φ(G)[f] φ(H)[f]``

    Paths follow the edges' weights where there are any, and their lengths are then rounded to nine
    significant digits.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    lengths : {"match", "product"}, default "match"
        With "match", φ counts each (label u, label v, distance), so two paths count 1 if all three are
        equal. With "product", φ sums the distances for each (label u, label v), so two paths with equal ends
        count the product of their lengths.

    References
    ----------
    Borgwardt and Kriegel (2005). Shortest-path kernels on graphs.

    Examples
    --------
    >>> import kelpy
    >>> ethanol = kelpy.Graph([(0, 1), (1, 2)], ["C", "C", "O"])
    >>> ether = kelpy.Graph([(0, 1), (1, 2)], ["C", "O", "C"])
    >>> kelpy.ShortestPathKernel().value(ethanol, ether)
    4.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    lengths: str = parameter(Choice("match", "product"), default="match", in_kelp=False)

    def _encode(self, samples: Samples, codebook: Numbering | None) -> SparseEncoding[Numbering]:
        numbering = Numbering.after(codebook)
        graphs = FlatGraphs.read(samples, self.representation, numbering.labels)
        rows = _path_counts(graphs, self.lengths == "product", numbering.features)
        return SparseEncoding.of(
            rows, len(numbering.features), numbering, functools.partial(_name, numbering)
        )


def _path_counts(graphs: FlatGraphs, product: bool, features: Interner) -> Csr:
    """Each thread numbers the features that it finds, and those numbers are then mapped to common ones."""

    def search(part: slice) -> tuple[Csr, Interner]:
        try:
            rows, own = shortest_path.features(graphs.rows, part.start, part.stop, product)
        except shortest_path.PathOverflow as error:
            raise SampleOverflow(
                error.args[0], "a path's length does not fit float64: scale the weights"
            ) from None
        return Csr(*rows), own

    found = parallel_map(search, cut(graphs.sizes * graphs.n_nodes / STEPS_FOR_A_THREAD))
    for rows, own in found:
        common = features.add_all(*own.tuples())
        rows.features[:] = common[rows.features]
    return stack_rows([rows for rows, _ in found])


def _name(numbering: Numbering, feature: int) -> str:
    source, target, *distance = numbering.features.lookup(feature)
    ends = f"{numbering.label(source)} to {numbering.label(target)}"
    if not distance:
        return ends
    digits, exponent = distance
    length = float(f"{digits}e{exponent}")
    return f"{ends}, at distance {length:.9g}"
