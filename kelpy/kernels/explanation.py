"""Why two samples are alike: a kernel's value, split into parts that add up to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from kelpy._errors import InvalidTypeError
from kelpy._types import Vector
from kelpy._wide import Wide
from kelpy.structures.flat.ranges import owner_of, starts_of
from kelpy.structures.tree import Tree


class Contribution(NamedTuple):
    """One part of a kernel's value, as an `Explanation` lists it.

    Parameters
    ----------
    value : float
        What it adds to K(x, y).
    description : str
        The two subtrees, or the shared feature, as text.
    nodes : (int, int), optional
        For a tree kernel, the places of the two nodes in `Tree.subtrees`.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SubTreeKernel(lam=1).explain("(S (N owl))", "(N bat owl)")[0]
    Contribution(value=1.0, description='(owl)  ~  (owl)', nodes=(0, 1))
    """

    value: float
    description: str
    nodes: tuple[int, int] | None = None


# The description and nodes of the k-th part, made on demand, since large trees have millions of parts.
Describe = Callable[[int], tuple[str, tuple[int, int] | None]]


class Explanation:
    """The contributions to one value, with the weightiest first. `Kernel.explain` makes one.

    Iterate over it, index it or print it.

    Parameters
    ----------
    values : ndarray
        What each part contributes.
    describe : callable
        Gives the description and the nodes of the part at a position in `values`.
    trees : (Tree, Tree), optional
        For a tree kernel, the two trees.
    node_weights : (ndarray, ndarray), optional
        For a tree kernel, each node's total in either tree.
    regroup : callable, optional
        Gives what `fragments` returns.

    Attributes
    ----------
    value : float
        The sum of the contributions, which is K(x, y).
    trees, node_weights
        As above, or None.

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
        trees: tuple[Tree, Tree] | None = None,
        node_weights: tuple[Vector, Vector] | None = None,
        regroup: Callable[[], Explanation] | None = None,
    ) -> None:
        self._values = values
        self._describe = describe
        self._regroup = regroup
        self._order = np.argsort(-abs(values), kind="stable")[: np.count_nonzero(values)]
        self.value = math.fsum(values)
        self.trees = trees
        self.node_weights = node_weights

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
        """Return a table of the contributions, with each one's share of the value.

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
        whole = self.value or math.inf  # the shares of a sum of 0 show as 0
        lines = [f"{value:10.4g} {value / whole:6.1%}  {text}" for value, text in rows]
        return "\n".join([f"K = {self.value:.6g}, from {len(self):,} contributions", *lines])

    def __repr__(self) -> str:
        return self.text()


def combined(parts: Sequence[Explanation], weights: Sequence[float]) -> Explanation:
    """The explanation of a weighted sum. It keeps the trees if all the parts are about the same two."""
    values = np.concatenate([weight * part._values for part, weight in zip(parts, weights, strict=True)])
    starts = starts_of([len(part._values) for part in parts])

    def describe(k: int) -> tuple[str, tuple[int, int] | None]:
        owner = owner_of(starts, k)
        return parts[owner]._describe(k - int(starts[owner]))

    def by_fragments() -> Explanation:
        return combined([part.fragments() if part._regroup else part for part in parts], weights)

    regroup = by_fragments if any(part._regroup for part in parts) else None
    trees = parts[0].trees
    if trees is None or any(part.trees != trees for part in parts):
        return Explanation(values, describe, regroup=regroup)
    firsts, seconds = zip(*(part.node_weights for part in parts if part.node_weights), strict=True)
    node_weights = np.dot(weights, firsts), np.dot(weights, seconds)
    return Explanation(values, describe, trees, node_weights, regroup)


def by_shared_features(ours: Any, theirs: Any, name: Callable[[int], str], exponent: int = 0) -> Explanation:
    """The explanation of a dot product, times 2 ** exponent. Each side is a matrix of one row."""
    from scipy import sparse

    ours = sparse.csr_matrix(ours)
    theirs = sparse.csr_matrix(theirs)
    shared, our_places, their_places = np.intersect1d(ours.indices, theirs.indices, return_indices=True)
    products = (Wide(ours.data[our_places]) * Wide(theirs.data[their_places])).floats(-exponent)
    kept = np.flatnonzero(products)
    return Explanation(products[kept], lambda k: (name(int(shared[kept[k]])), None))
