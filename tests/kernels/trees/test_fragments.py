"""The subset tree kernel's classes of fragments: their names, and the trees that have too many."""

import itertools

import numpy as np
import plain
import pytest
import samples
from helpers import assert_close

import kelpy
from kelpy import SubSetTreeKernel, Tree, _memory
from kelpy.engine.encoding import encode_both
from kelpy.engine.products import ColumnSide, cheap_factors
from kelpy.kernels.trees.fragments import classes, space

LAM = 0.65
KERNEL = SubSetTreeKernel(lam=LAM)
LOST = "fragments of wide or deep nodes"


def definition(x, y):
    return plain.subset_tree(x, y, lam=LAM)


def regular_tree(rng, depth=3):
    """Few productions, so that fragments recur in many ways. "A" is both a leaf and an inner node."""
    if depth == 0 or rng.random() < 0.15:
        return Tree(rng.choice("AAx"))
    return Tree("A", [regular_tree(rng, depth - 1) for _ in range(rng.choice([1, 2, 2, 2]))])


def wide_node(rng, width):
    return Tree("W", [Tree("A", [rng.choice("ab")]) for _ in range(width)])


def chain(depth, bottom):
    return Tree.parse("(A " * depth + bottom + ")" * depth)


def check(X, Z, expected):
    """`expected` is the matrix of X + Z against X. Returns the columns' names."""
    mapper = kelpy.FeatureMapper(KERNEL)
    training = mapper.fit_transform(X)
    assert_close((training @ training.T).toarray(), expected[: len(X)])
    assert_close((mapper.transform(X + Z) @ training.T).toarray(), expected)
    queries, columns = encode_both(KERNEL, X + Z, X)
    side = ColumnSide(columns)
    for rows in queries, columns:
        assert_close(cheap_factors(rows, side, np.inf).times(np.eye(len(X))), expected[: len(rows)])
    return list(mapper.get_feature_names_out())


def by_pairs(X, Z):
    rows, columns = zip(*itertools.product(X + Z, X), strict=True)
    return KERNEL.paired(rows, columns).reshape(-1, len(X))


@pytest.mark.parametrize("spare_entries", [0, 10, 30, 100, 1e9])
@pytest.mark.parametrize("attempt", range(4))
def test_any_contexts_may_be_given_up(spare_entries, attempt, rng, monkeypatch):
    monkeypatch.setattr(classes, "LIMITS", classes.Limits(spare_entries, entries_a_member=1.5))
    X = samples.many(regular_tree, rng, 24)
    names = check(X[:14], X[14:], plain.gram(definition, X)[:, :14])
    if spare_entries in (0, 1e9):
        assert any(name.startswith(LOST) for name in names) == (spare_entries == 0)


@pytest.mark.parametrize("spare_entries", [10, 60, 1e9])
@pytest.mark.parametrize("most_apart", [1, 4, 99])
@pytest.mark.parametrize("attempt", range(3))
def test_any_trees_may_be_set_apart(spare_entries, most_apart, attempt, rng, monkeypatch):
    monkeypatch.setattr(classes, "LIMITS", classes.Limits(spare_entries, entries_a_member=1.5))
    monkeypatch.setattr(space, "MOST_NESTINGS", 1)
    monkeypatch.setattr(space, "MOST_APART", most_apart)
    X = samples.many(regular_tree, rng, 22)
    X[5] = X[9] = max(X, key=lambda tree: tree.n_nodes)
    names = check(X[:14], X[14:], plain.gram(definition, X)[:, :14])
    assert any(name.startswith(LOST) for name in names)


def test_a_long_polynomial_costs_one_column(rng):
    def polynomial(n_terms):
        terms = [f"(* (N {rng.choice('abcdef')}) (N {rng.choice('xyz')}))" for _ in range(n_terms)]
        return Tree.parse("(+ " * n_terms + "0 " + ") ".join(terms) + ")")

    X = [polynomial(700), *(polynomial(2) for _ in range(10))]
    Z = [polynomial(4), polynomial(200)]
    names = check(X, Z, KERNEL.gram(X + Z, X))
    assert len(names) < 200
    assert sum(name.startswith(LOST) for name in names) == 1


