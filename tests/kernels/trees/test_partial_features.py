"""The partial tree kernel's explicit features, against its definition."""

import functools
import math
import re

import numpy as np
import plain
import pytest
import samples
from helpers import assert_feature_products, encoded_features

import kelpy
from kelpy import Tree
from kelpy.engine.features import WAY_OUT
from kelpy.engine.threads import job
from kelpy.kernels.explicit import subsequences
from kelpy.kernels.trees import partial_features


def kernel_of(lam=0.6, mu=0.3, **others):
    return kelpy.PartialTreeKernel(lam=lam, mu=mu, **others)


def features(X, Z=None, budget=math.inf, **parameters):
    return encoded_features(kernel_of(**parameters), X, Z, budget)


def assert_products(X, Z, gram, budget=math.inf, **parameters):
    assert_feature_products(kernel_of(**parameters), X, Z, gram, budget)


def assert_exact(X, Z, **parameters):
    gram = functools.partial(plain.gram, functools.partial(plain.partial_tree, **parameters))
    assert_products(X, Z, gram, **parameters)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual.toarray(), expected.toarray(), strict=True)


def mutated(rng, tree):
    """With one node changed, or one child dropped."""
    children = list(tree.children)
    if not children or rng.random() < 0.1:
        return Tree(samples.label(rng), children)
    k = rng.randrange(len(children))
    children[k : k + 1] = [] if rng.random() < 0.2 else [mutated(rng, children[k])]
    return Tree(tree.label, children)


def related(rng, trees):
    """Copies, near copies and parts of the trees."""
    chosen = rng.choices(trees, k=4)
    return [chosen[0], mutated(rng, chosen[1]), mutated(rng, chosen[2]), *chosen[3].children[:1]]


def with_own_leaf_labels(tree):
    if not tree.children:
        return Tree(tree.label.upper())
    return Tree(tree.label.lower(), map(with_own_leaf_labels, tree.children))


@pytest.mark.parametrize("terminal_factor", [0, 0.35, 1, 2.5])
@pytest.mark.parametrize("max_length", [None, 1, 2, 3])
@pytest.mark.parametrize("lam", [1, 0.6, 1e-3, 1e-30])
def test_products_equal_the_definition(rng, lam, max_length, terminal_factor):
    for alphabet in "a", "ab", "abcd":
        make = functools.partial(samples.tree, name=functools.partial(samples.label, alphabet=alphabet))
        X = samples.many(functools.partial(make, depth=rng.choice([1, 2, 3])), rng, rng.randint(1, 4))
        X += related(rng, X)
        Z = samples.many(functools.partial(make, depth=2), rng, 2)
        if terminal_factor > 1:
            X = list(map(with_own_leaf_labels, X))
            Z += [Tree("A", [Tree("a"), Tree("A", ["B"])]), Tree("a", [Tree("A", ["a"]), "a", "A"])]
        parameters = {"mu": rng.choice([0.3, 1]), "max_length": max_length}
        assert_exact(X, Z + related(rng, X), lam=lam, terminal_factor=terminal_factor, **parameters)


@pytest.mark.parametrize("X", [[], ["(a)"], ["(a)", "(a)"], ["(a b)"]])
@pytest.mark.parametrize("Z", [[], ["(z)"], ["(a)", "(b a)", "(a b b)"]])
def test_the_smallest_collections(X, Z):
    assert_exact(list(map(Tree.parse, X)), list(map(Tree.parse, Z)), lam=0.6, mu=0.3, terminal_factor=0.5)


def test_the_columns_depend_on_neither_queries_nor_threads(rng, monkeypatch):
    X, Z = samples.many(samples.tree, rng, 30), samples.many(samples.tree, rng, 30)
    F, G = features(X), features(X, Z)
    assert F.matrix.has_canonical_format
    assert F.matrix.indices.dtype == np.int32
    monkeypatch.setattr(partial_features, "LEAST_PART", 3)
    with job(3):
        both = features(X, Z + X)
    assert_same(both.matrix[:30], G.matrix)
    assert_same(both.matrix[30:], F.matrix)
    columns = range(F.matrix.shape[1])
    assert list(map(both.name, columns)) == list(map(F.name, columns))


def test_the_budget_that_suffices_does_not_depend_on_threads(rng, monkeypatch):
    monkeypatch.setattr(partial_features, "LEAST_PART", 3)
    X = samples.many(samples.tree, rng, 20)
    too_few, enough = 0, 2**27
    with job(1):
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if features(X, None, middle) is None:
                too_few = middle
            else:
                enough = middle
    with job(3):
        assert features(X, None, too_few) is None
        assert_same(features(X, None, enough).matrix, features(X).matrix)


