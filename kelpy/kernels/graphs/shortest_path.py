"""The shortest-path kernel."""

from __future__ import annotations

import functools
import itertools
from typing import NamedTuple

import numpy as np

from kelpy._core.graphs import shortest_path
from kelpy._core.support.interner import Interner
from kelpy._errors import SampleOverflow
from kelpy._parameters import NAME, Choice, parameter
from kelpy._types import Csr, Numbers, Samples
from kelpy.engine.encoding import Encoding
from kelpy.engine.tiles import cut
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.explaining.graph_places import Places, path_ends
from kelpy.kernels.features import SparseEncoding, counted
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.graphs.stages import Stage, Stages, run_stages
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.graphs import GRAPH, FlatGraphs
from kelpy.structures.flat.ranges import stack_rows

# One thread numbers each part's features again, so the parts are as few as will keep many threads busy.
FEWEST_STEPS_OF_A_PART = 2e5  # a graph takes its nodes times its size, and so many take about a millisecond
FEWEST_STEPS_OF_A_SHARE = 2e6  # each share sorts its graph's nodes again, and its row must be added up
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

    _structure = GRAPH
    _has_counts = True

    def _encode(self, samples: Samples, codebook: Numbering | None) -> SparseEncoding[Numbering]:
        numbering = Numbering.after(codebook)
        graphs = FlatGraphs.read(samples, self.representation, numbering.labels)
        rows = _path_counts(graphs, self.lengths == "product", numbering.features)
        return SparseEncoding.of(
            rows, len(numbering.features), numbering, functools.partial(_name, numbering)
        )

    def _places(self, sample: object, columns: Encoding[Numbering]) -> Places:
        numbering = Numbering.after(columns.codebook)
        return path_ends(sample, self.representation, numbering, self.lengths == "product")


class _Task(NamedTuple):
    """Some graphs, or one share of a large graph's sources."""

    graphs: slice
    share: int = 0
    n_shares: int = 1


def _path_counts(graphs: FlatGraphs, product: bool, features: Interner) -> Csr:
    """Each thread numbers the features that it finds, and those numbers are then mapped to common ones."""
    search = functools.partial(_search, graphs, product)
    parts = _tasks_by_part(graphs, product)
    tasks = list(itertools.chain.from_iterable(parts))
    if len(tasks) == 1:  # for which stages could take longer than the search
        rows, own = search(tasks[0])
        return _joined([(rows, features.add_all(*own.tuples()))])

    def stages() -> Stages[Csr]:
        found: list[tuple[Csr, Interner]] = yield Stage(search, tasks)
        numbered = iter([(rows, features.add_all(*own.tuples())) for rows, own in found])
        joined = yield Stage(_joined, [list(itertools.islice(numbered, len(part))) for part in parts])
        *firsts, size = itertools.accumulate([len(rows.values) for rows in joined], initial=0)
        whole = Csr(np.full(len(graphs.arcs) + 1, size, np.int64), np.empty(size, np.int32), np.empty(size))
        yield Stage(lambda k: _write(joined[k], whole, parts[k][0].graphs, firsts[k]), range(len(parts)))
        return whole

    return run_stages(stages(), len(tasks))


def _tasks_by_part(graphs: FlatGraphs, product: bool) -> list[list[_Task]]:
    """A part is some consecutive graphs. It has several tasks only if it is one large graph."""
    steps = graphs.sizes * graphs.n_nodes.astype(np.float64)
    most_steps = steps.sum() / MOST_PARTS
    parts = []
    for part in cut(steps / max(FEWEST_STEPS_OF_A_PART, most_steps)):
        # Sums of weights are rounded, so shares would make them depend on the other graphs.
        is_rounded = product and graphs.arcs[part.start].weights is not None
        n_shares = 1
        if part.stop - part.start == 1 and not is_rounded:
            n_shares = max(1, int(steps[part.start] / max(FEWEST_STEPS_OF_A_SHARE, most_steps)))
        parts.append([_Task(part, share, n_shares) for share in range(n_shares)])
    return parts


def _search(graphs: FlatGraphs, product: bool, task: _Task) -> tuple[Csr, Interner]:
    try:
        rows, own = shortest_path.features(graphs.rows(task.graphs), product, task.share, task.n_shares)
    except shortest_path.PathOverflow as error:
        cause = "a path's length does not fit float64: scale the weights"
        raise SampleOverflow(task.graphs.start + error.graph, cause) from None
    return Csr(*rows), own


def _joined(shares: list[tuple[Csr, Numbers]]) -> Csr:
    """A part's rows, from each of its tasks' rows and the common numbers of that task's features."""
    renumbered = [Csr(rows.starts, numbers.take(rows.features), rows.values) for rows, numbers in shares]
    if len(renumbered) == 1:
        return renumbered[0]
    starts, features, values = stack_rows(renumbered)
    return counted(starts[[0, -1]], features, values)


def _write(rows: Csr, whole: Csr, part: slice, first: int) -> None:
    """Put a part's rows among all the graphs', from the entry `first` on."""
    entries = slice(first, first + len(rows.values))
    whole.starts[part] = first + rows.starts[:-1]
    whole.features[entries] = rows.features
    whole.values[entries] = rows.values


def _name(numbering: Numbering, feature: int) -> str:
    source, target, *distance = numbering.features.lookup(feature)
    ends = f"{numbering.label(source)} to {numbering.label(target)}"
    if not distance:
        return ends
    digits, exponent = distance
    length = float(f"{digits}e{exponent}")
    return f"{ends}, at distance {length:.9g}"
