"""A collection of trees as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees.forest import Forest
from kelpy._types import Indices, Numbers, Samples
from kelpy.structures.examples import Structure, Text, plain_parts, select
from kelpy.structures.flat.node_vectors import NodeVectors
from kelpy.structures.flat.ranges import lengths_of
from kelpy.structures.tree import TREE_TYPES, Tree, as_tree, flat_form, is_tree, vectors_of


def _looks_like_tree(part: Any) -> bool:
    if isinstance(part, str):
        return not isinstance(part, Text) and part.lstrip().startswith("(")
    return is_tree(part)


TREE = Structure("tree", _looks_like_tree, as_tree)


def _trees_of(samples: Samples, representation: str | None) -> list[Tree]:
    """Trees, bare or in plain examples, are the usual samples, and need no look one by one."""
    if isinstance(samples, list):
        parts = plain_parts(samples, representation)
        if set(map(type, parts)) <= TREE_TYPES:
            return parts
    return select(samples, representation, TREE)


class FlatTrees(NamedTuple):
    """The nodes of all the trees, end to end, children before parents."""

    starts: Indices
    arities: Numbers
    labels: Numbers
    vocabulary: Vocabulary
    vectors: Sequence[NodeVectors | None] = ()  # of each tree, if they were asked for

    @classmethod
    def read(cls, samples: Samples, representation: str | None, known: Vocabulary | None) -> FlatTrees:
        """`known` has the labels that are numbered already."""
        trees = list(map(flat_form, _trees_of(samples, representation)))
        vocabulary = Vocabulary(known)
        numbers, starts = vocabulary.add_all([labels for labels, _ in trees])
        arities = np.frombuffer(b"".join([arities for _, arities in trees]), np.int32)
        return cls(starts, arities, numbers, vocabulary)

    @classmethod
    def read_with_vectors(
        cls, samples: Samples, representation: str | None, known: Vocabulary | None
    ) -> FlatTrees:
        trees = _trees_of(samples, representation)
        return cls.read(trees, None, known)._replace(vectors=list(map(vectors_of, trees)))

    @property
    def sizes(self) -> Indices:
        return lengths_of(self.starts)

    def forest(self, keys: Numbers | None = None, kinds: Numbers | None = None) -> Forest:
        """By default, a node's key and kind are its label."""
        return Forest(self.starts, self.arities, self.labels if keys is None else keys, kinds)
