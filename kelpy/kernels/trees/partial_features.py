"""Exact features for the partial tree kernel. A tree's row is the sum of its nodes' rows."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kelpy._abridging import abridged
from kelpy._core.subsequences import contexts
from kelpy._core.subsequences.subtrees import Subtrees
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees import subtree
from kelpy._types import Indices, Numbers
from kelpy.engine.encoding import Features
from kelpy.engine.features import BYTES_FOR_AN_ENTRY, require_room_for_features
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.explicit.subsequences import spell
from kelpy.kernels.trees.partial_rule import PartialRule
from kelpy.structures.flat.trees import FlatTrees

if TYPE_CHECKING:
    from scipy.sparse import csc_matrix, csr_matrix

# Steps, which are about nanoseconds.
CALL_STEPS = 500_000
LEAST_NODE_STEPS = 300  # in all, where few fragments are shared
NODE_STEPS = 100  # for finding its subtree
SUM_STEPS = 40  # for adding one entry of a node's row to its tree's

# The labels are shared out to threads in parts, each of so many distinct subtrees at least.
MOST_PARTS = 64
LEAST_PART = 2000


def least_cost(trees: FlatTrees) -> float:
    """An optimistic estimate of the steps that these trees add to `features`."""
    return CALL_STEPS + LEAST_NODE_STEPS * len(trees.labels)


def indefinite_label(trees: FlatTrees, rule: PartialRule) -> str | None:
    """A label that can make the trees' matrix indefinite, which no real features give; or None."""
    if rule.terminal_factor <= 1:
        return None
    on_leaf = np.zeros(len(trees.vocabulary), bool)
    on_leaf[trees.labels[trees.arities == 0]] = True
    inner_labels = trees.labels[trees.arities > 0]
    on_both = inner_labels[on_leaf[inner_labels]]
    return trees.vocabulary.lookup(on_both[0]) if len(on_both) else None


def features(training: FlatTrees, queries: FlatTrees | None, rule: PartialRule, budget: Budget) -> Features:
    """F, with F Fᵀ = K(training); or for queries, G, with G Fᵀ = K(queries, training).

    The columns depend on `training` and `rule` alone. `training` must have no indefinite label.
    """
    from scipy import sparse

    budget.charge(CALL_STEPS)
    distinct = Interner()
    numbers = _number(training, distinct, budget)
    n_training = len(distinct)
    if queries is not None:
        numbers = _number(queries, distinct, budget)
    words, starts = distinct.tuples()
    subtrees = Subtrees(words, starts, n_training, rule, budget)

    tree_starts = (training if queries is None else queries).starts
    shape = len(tree_starts) - 1, len(distinct)
    occurrences = sparse.csr_matrix((np.ones(len(numbers)), numbers, tree_starts), shape).tocsc()
    occurrences.sum_duplicates()

    def block_of(chosen: Indices) -> _Block:
        arrays, names, links = contexts.features(subtrees, chosen, budget).arrays()
        rows = sparse.csr_matrix(arrays, (len(chosen), len(names)))
        return _Block(_add_up(occurrences[:, chosen], rows, budget), _Columns(names, links))

    blocks = parallel_map(block_of, _parts(words[starts[1:] - 1]))
    _require_room(sum(block.matrix.nnz for block in blocks))
    matrix = sparse.hstack([block.matrix for block in blocks], "csr")
    ends = np.cumsum([block.matrix.shape[1] for block in blocks])
    names = _Names([block.columns for block in blocks], ends, words, starts, training.vocabulary)
    return Features(matrix, names.of)


def _number(trees: FlatTrees, distinct: Interner, budget: Budget) -> Numbers:
    """Each node's subtree, numbered as the tuple (children..., label)."""
    budget.charge(NODE_STEPS * len(trees.labels))
    numbers, _ = subtree.features(trees.forest(), distinct, 1, True)
    return numbers


def _parts(labels: Numbers) -> list[Indices]:
    """The subtrees in order of label, in one part at least, with no label in two."""
    sizes = np.bincount(labels)
    ranges = cut(sizes / max(LEAST_PART, len(labels) / MOST_PARTS))
    ends = np.cumsum(sizes)[[part.stop - 1 for part in ranges[:-1]]]
    return np.split(np.argsort(labels, kind="stable").astype(np.int64), ends)


def _add_up(occurrences: csc_matrix, rows: csr_matrix, budget: Budget) -> csr_matrix:
    """The trees' rows, from their subtrees'."""
    n_terms = int(np.diff(occurrences.indptr).astype(np.int64) @ np.diff(rows.indptr))
    budget.charge(SUM_STEPS * n_terms)
    most_entries = min(n_terms, occurrences.shape[0] * rows.shape[1])
    _require_room(most_entries)
    return (occurrences @ rows).tocsr()


def _require_room(n_entries: int) -> None:
    """For a matrix, and for the copy that SciPy makes on the way."""
    require_room_for_features(2 * BYTES_FOR_AN_ENTRY * n_entries)


class _Columns(NamedTuple):
    names: Numbers
    links: Numbers


class _Block(NamedTuple):
    matrix: csr_matrix
    columns: _Columns


class _Names(NamedTuple):
    blocks: list[_Columns]
    ends: Indices  # of each block's columns
    words: Numbers  # the distinct subtrees
    starts: Indices
    vocabulary: Vocabulary

    def of(self, column: int) -> str:
        place = int(self.ends.searchsorted(column, "right"))
        block = self.blocks[place]
        name = int(block.names[column - self.ends[place]])  # counted from the block's end
        text = abridged(self._pieces(block.links, name))
        has_children = name < 0 and self.starts[~name + 1] - self.starts[~name] > 1
        return f"only in {text}" if has_children else text

    def _pieces(self, links: Numbers, name: int) -> Iterator[str]:
        """The bracketed text. A whole subtree stands for what only it has."""
        label, children = self._node(links, name)
        yield f"({label}"
        stack = [children]
        while stack:
            child = next(stack[-1], None)
            if child is None:
                stack.pop()
                yield ")"
                continue
            label, children = self._node(links, child)
            first = next(children, None)
            if first is None:
                yield f" {label}"
            else:
                stack.append(itertools.chain([first], children))
                yield f" ({label}"

    def _node(self, links: Numbers, name: int) -> tuple[str, Iterator[int]]:
        """A fragment's label, and its children's names."""
        if name >= 0:
            label, children = spell(links, name)
            return self.vocabulary.lookup(label), iter(children)
        words = self.words[self.starts[~name] : self.starts[~name + 1]]
        return self.vocabulary.lookup(words[-1]), (~int(child) for child in words[:-1])