def test_fragments_that_occur_at_the_same_places_are_one_feature():
    trees = ["(S (NP (D a) (N cat)) (V sat))", "(S (NP (D a) (N dog)) (V sat))", "(NP (D the) (N cat))"]
    mapper = kelpy.FeatureMapper(SubSetTreeKernel(lam=0.5, include_leaves=False))
    squares = mapper.fit_transform(trees).toarray().T ** 2
    found = dict(zip(mapper.get_feature_names_out(), squares.round(12).tolist(), strict=True))
    shared = {name: values for name, values in found.items() if "only sample" not in name}
    assert shared == {
        "(D a)": [0.5, 0.5, 0],
        "(N cat)": [0.5, 0, 0.5],
        "(V sat)": [0.5, 0.5, 0],
        "(NP D N)": [0.5, 0.5, 0.5],
        "(NP (D a) N)": [0.25, 0.25, 0],
        "(NP D (N cat))": [0.25, 0, 0.25],
        "(S (NP (D a) N) (V sat))": [0.5 * 1.75 * 1.5, 0.5 * 1.75 * 1.5, 0],
    }
    assert found["fragments that only sample 2 has"] == [0, 0, 0.5 + 0.25 + 0.125]


def test_a_large_fragments_name_is_cut_short():
    names = kelpy.FeatureMapper(KERNEL).fit([chain(500, "x")] * 2 + [chain(1, "y")]).get_feature_names_out()
    assert max(map(len, names)) < 300


def test_only_the_trees_with_wide_nodes_get_dense_columns(rng):
    wide = [Tree("S", [regular_tree(rng), wide_node(rng, 30)]) for _ in range(90)]
    others = [Tree("S", [regular_tree(rng), Tree("W", ["x"])]) for _ in range(90)]
    X = wide[:60] + others[:60] + wide[:5]
    Z = wide[60:] + others[60:] + [Tree("S", [others[0], wide[0].children[1]]), wide_node(rng, 30)]
    names = check(X, Z, by_pairs(X, Z))
    assert sum(name.startswith(LOST) for name in names) == 60


