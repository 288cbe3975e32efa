"""A kernel's value or a model's score, split into parts that add up to it."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from kelpy._errors import InvalidTypeError
from kelpy._types import Vector
from kelpy._wide import Wide
from kelpy.engine.threads import Once
from kelpy.structures.flat.ranges import owner_of, starts_of
from kelpy.structures.graph import Graph
from kelpy.structures.tree import Tree

Nodes = tuple[int, ...] | tuple[tuple[int, ...], ...] | None
NodeWeights = tuple[Vector, ...]  # one for each sample


class Contribution(NamedTuple):
    """One part of a kernel's value or of a model's score, as an `Explanation` lists it.

    Parameters
    ----------
    value : float
        What it adds.
    description : str
        The subtrees, the fragment, the subsequence or the feature, as text.
    nodes : tuple, optional
        For a score, its nodes in the one tree or graph. For a value, an item for either sample: a tree's
        node, or a tuple of a graph's nodes. A tree's nodes are numbered as in `Tree.subtrees`.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SubTreeKernel(lam=1).explain("(S (N owl))", "(N bat owl)")[0]
    Contribution(value=1.0, description='(owl)  ~  (owl)', nodes=(0, 1))
    """

    value: float
    description: str
    nodes: Nodes = None


# The description and nodes of the k-th part, made on demand, since large trees have millions of parts.
Describe = Callable[[int], tuple[str, Nodes]]


class Explanation:
    """The contributions to one value or score, with the weightiest first.

    `Kernel.explain` makes one, and so does a model's `explain`. Iterate over it, index it or print it.

    Parameters
    ----------
    values : ndarray
        What each part contributes.
    describe : callable
        Gives the description and the nodes of the part at a position in `values`.
    trees : tuple of Tree, optional
        For a tree kernel, the two trees of a value, or the one of a score.
    node_weights : tuple of ndarray, or a callable that gives one, optional
        Each node's total, in each of the trees or graphs. A fragment counts at its root, a neighbourhood at
        its centre, and a path at its two ends.
    regroup : callable, optional
        Gives what `fragments` returns.
    graphs : tuple of Graph, optional
        As `trees`, for a graph kernel.

    Attributes
    ----------
    value : float
        The sum of the contributions, which is K(x, y), or the score less the intercept.
    intercept : float or None
        For a score, the model's intercept.
    label : object
        For a classifier's score, its class; and otherwise None.
    trees, graphs, node_weights
        As above, or None. In a sum, they are of the parts that have nodes, if those all have the same ones.

    Examples
    --------
    >>> import kelpy
    >>> parts = kelpy.LinearKernel().explain({"cat": 1, "dog": 3}, {"cat": 1, "dog": 1})
    >>> [(part.description, part.value) for part in parts]
    [('dog', 3.0), ('cat', 1.0)]
    """

    def __init__(
        self,
        values: Vector,
        describe: Describe,
        trees: tuple[Tree, ...] | None = None,
        node_weights: NodeWeights | Callable[[], NodeWeights] | None = None,
        regroup: Callable[[], Explanation] | None = None,
        graphs: tuple[Graph, ...] | None = None,
    ) -> None:
        self._values = values
        self._describe = describe
        self._regroup = regroup
        self._order = np.argsort(-abs(values), kind="stable")[: np.count_nonzero(values)]
        self.value = math.fsum(values)
        self.trees = trees
        self.graphs = graphs
        self._node_weights = Once(node_weights) if callable(node_weights) else lambda: node_weights
        self.intercept: float | None = None
        self.label: object = None

    @property
    def node_weights(self) -> NodeWeights | None:
        """Each node's total, in each of the trees or graphs."""
        return self._node_weights()

    def __len__(self) -> int:
        return len(self._order)

    @overload
    def __getitem__(self, key: int) -> Contribution: ...

    @overload
    def __getitem__(self, key: slice) -> list[Contribution]: ...

    def __getitem__(self, key: int | slice) -> Contribution | list[Contribution]:
        if isinstance(key, slice):
            return list(map(self._part, self._order[key]))
        return self._part(self._order[key])

    def __iter__(self) -> Iterator[Contribution]:
        return map(self._part, self._order)

    def _part(self, k: int) -> Contribution:
        return Contribution(float(self._values[k]), *self._describe(int(k)))

    def fragments(self) -> Explanation:
        """Split the same value by the fragments that the trees share, in place of their pairs of nodes.

        The subset tree kernel can do this. Fragments that occur at the same places in the two trees are one
        contribution, which is named after the largest of them. In a sum, the other kernels' parts stay.

        Returns
        -------
        Explanation

        Raises
        ------
        TypeError
            If the kernel has no subset tree kernel in it.

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel(lam=1).explain("(NP (D a) (N cat))", "(NP (D a) (N dog))").fragments()
        K = 4, from 3 contributions
                 2  50.0%  (NP (D a) N)
                 1  25.0%  a
                 1  25.0%  (D a)
        """
        if self._regroup is None:
            raise InvalidTypeError("only the subset tree kernel's pairs of nodes can be listed as fragments")
        return self._regroup()

    def text(self, limit: int | None = 10) -> str:
        """Return a table of the contributions: with their shares of a value, or their signs in a score.

        Parameters
        ----------
        limit : int or None, default 10
            The number to list. The rest are summed in one line. None lists them all.

        Returns
        -------
        str

        Examples
        --------
        >>> import kelpy
        >>> print(kelpy.LinearKernel().explain([1, 1, 2], [1, 1, 1]).text(limit=1))
        K = 4, from 3 contributions
                 2  50.0%  feature 2
                 2  50.0%  2 more
        """
        rows = [(part.value, part.description) for part in self[:limit]]
        rest = self._order[len(rows) :]
        if len(rest):
            rows.append((self._values[rest].sum(), f"{len(rest):,} more"))
        if self.intercept is not None:
            sources = f"{self.value:+.4g} from {self._count()}"
            title = f"{heading(self)}: {sources}, {self.intercept:+.4g} from the intercept"
            return "\n".join([title, *(f"{value:+10.4g}  {text}" for value, text in rows)])
        whole = self.value or math.inf  # the shares of a sum of 0 show as 0
        lines = [f"{value:10.4g} {value / whole:6.1%}  {text}" for value, text in rows]
        return "\n".join([f"K = {self.value:.6g}, from {self._count()}", *lines])

    def _count(self) -> str:
        return "1 contribution" if len(self) == 1 else f"{len(self):,} contributions"

    def __repr__(self) -> str:
        return self.text()


