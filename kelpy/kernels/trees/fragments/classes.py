"""Runs the compiled search for classes of fragments, on threads."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._core.fragments import classes
from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._types import Indices, Numbers, Vector
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.structures.flat.ranges import lengths_of, starts_of

# The productions are shared out to threads in parts, each of so many distinct subtrees at least.
MOST_PARTS = 256
LEAST_PART = 5000


class Limits(NamedTuple):
    """A context that passes these is given up. An entry is one member of one class."""

    spare_entries: float = 1 << 14
    entries_a_member: float = 512
    steps_an_entry: float = 200
    depth: int = 64


LIMITS = Limits()


class Lists(NamedTuple):
    items: Numbers
    starts: Indices

    @classmethod
    def joined(cls, parts: list[tuple[Numbers, Indices]]) -> Lists:
        items = np.concatenate([items for items, _ in parts])
        return cls(items, starts_of(np.concatenate([lengths_of(starts) for _, starts in parts])))

    def at(self, k: int) -> Numbers:
        return self.items[self.starts[k] : self.starts[k + 1]]

    def by_item(self, first: int, n_items: int) -> Any:
        """A CSR matrix with a row for each of so many items from `first`, and a column for each list."""
        from scipy import sparse

        marks = np.ones(len(self.items), np.int8)
        items = self.items - first if first else self.items
        return sparse.csc_matrix((marks, items, self.starts), (n_items, len(self.starts) - 1)).tocsr()


class Classes(NamedTuple):
    weights: Vector
    training_members: Lists
    query_members: Lists
    lost_paths: Lists  # to the contexts that were given up
    lost_members: Lists  # of those: training subtrees, or else queries


def find_classes(subtrees: Subtrees, budget: Budget, given_up: Interner | None = None) -> Classes:
    """Queries need the paths that training gave up. The order of the classes never depends on the threads."""
    loads = subtrees.production_sizes() / max(LEAST_PART, subtrees.count / MOST_PARTS)
    parts = cut(loads) or [slice(0, 0)]
    found = parallel_map(
        lambda part: classes.find(subtrees, part.start, part.stop, LIMITS, budget, given_up), parts
    )
    weights, *lists = zip(*found, strict=True)
    return Classes(np.concatenate(weights), *(Lists.joined(list(each)) for each in lists))
