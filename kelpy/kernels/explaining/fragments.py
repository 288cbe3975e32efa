"""Splits the subset tree kernel's score by one tree's fragments.

The fragments that start at one node, and occur at the same subtrees of the columns, are one *class*. A node
starts with one class: its production, at every subtree that has that. Each of a child's classes then makes
a new class of each of the node's, from the subtrees that both allow. There can be exponentially many, so a
node keeps the weightiest, and what the others add is one contribution.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._abridging import abridged
from kelpy._types import Indices, Numbers, Vector
from kelpy._wide import LEAST_WITH_ALL_DIGITS, Wide
from kelpy.kernels.explaining.scores import Score, without_rounding
from kelpy.kernels.explaining.tree_nodes import SUBTREE_WIDTH, children_of
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.trees.fragments.classes import Lists
from kelpy.structures.flat.ranges import lengths_of, owners_of, starts_of
from kelpy.structures.tree import Tree, flat_nodes, short_brackets

MOST_OF_A_NODE = 400  # classes
# Past either of these, the remaining nodes are not split.
MOST_CLASSES = 30_000
MOST_MEETINGS = 5e6  # of two classes

# From each class's subtrees, and the sum of its fragments' λ^size, to its part of the score.
ClassScores = Callable[[Lists, Vector], Vector]


class Productions(NamedTuple):
    """The nodes of some trees, children before parents."""

    keys: Numbers
    arities: Numbers
    subtrees: Numbers  # equal ones have equal numbers


class _Class(NamedTuple):
    weight: float
    nodes: int  # a bit for each node whose production the largest fragment has


_Classes = dict[int, _Class]  # by their subtrees, as a bit for each one in the node's group


class _Columns:
    """The columns' distinct subtrees. A *group* is those with one production, in rising order."""

    def __init__(self, nodes: Productions) -> None:
        self._subtrees = nodes.subtrees
        _, self._examples = np.unique(nodes.subtrees, return_index=True)  # a node for each subtree
        self._keys = nodes.keys[self._examples]
        # With the nodes put on a stack in turn, a node takes the place of its first child.
        self._heights = np.cumsum(1 - nodes.arities, dtype=np.int64)
        self._by_height = np.sort(self._heights * len(nodes.keys) + np.arange(len(nodes.keys)))

    def group(self, key: int) -> Indices:
        return np.flatnonzero(self._keys == key)

    def children(self, group: Indices, position: int) -> Numbers:
        """A child is the last node before its parent that was at its height."""
        n = len(self._subtrees)
        parents = self._examples[group]
        codes = (self._heights[parents] + position) * n + parents
        return self._subtrees[self._by_height[self._by_height.searchsorted(codes) - 1] % n]


def _flags(sets: list[int], size: int) -> NDArray[np.uint8]:
    """A row for each set of bits."""
    n_bytes = math.ceil(size / 8)
    packed = np.frombuffer(b"".join(bits.to_bytes(n_bytes, "little") for bits in sets), np.uint8)
    return np.unpackbits(packed.reshape(len(sets), n_bytes), axis=1, count=size, bitorder="little")


def _add(classes: _Classes, subtrees: int, weight: float, nodes: int) -> None:
    known = classes.get(subtrees)
    if known is not None:
        weight += known.weight
        nodes |= known.nodes
    classes[subtrees] = _Class(weight, nodes)


def _of_parents(classes: _Classes, group: Indices, children: Numbers) -> _Classes:
    """A child's classes, as sets of the parents that have these `children`."""
    ranks = group.searchsorted(children).clip(max=len(group) - 1)
    flags = _flags(list(classes), len(group))[:, ranks] & (group[ranks] == children)
    lifted: _Classes = {}
    for row, own in zip(np.packbits(flags, axis=1, bitorder="little"), classes.values(), strict=True):
        if parents := int.from_bytes(row.tobytes(), "little"):
            _add(lifted, parents, *own)
    return lifted


def _joined(classes: _Classes, below: _Classes) -> _Classes:
    """The fragments that stop at a child, and those that go on into it."""
    joined = dict(classes)
    for ours, (weight, nodes) in classes.items():
        for theirs, child in below.items():
            if both := ours & theirs:
                _add(joined, both, weight * child.weight, nodes | child.nodes)
    kept = [item for item in joined.items() if LEAST_WITH_ALL_DIGITS < item[1].weight < math.inf]
    return dict(heapq.nlargest(MOST_OF_A_NODE, kept, key=lambda item: item[1].weight * item[0].bit_count()))


