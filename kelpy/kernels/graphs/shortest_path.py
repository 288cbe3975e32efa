"""The shortest-path kernel."""

from __future__ import annotations

import functools
import itertools

import numpy as np

from kelpy._core.graphs import shortest_path
from kelpy._core.support.interner import Interner
from kelpy._errors import SampleOverflow
from kelpy._parameters import NAME, Choice, parameter
from kelpy._types import Csr, Numbers, Samples
from kelpy.engine.tiles import cut
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.features import SparseEncoding
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.graphs.stages import Stage, Stages, run_stages
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.graphs import FlatGraphs

# One thread numbers each part's features again, so the parts are as few as will keep many threads busy.
FEWEST_STEPS_OF_A_PART = 2e5  # a graph takes its nodes times its size, and so many take about a millisecond
MOST_PARTS = 128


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
    search = functools.partial(_search, graphs, product)
    if len(graphs.arcs) == 1:  # for which stages would take longer than the search
        rows, own = search(slice(0, 1))
        return Csr(rows.starts, features.add_all(*own.tuples()).take(rows.features), rows.values)
    steps = graphs.sizes * graphs.n_nodes.astype(np.float64)
    ranges = cut(steps / max(FEWEST_STEPS_OF_A_PART, steps.sum() / MOST_PARTS))

    def stages() -> Stages[Csr]:
        found: list[tuple[Csr, Interner]] = yield Stage(search, ranges)
        common = [features.add_all(*own.tuples()) for _, own in found]
        *firsts, size = itertools.accumulate([len(rows.values) for rows, _ in found], initial=0)
        joined = Csr(np.full(len(steps) + 1, size, np.int64), np.empty(size, np.int32), np.empty(size))
        yield Stage(lambda k: _write(found[k][0], common[k], joined, ranges[k], firsts[k]), range(len(found)))
        return joined

    return run_stages(stages(), len(ranges))


def _search(graphs: FlatGraphs, product: bool, part: slice) -> tuple[Csr, Interner]:
    try:
        rows, own = shortest_path.features(graphs.rows(part), product)
    except shortest_path.PathOverflow as error:
        cause = "a path's length does not fit float64: scale the weights"
        raise SampleOverflow(part.start + error.graph, cause) from None
    return Csr(*rows), own


def _write(rows: Csr, numbers: Numbers, joined: Csr, part: slice, first: int) -> None:
    """Put a part's rows among all the graphs', from the entry `first` on, with its features renumbered."""
    entries = slice(first, first + len(rows.values))
    joined.starts[part] = first + rows.starts[:-1]
    joined.features[entries] = numbers.take(rows.features)
    joined.values[entries] = rows.values


def _name(numbering: Numbering, feature: int) -> str:
    source, target, *distance = numbering.features.lookup(feature)
    ends = f"{numbering.label(source)} to {numbering.label(target)}"
    if not distance:
        return ends
    digits, exponent = distance
    length = float(f"{digits}e{exponent}")
    return f"{ends}, at distance {length:.9g}"
