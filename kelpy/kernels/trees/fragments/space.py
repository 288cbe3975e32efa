"""From classes of fragments to the columns of a matrix.

A class of weight W gives each of its subtrees the value √W. A query's fragments that fall in it, with the
weight w, give w / √W. The classes that occur only once share one column for each tree.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.matrix.sparse import SparseRows, sum_rows
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._types import Csr, Indices, Numbers, Vector
from kelpy.engine.features import BYTES_FOR_AN_ENTRY, require_room_for_features
from kelpy.engine.threads import Once, parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.trees.fragments.classes import Classes, Lists, find_classes
from kelpy.structures.flat.ranges import lengths_of, stack_rows

NODES_FOR_A_THREAD = 50_000  # whose trees it adds up at a time
ENTRY_STEPS = 10  # for adding one entry of a subtree's row to its tree's
# A tree is set apart if more of its nodes have their parent's production. Every query must meet such trees.
MOST_NESTINGS = 500
MOST_APART = 32
NO_ROWS = SparseRows(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0))


class TreeRows(NamedTuple):
    matrix: Any  # CSR
    losses: Any  # CSR, from each tree to the given-up contexts that it has a member of


class FragmentSpace:
    """The columns that some training trees fix. `starts` cuts `subtrees.numbers` into trees."""

    def __init__(self, subtrees: Subtrees, starts: Indices, budget: Budget) -> None:
        self.subtrees = subtrees
        self.apart = _set_apart(subtrees, starts)
        found = find_classes(subtrees, budget)
        self.members = found.training_members
        self._given_up = Interner()
        self._given_up.add_all(*found.lost_paths)
        self._losses = _rows(found.lost_members.by_item(0, len(subtrees)))
        self._lay_out_columns(found.weights, starts)
        self._rows = self._subtree_rows(self.members, subtrees, found.weights, slice(None))
        self._numbered_classes = Once(functools.partial(_numbered, self.members))

    def _lay_out_columns(self, weights: Vector, starts: Indices) -> None:
        owners = _sole_owners(self.subtrees, starts)[self.members.items[self.members.starts[:-1]]]
        occurs_once = (lengths_of(self.members.starts) == 1) & (owners >= 0)
        self.own_classes = np.flatnonzero(~occurs_once & (weights != 0))  # these come first, a column each
        pooled = np.flatnonzero(occurs_once & (weights != 0))
        pool_weights = np.bincount(owners[pooled], weights[pooled], len(starts) - 1)
        self.own_trees = np.flatnonzero(pool_weights)
        self.n_columns = len(self.own_classes) + len(self.own_trees)

        self._columns = np.zeros(len(weights), np.int32)
        self._columns[self.own_classes] = np.arange(len(self.own_classes))
        tree_columns = len(self.own_classes) + np.cumsum(pool_weights != 0) - 1
        self._columns[pooled] = tree_columns[owners[pooled]]
        self._scales = np.zeros(len(weights))  # 0 for a class whose weight is 0, which has no column
        self._scales[self.own_classes] = weights[self.own_classes] ** -0.5
        self._scales[pooled] = pool_weights[owners[pooled]] ** -0.5

    def _subtree_rows(
        self, members: Lists, subtrees: Subtrees, weights: Vector, classes: Numbers | slice
    ) -> SparseRows:
        """A row for each of these subtrees, from weights that fall in those training classes."""
        require_room_for_features(2 * BYTES_FOR_AN_ENTRY * len(members.items))
        values = weights * self._scales[classes]
        membership = members.by_item(subtrees.first, subtrees.count)
        if not values.all():
            membership.data = (values != 0)[membership.indices]
            membership.eliminate_zeros()
        lists = membership.indices
        return SparseRows(membership.indptr.astype(np.int64), self._columns[classes][lists], values[lists])

    def training_rows(self, starts: Indices, budget: Budget) -> TreeRows:
        numbers = self.subtrees.numbers
        matrix = _tree_rows(starts, numbers, self._rows, NO_ROWS, self.n_columns, budget)
        if not len(self._given_up):
            return TreeRows(matrix, _no_losses(matrix))
        return TreeRows(
            matrix, _tree_rows(starts, numbers, self._losses, NO_ROWS, len(self._given_up), budget)
        )

    def query_rows(self, queries: Subtrees, starts: Indices, budget: Budget) -> TreeRows:
        """`queries` has the training subtrees as its base. The ones that it shares with them have rows."""
        found = find_classes(queries, budget, self._given_up)
        classes = np.empty(0, np.int32)
        if len(found.weights):
            classes = Interner(self._numbered_classes()).add_all(*found.training_members)
        new_rows = self._subtree_rows(found.query_members, queries, found.weights, classes)
        matrix = _tree_rows(starts, queries.numbers, self._rows, new_rows, self.n_columns, budget)
        if not len(self._given_up):
            return TreeRows(matrix, _no_losses(matrix))
        return TreeRows(matrix, self._query_losses(found, queries, starts, budget))

    def class_scores(self, coefficients: Vector, members: Lists, weights: Vector) -> Vector:
        """What some fragments add to a linear model's score, from their training subtrees and weights."""
        classes = Interner(self._numbered_classes()).add_all(*members)
        kept = np.flatnonzero(classes < len(self._columns))  # the others were given up
        scores = np.zeros(len(weights))
        scores[kept] = (
            weights[kept] * self._scales[classes[kept]] * coefficients[self._columns[classes[kept]]]
        )
        return scores

    def _query_losses(self, found: Classes, queries: Subtrees, starts: Indices, budget: Budget) -> Any:
        """A query's child may be a training subtree, in a context that it was not in before."""
        from scipy import sparse

        contexts = Interner(self._given_up).add_all(*found.lost_paths)
        columns = np.repeat(contexts, lengths_of(found.lost_members.starts))
        shape = len(queries), len(self._given_up)
        new = sparse.csr_matrix((np.ones(len(columns)), (found.lost_members.items, columns)), shape)
        nothing = _rows(sparse.csr_matrix((queries.count, shape[1])))
        as_before = _tree_rows(starts, queries.numbers, self._losses, nothing, shape[1], budget)
        return as_before + _tree_rows(starts, queries.numbers, _rows(new), NO_ROWS, shape[1], budget)