def test_unrelated_wide_nodes_are_factored_apart(rng):
    X = [wide_node(rng, width) for width in (30, 31) for _ in range(40)]
    mapper = kelpy.FeatureMapper(KERNEL)
    is_lost = np.array([name.startswith(LOST) for name in mapper.fit(X).get_feature_names_out()])
    assert mapper.fit_transform(X)[:, is_lost].nnz == 2 * (40 * 41 // 2)


def test_many_wide_queries_against_a_few_wide_trees(rng):
    X = [wide_node(rng, 40) for _ in range(4)]
    Z = [wide_node(rng, 40) for _ in range(300)]
    assert not any(name.startswith(LOST) for name in check(X, Z, by_pairs(X, Z)))


@pytest.mark.parametrize("depth", [63, 64, 65, 66, 300])
def test_deep_trees(depth):
    X = [chain(depth, "x"), chain(depth, "y"), chain(3, "x")]
    Z = [chain(depth + 2, "x"), chain(depth, "z"), chain(2, "y")]
    check(X, Z, by_pairs(X, Z))


def test_a_query_that_differs_far_down_from_one_training_tree():
    def tower(bottom):
        return Tree.parse("".join(f"(A{k} " for k in range(400)) + f"(B (C {bottom}))" + ")" * 400)

    X, Z = [tower("x")], [tower("y")]
    check(X, Z, by_pairs(X, Z))


def test_a_very_deep_and_a_very_wide_tree():
    kernel = SubSetTreeKernel(lam=1e-3)
    X = [chain(8000, "x"), Tree("W", [Tree("A", [str(k % 100)]) for k in range(20_000)]), chain(2, "x")]
    features = kernel.features(X)
    assert_close((features @ features.T).toarray(), kernel.gram(X))


def test_weights_that_underflow_get_no_column(rng):
    X = samples.many(regular_tree, rng, 12)
    kernel = SubSetTreeKernel(lam=1e-200)
    mapper = kelpy.FeatureMapper(kernel)
    training = mapper.fit_transform(X[:8])
    np.testing.assert_allclose((mapper.transform(X) @ training.T).toarray(), kernel.gram(X, X[:8]), 1e-12)


def test_a_sample_whose_own_value_overflows(rng, costly_tiles):
    X = [wide_node(rng, 3), Tree("W", [Tree("A", ["a"])] * 2000)]
    kernel = SubSetTreeKernel(lam=1)
    with pytest.raises(OverflowError, match="sample 1"):
        kernel.features(X)
    assert_close(kernel.index(X).dot(X[:1], [1, 1]), kernel.gram(X[:1], X).sum(axis=1))


def test_an_overflow_among_wide_nodes_names_its_sample(rng):
    X = [Tree("x")] * 5 + [wide_node(rng, 1100) for _ in range(40)]
    with pytest.raises(OverflowError, match="sample 5"):
        SubSetTreeKernel(lam=1).features(X)


def test_features_that_would_not_fit_are_refused_but_products_work(rng, monkeypatch, costly_tiles):
    X = [wide_node(rng, 30) for _ in range(2000)]
    monkeypatch.setattr(_memory, "available_memory", lambda: 100e6)
    with pytest.raises(MemoryError, match=r"kernel\.operator"):
        KERNEL.features(X)
    assert_close((KERNEL.operator(X) @ np.ones(2000))[:3], KERNEL.gram(X[:3], X).sum(axis=1))


def test_the_search_stops_at_its_budget(rng):
    trees, _ = encode_both(KERNEL, [wide_node(rng, 30) for _ in range(300)], None)
    assert trees.features(trees, 3e6) is None
    assert trees.features(trees, 1e12) is not None


def test_an_explanation_lists_the_shared_fragments():
    x, y = "(S (NP (D a) (N cat)) (N cat))", "(NP (D a) (N cat))"
    parts = SubSetTreeKernel(lam=0.5, include_leaves=False).explain(x, y).fragments()
    expected = {"(NP (D a) (N cat))": 0.5 * 1.5 * 1.5, "(N cat)": 1, "(D a)": 0.5}
    assert {part.description: part.value for part in parts} == pytest.approx(expected)


def test_fragments_pass_through_normalization_and_sums(rng):
    kernel = 0.3 * SubSetTreeKernel("tree", lam=LAM).normalized() + 2 * kelpy.LinearKernel("bow")
    for _ in range(10):
        x, y = ({"tree": regular_tree(rng), "bow": {"word": 1.5}} for _ in range(2))
        parts = kernel.explain(x, y).fragments()
        assert_close(parts.value, 0.3 * plain.normalized(definition)(x["tree"], y["tree"]) + 4.5)
        assert parts[0].description == "word"
    with pytest.raises(TypeError, match="only the subset tree kernel"):
        kelpy.PartialTreeKernel().normalized().explain("(a b)", "(a b)").fragments()


@pytest.mark.parametrize("place", range(3))
def test_an_empty_tree_is_no_copy_of_its_neighbour(place):
    X = [chain(600, "x"), chain(2, "x")]
    X.insert(place, Tree.parse("()"))
    check(X, X[::-1], by_pairs(X, X[::-1]))


def test_a_product_keeps_small_values_between_huge_trees(rng, costly_tiles):
    """The dense columns of the first tree link the two kinds, whose values with each other are 0."""
    first = [wide_node(rng, 200) for _ in range(40)]
    second = [Tree("V", [Tree("B", [rng.choice("cd")]) for _ in range(200)]) for _ in range(40)]
    X = [Tree("S", [first[0], second[0]]), *first, *second]
    expected = by_pairs(X, [])
    assert expected[1, 41] == 0
    assert_close(KERNEL.operator(X) @ np.eye(81), expected)
    assert_close(KERNEL.index(X).dot(X[::-1], np.eye(81)), expected[::-1])
