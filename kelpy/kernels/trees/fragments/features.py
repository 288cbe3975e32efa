"""The subset tree kernel's features, for training trees and for queries, with their names."""

from __future__ import annotations

from typing import Any

from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices
from kelpy.engine.encoding import Encoding
from kelpy.kernels.trees.fragments.losses import Losses
from kelpy.kernels.trees.fragments.space import FragmentSpace

MOST_NODES_NAMED = 40
STOPS = -1  # in place of a production, where a fragment stops at a child


class FragmentFeatures:
    """`walk` is the training trees' encoding, and `starts` cuts their nodes."""

    def __init__(self, walk: Encoding[Any], subtrees: Subtrees, starts: Indices, budget: Budget) -> None:
        from scipy import sparse

        self.space = FragmentSpace(subtrees, starts, budget)
        rows = self.space.training_rows(starts, budget)
        self.matrix = rows.matrix
        self._losses = None
        if rows.losses.nnz or len(self.space.apart):
            self._losses = Losses(walk, rows, self.space.apart, subtrees.numbers[starts[1:] - 1], budget)
            self.matrix = sparse.hstack([rows.matrix, self._losses.training_features()], "csr")

    def of_queries(self, walk: Encoding[Any], subtrees: Subtrees, starts: Indices, budget: Budget) -> Any:
        from scipy import sparse

        rows = self.space.query_rows(subtrees, starts, budget)
        if self._losses is None:
            return rows.matrix
        return sparse.hstack([rows.matrix, self._losses.query_features(walk, rows, budget)], "csr")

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