def _numbered(classes: Lists) -> Interner:
    """Each class has other members, so its place is its number."""
    numbered = Interner()
    numbered.add_all(*classes)
    return numbered


def _set_apart(subtrees: Subtrees, starts: Indices) -> Indices:
    large = np.flatnonzero(lengths_of(starts) > MOST_NESTINGS)
    nestings = subtrees.nestings(large)
    worst = np.argsort(-nestings, kind="stable")[:MOST_APART]
    apart = np.sort(large[worst[nestings[worst] > MOST_NESTINGS]])
    if len(apart):
        subtrees.set_apart(apart)
    return apart


def _sole_owners(subtrees: Subtrees, starts: Indices) -> Numbers:
    """For each subtree that occurs only once, its tree; and -1 for the others."""
    owners = np.empty(len(subtrees), np.int32)
    owners[subtrees.numbers] = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), lengths_of(starts))
    owners[np.bincount(subtrees.numbers, minlength=len(subtrees)) > 1] = -1
    return owners


def _no_losses(matrix: Any) -> Any:
    return type(matrix)((matrix.shape[0], 0))


def _rows(matrix: Any) -> SparseRows:
    return SparseRows(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(float)
    )


def _tree_rows(
    starts: Indices, numbers: Numbers, training: SparseRows, new: SparseRows, n_columns: int, budget: Budget
) -> Any:
    """A tree's row is the sum of its subtrees' rows."""
    from scipy import sparse

    made = 0

    def add_up(part: slice) -> Csr:
        nonlocal made
        own = starts[part.start : part.stop + 1]
        rows = Csr(*sum_rows(own - own[0], numbers[own[0] : own[-1]], training, new))
        budget.charge(ENTRY_STEPS * len(rows.values))
        made += len(rows.values)
        require_room_for_features(BYTES_FOR_AN_ENTRY * made)  # to join the parts
        return rows

    rows = stack_rows(parallel_map(add_up, cut(lengths_of(starts) / NODES_FOR_A_THREAD)))
    return sparse.csr_matrix((rows.values, rows.features, rows.starts), (len(starts) - 1, n_columns))
