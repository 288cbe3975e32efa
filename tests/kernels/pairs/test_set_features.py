"""Large matrices of sets are filled from the sums of their members' features."""

import numpy as np
import plain
import pytest
import samples
from helpers import assert_close
from scipy import sparse

import kelpy
from kelpy.kernels.pairs import sets

BASES = {
    "dense": (kelpy.LinearKernel(), plain.linear, samples.dense_vector),
    "named": (kelpy.LinearKernel().normalized(), plain.normalized(plain.linear), samples.named_vector),
    "shifted": (
        0.7 * kelpy.LinearKernel() + 0.3,
        lambda x, y: 0.7 * plain.linear(x, y) + 0.3,
        samples.dense_vector,
    ),
    "trees": (kelpy.SubSetTreeKernel(lam=0.6), lambda s, t: plain.subset_tree(s, t, 0.6), samples.tree),
}


@pytest.fixture(autouse=True)
def never_member_by_member(monkeypatch, costly_tiles):
    monkeypatch.setattr(sets._Sets, "fill", None)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("average", [False, True])
def test_the_features_give_the_definition(rng, base, average):
    kernel, definition, sample = BASES[base]
    X, Y = ([[sample(rng) for _ in range(rng.randrange(5))] for _ in range(n)] for n in (7, 9))
    on_sets = plain.on_sets(definition, average)
    for columns in X, Y:
        expected = [[on_sets(x, y) for y in columns] for x in X]
        assert_close(kelpy.SetKernel(kernel, average=average).gram(X, columns), expected)


def test_sparse_members_meet_dense_ones():
    X, Y = np.random.default_rng(0).normal(size=(2, 6, 3, 5))
    gram = kelpy.SetKernel(kelpy.LinearKernel()).gram([sparse.csr_matrix(x) for x in X], list(Y))
    assert_close(gram, X.sum(axis=1) @ Y.sum(axis=1).T)


@pytest.mark.parametrize("theirs", [1, 1e-200, 1e200])
@pytest.mark.parametrize("ours", [1, 1e-200, 1e200])
def test_normalized_members_of_any_size(monkeypatch, ours, theirs):
    monkeypatch.undo()  # either way may be taken
    X, Y = np.random.default_rng(0).random((2, 30, 30, 5))
    directions = [(side / np.linalg.norm(side, axis=2, keepdims=True)).sum(axis=1) for side in (X, Y)]
    monkeypatch.setattr("kelpy.engine.tiles.TILE_COST", 1e20)
    gram = kelpy.SetKernel(kelpy.LinearKernel().normalized()).gram(list(X * ours), list(Y * theirs))
    assert_close(gram, directions[0] @ directions[1].T)
