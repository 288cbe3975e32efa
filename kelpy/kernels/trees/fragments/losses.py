"""Makes up for the contexts that were given up, with the walk's values among the trees that have them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._core.support.budget import Budget
from kelpy._types import Indices, Matrix, Numbers
from kelpy.engine.encoding import Encoding
from kelpy.engine.selection import Selection
from kelpy.kernels.remainder import Remainder, factoring_cost, require_room
from kelpy.kernels.trees.fragments.space import TreeRows
from kelpy.structures.flat.ranges import starts_of


class _Group(NamedTuple):
    """Trees that are linked by given-up contexts. Each distinct one has a column."""

    trees: Indices
    distinct: Indices
    places: Indices  # of each tree among those


class Losses:
    """`roots` numbers the training trees, so that equal ones have equal numbers."""

    def __init__(self, trees: Encoding[Any], rows: TreeRows, roots: Numbers, budget: Budget) -> None:
        self._group_of_context = _linked_contexts(rows.losses)
        self._groups = [_group(members, roots) for members in self._members_of_groups(rows.losses)]
        self._selections = [Selection(trees, group.distinct) for group in self._groups]
        self._starts = starts_of([len(group.distinct) for group in self._groups])
        self._n_trees = len(trees)
        self.n_columns = int(self._starts[-1])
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
        both = zip(self._groups, self._remainders, strict=True)
        blocks = [remainder.own_features()[group.places] for group, remainder in both]
        return _placed(blocks, [group.trees for group in self._groups], self._n_trees)

    def query_features(self, queries: Encoding[Any], rows: TreeRows, budget: Budget) -> Any:
        members = self._members_of_groups(rows.losses)
        blocks = []
        for own, columns, remainder in zip(members, self._selections, self._remainders, strict=True):
            if not len(own):
                blocks.append(np.empty((0, len(columns))))
                continue
            selection = Selection(queries, own)
            budget.charge(factoring_cost(selection, columns))
            blocks.append(remainder.features(selection, rows.matrix[own]))
        return _placed(blocks, members, len(queries))

    def tree_of(self, column: int) -> int:
        """The first tree that has a value in a column."""
        place = int(self._starts.searchsorted(column, "right")) - 1
        return int(self._groups[place].distinct[column - self._starts[place]])


def _linked_contexts(losses: Any) -> Numbers:
    """Number the groups of contexts, where two contexts are linked if one tree has both."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    touched = losses[np.diff(losses.indptr) > 0]
    _, groups = connected_components(sparse.bmat([[None, touched.T], [touched, None]]), directed=False)
    return groups[: losses.shape[1]]


def _group(trees: Indices, roots: Numbers) -> _Group:
    _, firsts, places = np.unique(roots[trees], return_index=True, return_inverse=True)
    return _Group(trees, trees[firsts], places)


def _placed(blocks: list[Matrix], rows: list[Indices], n_rows: int) -> Any:
    """A CSR matrix with the blocks side by side, each in its own rows."""
    from scipy import sparse

    stacked = sparse.block_diag([sparse.csr_matrix(block) for block in blocks], "csr")
    targets = np.concatenate(rows)
    placing = sparse.csr_matrix(
        (np.ones(len(targets)), (targets, np.arange(len(targets)))), (n_rows, len(targets))
    )
    return placing @ stacked
