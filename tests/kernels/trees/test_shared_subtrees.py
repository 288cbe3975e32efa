"""The subtree kernel's numbering on many threads."""

import functools

import numpy as np
import plain
import pytest
import samples
from helpers import assert_close

import kelpy
from kelpy._core.trees.shared_subtrees import N_SHARDS, SharedSubtrees
from kelpy.kernels.trees import shared_subtrees
from kelpy.structures.flat.trees import FlatTrees


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(shared_subtrees, "FEWEST_NODES", 1)
    monkeypatch.setattr(shared_subtrees, "NODES_OF_A_PART", 20)


def flat(trees):
    return FlatTrees.read(trees, None, None)


@pytest.mark.parametrize("include_leaves", [False, True])
def test_the_parts_give_the_definition(rng, include_leaves):
    X = [*samples.many(samples.tree, rng, 25), *[kelpy.Tree.parse("(a " * 70 + "b" + ")" * 70)] * 2]
    assert shared_subtrees.shared_rows(flat(X), 0.95, include_leaves) is not None
    kernel = kelpy.SubTreeKernel(lam=0.95, include_leaves=include_leaves)
    expected = plain.gram(functools.partial(plain.subtree, lam=0.95, include_leaves=include_leaves), X)
    assert_close(kernel.gram(X, n_jobs=3), expected)
    assert_close(kernel.diag(X), expected.diagonal())


@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_empty_tree_has_the_value_0_in_any_place(place):
    X = ["(a b)", "(c" + " d" * 50 + ")"]
    X.insert(place, "()")
    expected = [1, 0.5 + 0.5 * 50**2]
    expected.insert(place, 0)
    assert_close(kelpy.SubTreeKernel(lam=0.5).gram(X), np.diag(expected))


@pytest.mark.parametrize("hash_bits", range(1, 9))
def test_a_collision_never_gives_a_wrong_value(rng, monkeypatch, hash_bits):
    monkeypatch.setattr(
        shared_subtrees, "SharedSubtrees", functools.partial(SharedSubtrees, hash_bits=hash_bits)
    )
    for _ in range(40):
        X = [samples.tree(rng, 2) for _ in range(2)]
        assert_close(
            kelpy.SubTreeKernel(lam=0.7).gram(X), plain.gram(functools.partial(plain.subtree, lam=0.7), X)
        )


def test_steps_out_of_order_or_range_are_refused():
    subtrees = SharedSubtrees(flat(["(a b)", "(a b)"]).forest(), np.array([0, 1, 2]))
    subtrees.deal(0)
    for call in lambda: subtrees.merge(0), lambda: subtrees.features(0, 0.5, True):
        with pytest.raises(ValueError, match="dealt first"):
            call()
    subtrees.deal(1)
    for call in (
        lambda: subtrees.deal(2),
        lambda: subtrees.merge(N_SHARDS),
        lambda: subtrees.features(-1, 0.5, True),
    ):
        with pytest.raises(IndexError):
            call()
    with pytest.raises(ValueError):
        SharedSubtrees(flat(["(a b)"]).forest(), np.array([0, 2]))
