"""The subset tree kernel's features, for training trees and for queries, with their names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Numbers
from kelpy.engine.encoding import Encoding, Features
from kelpy.kernels.trees.fragments.losses import Losses
from kelpy.kernels.trees.fragments.space import FragmentSpace
from kelpy.structures.flat.ranges import lengths_of

MOST_NODES_NAMED = 40
STOPS = -1  # in place of a production, where a fragment stops at a child


class FragmentFeatures:
    """`walk` is the training trees' encoding, and `starts` cuts their nodes."""

    def __init__(self, walk: Encoding[Any], subtrees: Subtrees, starts: Indices, budget: Budget) -> None:
        self.space = FragmentSpace(subtrees, starts, budget)
        rows = self.space.training_rows(starts, budget)
        self.matrix = rows.matrix
        self._losses = None
        self._n_shared = rows.matrix.shape[1]
        if rows.losses.nnz or len(self.space.apart):
            self._losses = Losses(walk, rows, self.space.apart, _roots(subtrees, starts), budget)
            self.matrix = _beside(rows.matrix, self._losses.training_features())

    def of_training(self, name: Callable[[int], str]) -> Features:
        losses = self._losses
        if losses is None:
            return Features(self.matrix, name)
        return Features(
            self.matrix,
            name,
            as_rows=lambda: _beside(self.matrix[:, : self._n_shared], losses.training_values()),
            as_columns=lambda: _beside(self.matrix[:, : self._n_shared], losses.memberships()),
        )

    def of_queries(
        self,
        walk: Encoding[Any],
        subtrees: Subtrees,
        starts: Indices,
        budget: Budget,
        name: Callable[[int], str],
    ) -> Features:
        rows = self.space.query_rows(subtrees, starts, budget)
        if self._losses is None:
            return Features(rows.matrix, name)
        values, features = self._losses.of_queries(walk, rows, budget)
        return Features(_beside(rows.matrix, features), name, as_rows=lambda: _beside(rows.matrix, values))

    def name(self, labels: Vocabulary, productions: Interner, column: int) -> str:
        """A class goes by its largest fragment."""
        space = self.space
        if column < len(space.own_classes):
            members = space.members.at(space.own_classes[column])
            fragment = space.subtrees.common_fragment(members, MOST_NODES_NAMED)
            return _text(productions.lookup(fragment[0])[-1], fragment[::-1], labels, productions)
        if column < space.n_columns:
            return f"fragments that only sample {space.own_trees[column - len(space.own_classes)]} has"
        assert self._losses is not None
        return (
            f"fragments of wide or deep nodes, as in sample {self._losses.tree_of(column - space.n_columns)}"
        )


def _roots(subtrees: Subtrees, starts: Indices) -> Numbers:
    """Equal trees get equal numbers. An empty tree has no root, so it gets one that no subtree has."""
    has_root = lengths_of(starts) > 0
    roots = np.full(len(has_root), len(subtrees), np.int32)
    roots[has_root] = subtrees.numbers[starts[1:][has_root] - 1]
    return roots


def _beside(left: Any, right: Any) -> Any:
    from scipy import sparse

    return sparse.hstack([left, right], "csr")


def _text(label: int, fragment: list[int], labels: Vocabulary, productions: Interner) -> str:
    """Spell one node, taking its productions off the end of `fragment`. They may run out early."""
    production = fragment.pop()
    children = () if production == STOPS else productions.lookup(production)[:-1]
    words = [labels.lookup(label)]
    for child in children:
        if not fragment:
            words.append("...")
            break
        words.append(_text(child, fragment, labels, productions))
    return f"({' '.join(words)})" if children else words[0]
