"""The smoothed kernel on trees that carry vectors, by its definition: each word is renamed for its vector."""

import json

import numpy as np
import plain

from kelpy import Tree

# Few, so that some words have equal vectors. Their width is no multiple of a register's, and one is zero.
POOL = np.vstack([np.random.default_rng(3).normal(0.3, 1, (12, 11)), np.zeros(11)]).astype(np.float32)

GIVEN = {}  # the matrix that each tree was given, by the tree's id, with the tree to keep that id its own


def given(tree, matrix):
    carrying = tree.with_vectors(matrix)
    GIVEN[id(carrying)] = carrying, np.asarray(matrix, np.float32)
    return carrying


def with_random_vectors(sample, rng):
    tree = sample(rng)
    return given(tree, POOL[rng.choices(range(len(POOL)), k=len(plain.words(tree)))])


def renamed(tree, side):
    """A word's label becomes JSON, which no word of the other side has."""
    _, matrix = GIVEN[id(tree)]
    words = plain.words(tree)
    rows = iter(matrix.tolist())

    def rename(node):
        label = node.label
        if id(node) in words:
            label = json.dumps([side, plain.lemma_and_tag(label)[1], next(rows)])
        return Tree(label, [rename(child) for child in node.children])

    return rename(tree)


def partial_tree(s, t, same_pos=True, **parameters):
    def sigma(a, b, *_):
        if not (a.startswith("[") and b.startswith("[")):
            return 0
        (_, our_tag, u), (_, their_tag, v) = json.loads(a), json.loads(b)
        if (same_pos and our_tag != their_tag) or not (any(u) and any(v)):
            return 0
        return plain.cosine(np.array(u), np.array(v))

    return plain.partial_tree(renamed(s, "row"), renamed(t, "column"), sigma=sigma, **parameters)
