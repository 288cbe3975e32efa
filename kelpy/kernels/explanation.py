"""Why two samples are alike: a kernel's value, split into parts that add up to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kelpy._types import Vector
from kelpy.structures.tree import Tree


class Contribution(NamedTuple):
    """One part of a value. For a tree kernel, `nodes` are the places of two nodes in `Tree.subtrees()`."""

    value: float
    description: str
    nodes: tuple[int, int] | None = None


# The description and nodes of the k-th part, made on demand, since large trees have millions of parts.
Describe = Callable[[int], tuple[str, tuple[int, int] | None]]


class Explanation:
    """What `kernel.explain(x, y)` returns: its contributions, the weightiest first.

    Iterate over it, index it or print it. `value` is their sum, which is K(x, y). For a tree kernel,
    `trees` are the two trees, and `node_weights` each node's total in either; otherwise both are None.
    """

    def __init__(
        self,
        values: Vector,
        describe: Describe,
        trees: tuple[Tree, Tree] | None = None,
        node_weights: tuple[Vector, Vector] | None = None,
    ) -> None:
        self._values, self._describe, self.trees, self.node_weights = values, describe, trees, node_weights
        self._order = np.argsort(-abs(values), kind="stable")[: np.count_nonzero(values)]
        self.value = math.fsum(values)

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, key: int | slice) -> Contribution | list[Contribution]:
        return (
            list(map(self._part, self._order[key]))
            if isinstance(key, slice)
            else self._part(self._order[key])
        )

    def __iter__(self) -> Iterator[Contribution]:
        return map(self._part, self._order)

    def _part(self, k: int) -> Contribution:
        return Contribution(float(self._values[k]), *self._describe(int(k)))

    def text(self, limit: int | None = 10) -> str:
        """A table of the first `limit` contributions, and the sum of the rest."""
        rows = [(part.value, part.description) for part in map(self._part, self._order[:limit])]
        if rest := len(self) - len(rows):
            rows.append((self._values[self._order[len(rows) :]].sum(), f"{rest:,} more"))
        lines = [f"{value:10.4g} {value / (self.value or math.inf):6.1%}  {text}" for value, text in rows]
        return "\n".join([f"K = {self.value:.6g}, from {len(self):,} contributions", *lines])

    def __repr__(self) -> str:
        return self.text()


def combined(parts: Sequence[tuple[Explanation, float]]) -> Explanation:
    """The explanation of a weighted sum. It keeps the trees if all the parts are about the same two."""
    starts = np.cumsum([0, *(len(part._values) for part, _ in parts)])
    trees = parts[0][0].trees if all(part.trees == parts[0][0].trees for part, _ in parts) else None

    def describe(k: int) -> tuple[str, tuple[int, int] | None]:
        owner = int(starts.searchsorted(k, "right")) - 1
        return parts[owner][0]._describe(k - int(starts[owner]))

    weights = None
    if trees:
        scaled = [[weight * side for side in part.node_weights or ()] for part, weight in parts]
        first, second = (np.sum(sides, axis=0) for sides in zip(*scaled, strict=True))
        weights = first, second
    return Explanation(
        np.concatenate([weight * part._values for part, weight in parts]), describe, trees, weights
    )
