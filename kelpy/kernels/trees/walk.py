"""The encoding of the kernels that walk a row tree against a block of column trees."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._core.trees.tree_pair import TreePair
from kelpy._core.trees.wide.wide_walk import WideWalk
from kelpy._types import Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Codebook, Encoding, loads_of, span
from kelpy.engine.threads import UnlockedProperty
from kelpy.structures.flat.trees import FlatTrees

# Above this product of sizes, a pair is evaluated as a block of one, which stores each subtree once.
LARGE_PAIR = 1 << 18


class ColumnTrees(NamedTuple):
    encoding: Any
    columns: Indices
    block: TreeBlock
    notes: dict[str, Any]  # what one tile works out about the block, for the later ones


class NodeDeltas(NamedTuple):
    """The pairs of nodes that match in two trees, and their Δ."""

    row_nodes: Indices
    column_nodes: Indices
    deltas: Vector


class TreeEncoding(Encoding[Codebook]):
    """A forest whose keys say which nodes match. Subclasses bring the recurrence."""

    positional = False  # whether a child meets only the children at its own position
    index_load = 8
    # On one side of a tile.
    most_trees = 1024
    most_nodes = 32_000

    def __init__(self, trees: FlatTrees, forest: Forest, codebook: Codebook) -> None:
        self.trees = trees
        self.forest = forest
        self.codebook = codebook

    @UnlockedProperty
    def sizes(self) -> Indices:
        return self.trees.sizes

    @UnlockedProperty
    def loads(self) -> Vector:
        """Made on demand, since `value` needs none."""
        return loads_of(self.sizes, self.most_trees, self.most_nodes)

    @abstractmethod
    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        """Fill `out`, or return False if that would take too much memory with so many columns."""

    @abstractmethod
    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        """Each pair's value."""

    @abstractmethod
    def wide_walk(self, row: int, block: ColumnTrees) -> WideWalk:
        """Against a block from `block_of`."""

    def forest_of(self, other: Self) -> Forest:
        """The other side's forest, with keys that these rows can be matched against."""
        return other.forest

    def block_of(self, other: Self, columns: Indices) -> ColumnTrees:
        return ColumnTrees(other, columns, TreeBlock(self.forest_of(other), columns, self.positional), {})

    def prepare(self, columns: Indices) -> Any:
        return self.block_of(self, columns)

    def fill(self, rows: Indices, block: Any, out: Matrix) -> None:
        self.walk(rows, block, out)

    def walk(self, rows: Indices, block: ColumnTrees, out: Matrix) -> None:
        if self.try_fill(rows, block, out):
            return
        for half in halves(len(block.columns)):
            part = np.empty(out[:, half].shape)
            self.walk(rows, self.block_of(block.encoding, block.columns[half]), part)
            out[:, half] = part

    def may_be_large(self, other: Self) -> bool:
        """A quick bound on `are_large`, which for one small pair would take as long as its value."""
        return len(self.trees.labels) * len(other.trees.labels) > LARGE_PAIR

    def are_large(self, rows: Indices, other: Self, columns: Indices) -> NDArray[np.bool_]:
        """Which of these pairs are quicker as a block of one."""
        return self.sizes[rows] * other.sizes[columns] > LARGE_PAIR

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        if not self.may_be_large(other) or not (is_large := self.are_large(rows, other, columns)).any():
            return self.evaluate(self.pairs(rows, other, columns), other)
        values = np.empty(len(rows))
        values[~is_large] = self.paired(rows[~is_large], other, columns[~is_large])
        for k in np.flatnonzero(is_large):
            one = slice(k, k + 1)
            self.walk(rows[one], self.block_of(other, columns[one]), values[None, one])
        return values

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        fractions = np.empty(len(rows))
        exponents = np.empty(len(rows), np.int64)
        block = None
        for k in np.argsort(columns):
            if block is None or block.columns[0] != columns[k]:
                block = self.block_of(other, columns[k : k + 1])
            fractions[k], exponents[k] = self.wide_walk(rows[k], block).value()
        return Wide(fractions, exponents)

    def pairs(self, rows: Indices, other: Self, columns: Indices) -> TreePair:
        return TreePair(self.forest, rows, self.forest_of(other), columns)

    def node_deltas(self, other: Self, exponent: int) -> NodeDeltas:
        """For the first tree of each side, with each Δ multiplied by ``2 ** exponent``."""
        first = span(0, 1)
        row_nodes, column_nodes = self.pairs(first, other, first).matches()
        deltas = self.wide_walk(0, self.block_of(other, first)).deltas(row_nodes, column_nodes, exponent)
        return NodeDeltas(row_nodes, column_nodes, deltas)


def halves(n: int) -> tuple[slice, slice]:
    return slice(0, n // 2), slice(n // 2, n)
