"""Trees that carry a vector for each word."""

import pickle
import re

import numpy as np
import plain_forms
import pytest

import kelpy
from kelpy import Tree
from kelpy.kernels.pairs.members import distinct_members
from kelpy.storage.content import freeze, thaw
from kelpy.storage.fingerprint import fingerprint
from kelpy.structures.tree import vectors_of

PLAIN = Tree.parse("(NP (N river) (N bank))")


def test_rows_go_to_the_words_in_their_printed_order(rng):
    for _ in range(50):
        shape = plain_forms.random_tree(rng, ["A", "LEX##w"])
        numbers = iter(range(shape.n_nodes + 1))
        tree = Tree.parse(re.sub("LEX##w", lambda _: f"LEX##{next(numbers)}", f"(LEX##w {shape})"))  # noqa: B023
        vectors = vectors_of(tree.with_vectors(np.arange(str(tree).count("LEX##"))[:, None]))
        found = ["A" if row < 0 else f"LEX##{vectors.matrix[row, 0]:.0f}" for row in vectors.rows]
        assert found == [node.label for node in tree.subtrees()]


def test_every_identity_sees_the_vectors():
    matrix = np.array([[1.0, 0], [3, 4]])
    tree = PLAIN.with_vectors(matrix)
    matrix[0, 0] = 2
    twins = [
        PLAIN.with_vectors([[1, -0.0], [3, 4]]),
        pickle.loads(pickle.dumps(tree)),
        thaw(freeze(tree, None), None),
    ]
    others = [PLAIN, PLAIN.with_vectors(matrix), PLAIN.with_vectors([[1, 0, 0], [3, 4, 0]])]
    assert all(tree == twin for twin in twins)
    assert all(tree != other and other != tree for other in others)
    trees = [tree, *twins, *others]
    assert len(set(map(hash, trees))) == len({fingerprint([each]) for each in trees}) == 4
    assert distinct_members([trees])[1].tolist() == [0, 0, 0, 0, 1, 2, 3]


def test_other_kernels_ignore_the_vectors():
    tree = PLAIN.with_vectors(np.eye(2))
    for kernel in kelpy.SubTreeKernel(), kelpy.SubSetTreeKernel(), kelpy.SmoothedPartialTreeKernel():
        assert np.array_equal(kernel.gram([tree, PLAIN]), kernel.gram([PLAIN, PLAIN]))
    assert str(tree) == str(PLAIN)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (None, "missing"),
        (np.ones((3, 2)), "2 in all, but got 3"),
        ([1, 2], r"shape \(2,\)"),
        (np.ones((2, 0)), r"shape \(2, 0\)"),
        ([[1], [1, 2]], "matrix of numbers"),
        ([["1"], ["2"]], "real numbers"),
        ([[1], [np.nan]], "row 1 .* NaN"),
        ([[1e39], [1]], "row 0 .* beyond float32"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_tree(matrix, cause):
    with pytest.raises((ValueError, TypeError), match=f"river.*{cause}"):
        PLAIN.with_vectors(matrix)


@pytest.mark.parametrize("words", [[0, 5], [-1, 2], [2, 0], [2, 2], [0.5, 2], [0]])
def test_stored_words_are_checked(words):
    tag, tree, _, matrix = freeze(PLAIN.with_vectors(np.eye(2)), None)
    with pytest.raises(ValueError, match="word"):
        thaw((tag, tree, freeze(np.array(words), None), matrix), None)