def test_an_indefinite_matrix_is_refused():
    X = [Tree.parse("(s a)"), Tree.parse("(a b)")]
    assert features(X, terminal_factor=1.01) is None
    assert "'a' is both on a leaf" in kernel_of(terminal_factor=1.01)._encode(X, None).why_no_features
    assert features(X, terminal_factor=1) is not None
    assert features(X[:1], terminal_factor=1.01) is not None


def test_the_smoothed_kernel_has_none():
    assert encoded_features(kelpy.SmoothedPartialTreeKernel(similarity=lambda a, b: 0.5), ["(a b)"]) is None


def test_a_query_costs_the_columns_too_whatever_its_labels():
    kernel = kernel_of(terminal_factor=2)
    columns = kernel._encode(["(a b c)"] * 10_000, None)
    query = kernel._encode(["(b b)"], columns.codebook)
    assert columns.feature_cost < query.query_cost(columns) < 2 * columns.feature_cost


def test_names_show_a_fragment_or_whose_rest_it_is():
    X = ["(NP (D a) (N cat))", "(NP (D a) (N dog))", "(NP (D the) (N cat))"]
    matrix, name, *_ = features(X)
    holders = {name(k): matrix[:, k].nonzero()[0].tolist() for k in range(matrix.shape[1])}
    assert holders["(NP)"] == [0, 1, 2]
    assert holders["(NP (D a))"] == [0, 1]
    assert holders["(NP (N cat))"] == holders["(cat)"] == [0, 2]
    assert holders["only in (NP (D a) (N dog))"] == [1]


def test_near_copies_of_a_wide_node_stay_small():
    """They share 2^59 fragments."""
    children = [f"c{k}" for k in range(60)]
    X = [Tree("a", children), Tree("a", [*children[:30], "new", *children[31:]]), Tree("a", children[1:])]
    Z = [Tree("a", children[:20] + children[21:])]
    assert_products(X, Z, kelpy.PartialTreeKernel(lam=0.6, mu=0.3).gram, 1e8)


def chain(labels):
    return Tree.parse("".join(f"({label} " for label in labels) + "end" + ")" * len(labels))


def test_deep_trees_work_or_give_up():
    labels = [f"n{k}" for k in range(100_000)]
    X, Z = [chain(labels)], [chain(labels[:-1])]
    F, G = features(X), features(X, Z)
    # Two nodes with k equal ones below them have Δ = μ λ² (1 + μ + ... + μ^k).
    deltas = 0.3 * 0.6**2 * np.cumsum(0.3 ** np.arange(100_001))
    assert (F.matrix @ F.matrix.T)[0, 0] == pytest.approx(deltas.sum(), rel=1e-9)
    assert (G.matrix @ F.matrix.T)[0, 0] == pytest.approx(deltas[:-2].sum() + deltas[0], rel=1e-9)
    assert len(F.name(0)) < 120
    assert features(X + Z, None, 3e8) is None
    assert features([chain(["a"] * 100_000)], None, 3e8) is None


def test_wide_trees_work_or_give_up():
    X = [Tree("a", [f"c{k}" for k in range(3000)]), Tree("a", ["c5", "c9", "b"])]
    assert_products(X, [Tree("a", ["c1", "c5", "c2000"])], kelpy.PartialTreeKernel(lam=0.6, mu=0.3).gram)
    assert features([Tree("a", ["b"] * 100_000)], None, 1e9) is None


def test_an_explosion_gives_up_or_names_the_way_out(rng, monkeypatch):
    X = [Tree("s", rng.choices("abcd", k=60)) for _ in range(200)]
    assert features(X, None, 1e8) is None
    monkeypatch.setattr(subsequences, "MOST_PATIENCE", 1e8)
    assert features(X, None, 1e30) is None
    with pytest.raises(MemoryError, match=re.escape(WAY_OUT)):
        features(X)


def test_a_lack_of_memory_names_the_way_out(rng, monkeypatch):
    monkeypatch.setattr("kelpy._memory.available_memory", lambda: 1e6)
    with pytest.raises(MemoryError, match=re.escape(WAY_OUT)):
        features([Tree("s", rng.choices("abcd", k=60)) for _ in range(200)])


def test_an_overflow_shows_in_the_product():
    F = features([Tree("a", ["b"] * n) for n in (530, 531)], lam=1, mu=1).matrix
    assert not np.isfinite((F @ F.T).toarray()).any()


@pytest.mark.parametrize("representation", ["lct", "grct"])
def test_real_questions(public_data, representation):
    trees = list(kelpy.read(public_data / "questions/TREC_10.coarse.klp.gz").column(representation))
    parameters = {"lam": 0.7, "mu": 0.45, "terminal_factor": 0.8, "max_length": 4}
    assert_products(trees[:350], trees[300:], kelpy.PartialTreeKernel(**parameters).gram, **parameters)
