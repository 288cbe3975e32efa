"""Splits a score by one tree's nodes. A node's part is what the fragments that start at it add."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy._types import Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoder, span
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.explaining.scores import LinearScore, Score, without_rounding
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.trees.walk import TreeEncoding
from kelpy.structures.tree import Tree, flat_nodes, short_brackets

SUBTREE_WIDTH = 80  # characters
NODES_IN_A_BATCH = 1e6  # of the subtrees whose features are found at a time


def children_of(tree: Tree) -> list[list[int]]:
    """Each node's, numbered as in `Tree.subtrees`."""
    children = []
    stack: list[int] = []
    for node, (_, arity) in enumerate(flat_nodes(tree)):
        first = len(stack) - arity
        children.append(stack[first:])
        stack[first:] = [node]
    return children


def walked_node_scores(row: TreeEncoding[Any], score: Score) -> Vector:
    """For each node x of an encoding's one tree: Σ weights[i] Δ(x, y), over the nodes y of each column i."""
    columns = score.columns

    def walk(part: slice) -> Vector:
        trees = span(part.start, part.stop)
        weights = score.weights[np.repeat(trees, columns.sizes[trees])]
        walker = row.wide_walk(0, row.block_of(columns, trees))
        return Wide(*walker.node_sums(weights.fractions, weights.exponents)).floats()

    return np.sum(parallel_map(walk, cut(columns.loads)), axis=0)


def linear_node_scores(kernel: Encoder, tree: Tree, representation: str | None, score: LinearScore) -> Vector:
    """A tree's features are the sum of its nodes', so a node's score is its subtree's less its children's."""
    subtrees = list(tree.subtrees())
    samples: list[Any] = subtrees if representation is None else [{representation: own} for own in subtrees]
    wholes = np.empty(len(subtrees))
    for part in cut(np.array([own.n_nodes for own in subtrees]) / NODES_IN_A_BATCH):
        rows = score.features(kernel._encode(samples[part], score.columns.codebook))
        wholes[part] = rows.matrix @ score.weights
    own = wholes - np.array([wholes[children].sum() for children in children_of(tree)])
    return without_rounding(own, own)


def by_nodes(tree: Tree, values: Vector) -> Explanation:
    """Equal subtrees are one contribution."""
    numbers: dict[tuple[Any, ...], int] = {}
    kinds: list[int] = []
    for (label, _), children in zip(flat_nodes(tree), children_of(tree), strict=True):
        kinds.append(numbers.setdefault((label, *(kinds[child] for child in children)), len(numbers)))
    kind_of = np.array(kinds, np.int64)
    subtrees = list(tree.subtrees())

    def describe(kind: int) -> tuple[str, tuple[int, ...]]:
        nodes = np.flatnonzero(kind_of == kind).tolist()
        return short_brackets(subtrees[nodes[0]], SUBTREE_WIDTH), tuple(nodes)

    return Explanation(np.bincount(kind_of, values).astype(float), describe, (tree,), (values,))