def heading(parts: Explanation) -> str:
    """What it explains, and that number."""
    if parts.intercept is None:
        return f"K = {parts.value:.4g}"
    name = "prediction" if parts.label is None else f"score of {parts.label}"
    return f"{name} = {parts.value + parts.intercept:.4g}"


def of_model(parts: Explanation, intercept: float, label: object = None) -> Explanation:
    """The same contributions, as those of a model's score."""
    own = copy.copy(parts)
    own.intercept = intercept or 0.0  # and not -0
    own.label = label
    return own


def single(value: float, description: str) -> Explanation:
    """The explanation of what has no parts."""
    return Explanation(np.array([value]), lambda _: (description, None))


def weighted(kernel: Any, x: object, y: object, weight: Wide) -> Explanation:
    """The explanation of weight × K(x, y), where either factor may be beyond float64."""
    # The fraction is made at least 1, so that no contribution is larger before it than after it.
    parts = kernel._explain_scaled(x, y, int(weight.exponents[0]) - 1)
    return combined([parts], [2 * float(weight.fractions[0])])


def prefixed(parts: Explanation, prefix: str) -> Explanation:
    """The explanation of one member of a sample. Its trees or graphs are left out, as not the whole's."""

    def describe(k: int) -> tuple[str, Nodes]:
        description, nodes = parts._describe(k)
        return prefix + description, nodes

    regroup = (lambda: prefixed(parts.fragments(), prefix)) if parts._regroup else None
    return Explanation(parts._values, describe, regroup=regroup)


def combined(parts: Sequence[Explanation], weights: Sequence[float] | None = None) -> Explanation:
    """The explanation of a weighted sum. It keeps the nodes if all the parts that have any have the same."""
    terms = list(zip(parts, [1.0] * len(parts) if weights is None else weights, strict=True))
    values = np.concatenate([np.empty(0), *(weight * part._values for part, weight in terms)])
    starts = starts_of([len(part._values) for part in parts])

    def describe(k: int) -> tuple[str, Nodes]:
        owner = owner_of(starts, k)
        return parts[owner]._describe(k - int(starts[owner]))

    def by_fragments() -> Explanation:
        return combined([part.fragments() if part._regroup else part for part in parts], weights)

    regroup = by_fragments if any(part._regroup for part in parts) else None
    with_nodes = [(part, weight) for part, weight in terms if part.trees or part.graphs]
    structures = [(part.trees, part.graphs) for part, _ in with_nodes]
    if not structures or any(own != structures[0] for own in structures[1:]):
        return Explanation(values, describe, regroup=regroup)

    def node_weights() -> NodeWeights:
        scaled = ([weight * own for own in part.node_weights or ()] for part, weight in with_nodes)
        return tuple(np.sum(side, axis=0) for side in zip(*scaled, strict=True))

    trees, graphs = structures[0]
    return Explanation(values, describe, trees, node_weights, regroup, graphs)
