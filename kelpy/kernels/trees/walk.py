"""Trees as flat arrays, and the encodings of the kernels that walk them."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy import _simd
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees import partial_pair
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._core.trees.tree_pair import TreePair
from kelpy._types import Indices, Matrix, Numbers, Samples, Vector
from kelpy.engine.encoding import Encoding, loads_of, span
from kelpy.structures.examples import Kind, Text, select
from kelpy.structures.tree import Tree, as_tree, flat_form, is_tree

# λ, μ, the terminal factor and the longest child subsequence.
PartialRule = tuple[float, float, float, int]

# Above this product of sizes, a pair is evaluated as a block of one, which stores each subtree once.
LARGE_PAIR = 1 << 18


def _looks_like_tree(part: Any) -> bool:
    return is_tree(part) or (
        isinstance(part, str) and not isinstance(part, Text) and part.lstrip()[:1] == "("
    )


TREE = Kind("tree", _looks_like_tree, as_tree)


class FlatTrees(NamedTuple):
    """The nodes of all the trees, end to end, children before parents."""

    starts: Indices
    arities: Numbers
    labels: Numbers
    vocabulary: Vocabulary

    @classmethod
    def read(cls, samples: Samples, representation: str | None, reference: Vocabulary | None) -> FlatTrees:
        trees: list[Tree] = select(samples, representation, TREE)
        flat, vocabulary = [flat_form(tree) for tree in trees], Vocabulary(reference)
        labels, starts = vocabulary.add_all([labels for labels, _ in flat])
        return cls(
            starts, np.frombuffer(b"".join([arities for _, arities in flat]), np.int32), labels, vocabulary
        )

    def forest(self, keys: Numbers | None = None, kinds: Numbers | None = None) -> Forest:
        return Forest(self.starts, self.arities, self.labels if keys is None else keys, kinds)


class ColumnTrees(NamedTuple):
    encoding: Any
    columns: Indices
    block: TreeBlock
    notes: dict[Any, Any]  # what one tile works out about the block, for the later ones


class TreeEncoding(Encoding):
    """A forest whose keys say which nodes match. Subclasses bring the recurrence."""

    positional, index_load = False, 8
    most_trees, most_nodes = 1024, 32_000

    def __init__(self, trees: FlatTrees, forest: Forest) -> None:
        self.trees, self.forest, self.sizes = trees, forest, trees.starts[1:] - trees.starts[:-1]
        self.loads = loads_of(self.sizes, self.most_trees, self.most_nodes)

    @abstractmethod
    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        """Fill `out`, or return False if that would take too much memory with so many columns."""

    @abstractmethod
    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        """Each pair's value."""

    def columns_of(self, other: Self) -> Forest:
        """The other side's forest, with keys that these rows can be matched against."""
        return other.forest

    def prepare(self, columns: Indices) -> ColumnTrees:
        return self._block(self, columns)

    def _block(self, other: Self, columns: Indices) -> ColumnTrees:
        return ColumnTrees(other, columns, TreeBlock(self.columns_of(other), columns, self.positional), {})

    def fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> None:
        if not self.try_fill(rows, block, out):
            for half in slice(0, out.shape[1] // 2), slice(out.shape[1] // 2, None):
                part = np.empty(out[:, half].shape)
                self.fill(rows, self._block(block.encoding, block.columns[half]), part)
                out[:, half] = part

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        large = self.sizes[rows] * other.sizes[columns] > LARGE_PAIR
        if not large.any():
            return self.evaluate(self.pairs(rows, other, columns), other)
        values = np.empty(len(rows))
        values[~large] = self.paired(rows[~large], other, columns[~large])
        for k in np.flatnonzero(large):
            self.fill(rows[k : k + 1], self._block(other, columns[k : k + 1]), values[None, k : k + 1])
        return values

    def pairs(self, rows: Indices, other: Self, columns: Indices) -> TreePair:
        return TreePair(self.forest, rows, self.columns_of(other), columns)

    def node_deltas(self, other: Self) -> tuple[Indices, Vector]:
        """The matching nodes of the two sides' first trees, as two rows, and their Δ."""
        pair = self.pairs(span(0, 1), other, span(0, 1))
        self.evaluate(pair, other)
        deltas = pair.last_deltas()
        return pair.matches(), deltas


class SubsetTrees(TreeEncoding):
    positional = True
    most_trees, most_nodes = 1024, 64_000

    def __init__(self, trees: FlatTrees, reference: SubsetTrees | None, lam: float, leaves: bool) -> None:
        self.productions: Interner = Interner(None if reference is None else reference.productions)
        self.rule = lam, leaves
        super().__init__(trees, trees.forest(_simd.subset_tree.productions(trees.forest(), self.productions)))

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        return _simd.subset_tree.fill(self.forest, rows, block.block, out, *self.rule)

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        return _simd.subset_tree.paired(pairs, *self.rule)


class PartialTrees(TreeEncoding):
    def __init__(self, trees: FlatTrees, rule: PartialRule) -> None:
        super().__init__(trees, trees.forest())
        self.rule = rule

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        return _simd.partial_tree.fill(self.forest, rows, block.block, out, self.rule)

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        return partial_pair.paired(pairs, self.rule)
