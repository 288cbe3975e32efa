"""Finds the words of two trees that have a counterpart in the other, for `relate`."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from kelpy import _checks
from kelpy._core.matrix import word_space
from kelpy._errors import SampleError
from kelpy._types import Matrix
from kelpy.kernels.trees.smoothed.contextual import NO_VECTORS
from kelpy.kernels.trees.smoothed.similarity import (
    OPERATORS,
    ContextualSimilarity,
    NodeProfile,
    NodeSimilarity,
)
from kelpy.structures.flat.node_vectors import NodeVectors, is_marked_word
from kelpy.structures.tree import Tree, flat_form, vectors_of
from kelpy.structures.word_vectors import NO_ROW
from kelpy.structures.words.spelling import lemma_and_tag

Similarity: TypeAlias = NodeSimilarity | Callable[[str, str], float]

_COSINE_ROUNDING = 1e-12  # so that equal vectors reach a threshold of 1
_LABELS_REMEMBERED = 1 << 16


class TreeWords(NamedTuple):
    """Each list has an item for every word of one tree."""

    nodes: list[int]
    labels: list[str]
    lemmas: list[str]
    vectors: NodeVectors | None

    @classmethod
    def of(cls, tree: Tree) -> TreeWords:
        labels, arities = flat_form(tree)
        if (vectors := vectors_of(tree)) is not None:
            nodes = vectors.words().tolist()
        else:
            nodes = list(itertools.compress(range(len(labels)), map(_is_marked_word, labels)))
            nodes = nodes or [node for node, arity in enumerate(memoryview(arities).cast("i")) if not arity]
        words = [labels[node] for node in nodes]
        return cls(nodes, words, list(map(_lemma_of, words)), vectors)


# Most labels recur from tree to tree, and looking one up is several times quicker than reading it.
_is_marked_word = functools.lru_cache(_LABELS_REMEMBERED)(is_marked_word)


@functools.lru_cache(_LABELS_REMEMBERED)
def _lemma_of(label: str) -> str:
    lemma, _ = lemma_and_tag(label)
    return lemma


def anchors(
    first: TreeWords,
    second: TreeWords,
    ignore: Container[str],
    similarity: Similarity | None,
    threshold: float,
) -> tuple[list[int], list[int]]:
    """The nodes of each tree's anchors."""
    shared = set(first.lemmas).intersection(second.lemmas)
    alike = []
    if similarity is not None and first.nodes and second.nodes:
        alike = _alike(first, second, similarity, threshold)

    def among(words: TreeWords, with_a_like: set[int]) -> list[int]:
        return [
            words.nodes[place]
            for place, lemma in enumerate(words.lemmas)
            if (lemma in shared or place in with_a_like) and lemma not in ignore
        ]

    return among(first, {ours for ours, _ in alike}), among(second, {theirs for _, theirs in alike})


def _alike(
    first: TreeWords, second: TreeWords, similarity: Similarity, threshold: float
) -> list[tuple[int, int]]:
    """The places of each two words whose σ reaches the threshold. Those with one lemma may be left out."""
    if not isinstance(similarity, NodeSimilarity):
        return [
            (i, j)
            for (i, x), (j, y) in itertools.product(enumerate(first.labels), enumerate(second.labels))
            if x != y and _checks.real("a similarity", similarity(x, y)) >= threshold
        ]
    if isinstance(similarity, ContextualSimilarity):
        return _alike_in_context(first, second, similarity.same_pos, threshold)
    vectors, operator = similarity._space()
    if vectors is None:
        return []
    profiles = [
        similarity._profile(label, True) or NodeProfile(label) for label in first.labels + second.labels
    ]
    heads = np.array([profile.head for profile in profiles], np.int32)
    modifiers = np.array([profile.modifier for profile in profiles], np.int32)
    units = word_space.compose(vectors.matrix, heads, modifiers, OPERATORS.index(operator))
    classes = [(profile.group, profile.tag) for profile in profiles]
    return _close(units, classes, len(first.nodes), threshold)


def _alike_in_context(
    first: TreeWords, second: TreeWords, same_pos: bool, threshold: float
) -> list[tuple[int, int]]:
    matrices = []
    for position, words in enumerate([first, second]):
        if words.vectors is None:
            raise SampleError(position, NO_VECTORS)
        matrices.append(words.vectors.of_each_word())
    ours, theirs = (matrix.shape[1] for matrix in matrices)
    if ours != theirs:
        raise SampleError(1, f"its vectors have {theirs} dimensions, but the first tree's have {ours}")
    matrix = np.concatenate(matrices)
    rows = np.arange(len(matrix), dtype=np.int32)
    units = word_space.compose(matrix, rows, np.full_like(rows, NO_ROW), OPERATORS.index("sum"))
    tags = [tag for _, tag in map(lemma_and_tag, first.labels + second.labels)]
    return _close(units, tags if same_pos else [None] * len(tags), len(first.nodes), threshold)


def _close(units: Matrix, classes: Sequence[object], n_first: int, threshold: float) -> list[tuple[int, int]]:
    """The first tree's words come first. Only words of one class can be alike."""
    cosines = units[:n_first] @ units[n_first:].T
    places = np.argwhere(cosines >= threshold * (1 - _COSINE_ROUNDING)).tolist()
    return [(i, j) for i, j in places if classes[i] == classes[n_first + j]]
