"""Makes up for the contexts that were given up, and the trees that were set apart, with the walk's values.

The trees that were set apart are in one group, at its end. Any query may share a lost fragment with them,
but one that has none of the group's contexts needs only that end.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._core.support.budget import Budget
from kelpy._types import Indices, Matrix, Numbers
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.selection import Selection
from kelpy.kernels.explicit.remainder import Remainder, factoring_cost, require_room
from kelpy.kernels.trees.fragments.space import TreeRows
from kelpy.structures.flat.ranges import owner_of, starts_of


class _Group(NamedTuple):
    """Trees that are linked by given-up contexts. Each distinct one has a column."""

    trees: Indices
    distinct: Indices
    places: Indices  # of each tree among those


class _Block(NamedTuple):
    values: Matrix
    rows: Indices
    first_column: int


class Losses:
    """`roots` numbers the training trees, so that equal ones have equal numbers."""

    def __init__(
        self, trees: Encoding[Any], rows: TreeRows, apart: Indices, roots: Numbers, budget: Budget
    ) -> None:
        is_apart = np.isin(roots, roots[apart])  # a copy may have been left, but must share the column
        losses = _with_column(rows.losses, is_apart)
        self._group_of_context = _linked_contexts(losses)
        self._groups = [_group(members, roots, is_apart) for members in self._members_of_groups(losses)]
        self._selections = [Selection(trees, group.distinct) for group in self._groups]
        self._starts = starts_of([len(group.distinct) for group in self._groups])
        self._n_trees = len(trees)
        self._n_apart = len(np.unique(roots[is_apart]))
        budget.charge(sum(factoring_cost(selection, selection) for selection in self._selections))
        n_cells = sum(float(len(group.trees)) * len(group.distinct) for group in self._groups)
        require_room(n_cells, sum(len(group.trees) for group in self._groups))
        self._remainders = [
            Remainder(selection, rows.matrix[selection.positions]) for selection in self._selections
        ]

    def _members_of_groups(self, losses: Any) -> list[Indices]:
        from scipy import sparse

        trees, contexts = losses.nonzero()
        shape = self._group_of_context.max() + 1, losses.shape[0]
        table = sparse.csr_matrix((np.ones(len(trees)), (self._group_of_context[contexts], trees)), shape)
        return np.split(table.indices.astype(np.int64), table.indptr[1:-1])

    def training_features(self) -> Any:
        return self._for_training(Remainder.own_features)

    def training_values(self) -> Any:
        """Each tree's remainder against each column's tree."""
        return self._for_training(lambda remainder: remainder.values)

    def memberships(self) -> Any:
        """1 where a tree is a column's tree."""
        return self._for_training(lambda remainder: np.eye(len(remainder.group)))

    def _for_training(self, table_of: Callable[[Remainder], Matrix]) -> Any:
        blocks = [
            _Block(table_of(remainder)[group.places], group.trees, start)
            for group, remainder, start in zip(self._groups, self._remainders, self._starts[:-1], strict=True)
        ]
        return _placed(blocks, (self._n_trees, self._starts[-1]))

    def of_queries(self, queries: Encoding[Any], rows: TreeRows, budget: Budget) -> tuple[Any, Any]:
        """Their remainders against each column's tree, and their features."""
        values: list[_Block] = []
        features: list[_Block] = []

        def add(own: Indices, remainder: Remainder, stop: int) -> None:
            selection = Selection(queries, own)
            budget.charge(factoring_cost(selection, remainder.group))
            table = remainder.values_of(selection, rows.matrix[own])
            start = stop - len(remainder.group)
            values.append(_Block(table, own, start))
            features.append(_Block(remainder.features(table), own, start))

        members = self._members_of_groups(rows.losses)
        for own, remainder, stop in zip(members, self._remainders, self._starts[1:], strict=True):
            if len(own):
                add(own, remainder, stop)
        if self._n_apart:
            place = self._group_of_context[-1]
            others = np.setdiff1d(span(0, len(queries)), members[place])
            add(others, self._remainders[place].end(self._n_apart), self._starts[place + 1])
        shape = len(queries), self._starts[-1]
        return _placed(values, shape), _placed(features, shape)

    def tree_of(self, column: int) -> int:
        """The first tree that has a value in a column."""
        place = owner_of(self._starts, column)
        return int(self._groups[place].distinct[column - self._starts[place]])


def _linked_contexts(losses: Any) -> Numbers:
    """Number the groups of contexts, where two contexts are linked if one tree has both."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    touched = losses[np.diff(losses.indptr) > 0]
    _, groups = connected_components(sparse.bmat([[None, touched.T], [touched, None]]), directed=False)
    return groups[: losses.shape[1]]


def _with_column(losses: Any, is_apart: NDArray[np.bool_]) -> Any:
    """The trees that were set apart count as having one more context."""
    from scipy import sparse

    if not is_apart.any():
        return losses
    return sparse.hstack([losses, sparse.csr_matrix(is_apart[:, None].astype(float))], "csr")


def _group(trees: Indices, roots: Numbers, is_apart: NDArray[np.bool_]) -> _Group:
    keys = roots[trees] + np.where(is_apart[trees], np.int64(roots.max()) + 1, 0)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return _Group(trees, trees[firsts], places)


def _placed(blocks: list[_Block], shape: tuple[int, int]) -> Any:
    """A CSR matrix of the blocks, which do not overlap."""
    from scipy import sparse

    rows = [np.empty(0, np.int32)]
    columns = [np.empty(0, np.int32)]
    values = [np.empty(0)]
    for block in blocks:
        down, across = block.values.nonzero()
        rows.append(block.rows[down].astype(np.int32))
        columns.append((block.first_column + across).astype(np.int32))
        values.append(block.values[down, across])
    return sparse.csr_matrix((np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))), shape)