def _find(
    keys: list[int], children: list[list[int]], columns: _Columns, lam: float, include_leaves: bool
) -> Iterator[tuple[int, Indices, _Classes]]:
    """Each node that has classes, with its group and those."""
    groups = {key: columns.group(key) for key in set(keys)}
    waiting: dict[int, _Classes] = {}  # for their parents
    n_classes = n_meetings = 0
    for node, key in enumerate(keys):
        group = groups[key]
        if not len(group) or not (children[node] or include_leaves):
            continue
        everywhere = (1 << len(group)) - 1
        classes = {everywhere: _Class(lam, 1 << node)}
        for position, child in enumerate(children[node]):
            if child in waiting and n_meetings <= MOST_MEETINGS:
                below = _of_parents(
                    waiting.pop(child), groups[keys[child]], columns.children(group, position)
                )
                n_meetings += len(classes) * len(below)
                classes = _joined(classes, below)
        if children[node]:
            waiting[node] = classes
        yield node, group, classes
        n_classes += len(classes)
        if n_classes > MOST_CLASSES or n_meetings > MOST_MEETINGS:
            return


class _Fragment(NamedTuple):
    root: int
    nodes: int  # as in a class

    def walk(self, children: list[list[int]]) -> Iterator[tuple[int, bool] | None]:
        """Its nodes from the root, each with whether its children follow. None comes after those."""
        pending: list[int | None] = [self.root]
        while pending:
            node = pending.pop()
            if node is None:
                yield None
                continue
            goes_on = bool(children[node] and self.nodes >> node & 1)
            yield node, goes_on
            if goes_on:
                pending += [None, *reversed(children[node])]

    def pieces(self, children: list[list[int]], labels: list[str]) -> Iterator[str]:
        for step in self.walk(children):
            if step is None:
                yield ")"
            else:
                node, goes_on = step
                yield f" ({labels[node]}" if goes_on else f" {labels[node]}"


def dual_class_scores(score: Score, subtrees: Numbers) -> ClassScores:
    """`subtrees` numbers those of the columns' nodes."""
    owners = owners_of(score.columns.sizes)
    of_subtrees = score.weights[owners].sums(subtrees.astype(np.int64), subtrees.max(initial=-1) + 1)

    def class_scores(members: Lists, weights: Vector) -> Vector:
        classes = owners_of(lengths_of(members.starts))
        return (
            of_subtrees[members.items.astype(np.int64)].sums(classes, len(weights)) * Wide(weights)
        ).floats()

    return class_scores


def by_fragments(
    tree: Tree, row: Any, columns: Productions, class_scores: ClassScores, node_scores: Vector
) -> Explanation:
    """`row` is the tree's encoding. Each node's fragments add up to its item of `node_scores`."""
    children = children_of(tree)
    labels = [label for label, _ in flat_nodes(tree)]
    fragments = []
    weights = []
    members = [np.empty(0, np.int64)]
    found = _find(row.keys.tolist(), children, _Columns(columns), row.lam, row.include_leaves)
    for node, group, classes in found:
        members += [group[np.flatnonzero(flags)] for flags in _flags(list(classes), len(group))]
        fragments += [_Fragment(node, own.nodes) for own in classes.values()]
        weights += [own.weight for own in classes.values()]
    lists = Lists(np.concatenate(members).astype(np.int32), starts_of(list(map(len, members[1:]))))
    values = class_scores(lists, np.array(weights))
    listed = np.bincount(np.array([own.root for own in fragments], np.int64), values, len(labels))
    rests = without_rounding(node_scores - listed, values)

    repeats: dict[tuple[str, ...], list[int]] = {}  # of each fragment, in the tree
    for k, fragment in enumerate(fragments):
        repeats.setdefault(tuple(fragment.pieces(children, labels)), []).append(k)
    distinct = list(repeats.items())
    subtrees = list(tree.subtrees())

    def describe(k: int) -> tuple[str, tuple[int, ...]]:
        if (node := k - len(distinct)) >= 0:
            return f"other fragments of {short_brackets(subtrees[node], SUBTREE_WIDTH)}", (node,)
        pieces, own = distinct[k]
        nodes = {step[0] for repeat in own for step in fragments[repeat].walk(children) if step}
        return abridged(pieces)[1:], tuple(sorted(nodes))

    merged = [values[own].sum() for _, own in distinct]
    return Explanation(np.concatenate([merged, rests]), describe, (tree,), (listed + rests,))
