"""Explicit features, and the calls that use them, for every kernel in the catalogue."""

import gc
import os
import pickle

import numpy as np
import plain
import pytest
import samples
from catalogue import BASE, CASES, Places, base
from helpers import DATA, assert_close, run_python
from scipy import sparse
from scipy.sparse.linalg import cg, eigsh

import kelpy
from kelpy.engine import products
from kelpy.engine.features import has_features
from kelpy.kernels.explicit import feature_space, triangular
from kelpy.kernels.trees.subset_tree import SubsetTrees

WITHOUT_FEATURES = (
    *("smoothed", "lexical", "composed", "relation", "partial-leafy", "polynomial", "rbf", "mixed"),
    *("tanimoto", "minmax"),
    *("contextual", "set-contextual", "soft"),
    *("uncrossed-product", "pairwise-product", "alignment", "pairs-of-sets", "gaussian-hopper"),
)
WITH_FEATURES = [name for name in CASES if not name.startswith(WITHOUT_FEATURES) and name != "own"]


@pytest.fixture(params=WITH_FEATURES)
def featured(request):
    return CASES[request.param]


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def forbid_tiles(monkeypatch):
    def no_rows_only(rows, columns, weights, progress):
        assert len(rows) == 0, "it computed tiles"
        return weights[:0]

    monkeypatch.setattr(products, "_by_tiles", no_rows_only)


def test_features_give_the_definition(featured, rng):
    X = samples.many(featured.sample, rng, 14)
    X.append(X[0])
    features = featured.kernel.features(X)
    assert_close(dense(features @ features.T), plain.gram(featured.definition, X))


def test_new_samples_features_give_the_definition(featured, rng):
    X = samples.many(featured.sample, rng, 16)
    mapper = kelpy.FeatureMapper(featured.kernel)
    training = mapper.fit_transform(X[:9])
    expected = plain.gram(featured.definition, X)[:, :9]
    assert_close(dense(mapper.transform(X) @ training.T), expected)
    assert_close(dense(mapper.transform(X[-1:]) @ training.T), expected[-1:])
    assert mapper.transform([]).shape == (0, training.shape[1])
    names = mapper.get_feature_names_out()
    assert len(names) == training.shape[1]
    assert all(isinstance(name, str) and name for name in names)


def test_many_samples_features_give_the_single_pairs(featured, rng):
    X = samples.many(featured.sample, rng, 400)
    mapper = kelpy.FeatureMapper(featured.kernel)
    training = mapper.fit_transform(X[:250])
    rows, columns = rng.choices(range(400), k=500), rng.choices(range(250), k=500)
    expected = featured.kernel.paired([X[k] for k in rows], [X[k] for k in columns])
    np.testing.assert_allclose(dense(mapper.transform(X) @ training.T)[rows, columns], expected, 1e-9, 1e-10)


def test_threads_give_the_same_features(featured, rng, shrink_tiles):
    shrink_tiles(1)
    X = samples.many(featured.sample, rng, 150)
    one, three = (dense(featured.kernel.features(X, n_jobs=n)) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_no_samples_have_no_rows(featured):
    assert featured.kernel.features([]).shape[0] == 0
    assert featured.kernel.operator([]).shape == (0, 0)


def test_the_others_point_to_the_latent_kernel(case, request, rng):
    if request.node.callspec.id in WITH_FEATURES:
        assert has_features(case.kernel._checked()._encode(samples.many(case.sample, rng, 9), None))
        return
    with pytest.raises(TypeError, match=r"no exact features.*LatentSemanticKernel"):
        case.kernel.features(samples.many(case.sample, rng, 30))


def test_products_give_the_definition_by_either_way(case, rng, request):
    X = samples.many(case.sample, rng, 12)
    gram = plain.gram(case.definition, X)
    weights = np.linspace(-1, 2, 24).reshape(12, 2)
    slack = {"rtol": 0, "atol": 1e-10 * abs(gram).max()}
    for _ in "by tiles", "by features":
        operator = case.kernel.operator(X)
        np.testing.assert_allclose(operator @ weights, gram @ weights, **slack)
        np.testing.assert_allclose(weights[:, 0] @ operator, gram @ weights[:, 0], **slack)
        index = case.kernel.index(X[:7])
        np.testing.assert_allclose(index.dot(X[4:], weights[:7]), gram[4:, :7] @ weights[:7], **slack)
        request.getfixturevalue("costly_tiles")


def test_products_use_no_tiles_where_features_pay(featured, rng, costly_tiles, monkeypatch):
    X = samples.many(featured.sample, rng, 12)
    gram = plain.gram(featured.definition, X)
    forbid_tiles(monkeypatch)
    assert_close(featured.kernel.operator(X) @ np.ones(12), gram.sum(axis=1))
    assert_close(featured.kernel.index(X[:7]).dot(X[4:], np.ones(7)), gram[4:, :7].sum(axis=1))


def test_features_pay_for_many_trees_and_not_for_one_query(rng, monkeypatch):
    trees = samples.many(samples.tree, rng, 6000)
    index = BASE.index(trees)
    with monkeypatch.context() as patch:
        patch.setattr(SubsetTrees, "features", lambda *arguments: pytest.fail("it looked for features"))
        expected = index.dot(trees[:1], np.ones(6000))
    forbid_tiles(monkeypatch)
    assert_close(index.dot(trees[::-1], np.ones(6000))[-1], expected)


def test_the_operator_serves_solvers(rng):
    X = samples.many(samples.tree, rng, 30)
    gram = plain.gram(plain.normalized(base), X)
    operator = BASE.normalized().operator(X)
    assert_close(eigsh(operator, 3)[0], np.linalg.eigvalsh(gram)[-3:])
    ridge = operator + sparse.linalg.aslinearoperator(np.eye(30))
    np.testing.assert_allclose(
        cg(ridge, np.ones(30))[0], np.linalg.solve(gram + np.eye(30), np.ones(30)), 0, 1e-4
    )
    assert_close(operator.T @ (1j * np.ones(30)), 1j * gram.sum(axis=1))
    with pytest.raises(ValueError, match="finite"):
        operator @ np.full(30, np.nan)


def test_a_hashed_space_takes_no_room_for_its_unused_columns(costly_tiles, monkeypatch):
    rows = sparse.csr_matrix(([3.0, 4, 2, 5], [7, 2**31 - 2, 7, 99], [0, 2, 3, 4]), (3, 2**31 - 1))
    kernel = kelpy.LinearKernel().normalized()
    assert kernel.features(rows).data.tolist() == pytest.approx([0.6, 0.8, 1, 1])
    forbid_tiles(monkeypatch)
    assert_close(kernel.index(rows[:2]).dot(rows, [1, 10]), [7, 10.6, 0])


def test_a_few_samples_with_too_many_features_get_a_factor_of_their_matrix(rng, monkeypatch):
    monkeypatch.setattr(feature_space, "generous_budget", lambda samples: 0)
    X = samples.many(samples.tree, rng, 12)
    X[3] = X[0]
    mapper = kelpy.FeatureMapper(BASE)
    training = mapper.fit_transform(X[:8])
    gram = plain.gram(base, X)
    assert training.shape == (8, 8)
    assert_close(training @ training.T, gram[:8, :8])
    assert_close(mapper.transform(X) @ training.T, gram[:, :8])


def test_what_is_returned_is_the_callers_to_change():
    X = np.array([[1.0, 2], [3, 4]])
    kelpy.LinearKernel().features(X)[:] = 0
    mapper = kelpy.FeatureMapper(kelpy.LinearKernel())
    mapper.fit_transform(X)[:] = 0
    mapper.transform(X)[:] = 0
    assert X.tolist() == mapper.transform(X).tolist() == [[1, 2], [3, 4]]


def test_a_mapper_keeps_its_fit_when_its_kernel_changes(rng):
    X = samples.many(samples.tree, rng, 6)
    mapper = kelpy.FeatureMapper(kelpy.SubSetTreeKernel(lam=0.7))
    with pytest.raises(ValueError, match="not fitted"):
        mapper.transform(X)
    training = mapper.fit_transform(X)
    mapper.set_params(kernel__lam=0.1)
    assert_close(dense(mapper.transform(X) @ training.T), plain.gram(base, X))


def test_a_pickled_mapper_has_the_same_columns(featured, rng):
    X = samples.many(featured.sample, rng, 12)
    mapper = kelpy.FeatureMapper(featured.kernel).fit(X[:8])
    again = pickle.loads(pickle.dumps(mapper))
    np.testing.assert_array_equal(dense(again.transform(X)), dense(mapper.transform(X)))


def test_a_pickled_mapper_refuses_a_kernel_whose_code_has_changed(monkeypatch):
    stored = pickle.dumps(kelpy.FeatureMapper(Places(0.5)).fit(["zb", "ac", "b"]))
    count = Places.count
    monkeypatch.setattr(
        Places, "count", lambda self, sample: {k[::-1]: v for k, v in count(self, sample).items()}
    )
    with pytest.raises(ValueError, match="fit it again"):
        pickle.loads(stored)


def test_a_users_columns_do_not_depend_on_the_order_of_a_set():
    code = """
        import kelpy
        class Letters(kelpy.FeatureKernel):
            def count(self, sample):
                return dict.fromkeys(set(sample), 1)
        print(*kelpy.FeatureMapper(Letters()).fit(["kelp", "tree"]).get_feature_names_out())
    """
    assert run_python(code) == "e k l p r t"


def test_a_users_columns_do_not_depend_on_how_a_frozen_set_prints():
    code = """
        import kelpy
        class Pairs(kelpy.FeatureKernel):
            def count(self, sample):
                return {(0, frozenset(pair)): k for k, pair in enumerate(sample.split(), 1)}
        print(Pairs().features(["de bh cg ai"]).toarray().tolist())
    """
    for seed in "123":
        assert run_python(code, env=os.environ | {"PYTHONHASHSEED": seed}) == "[[4.0, 2.0, 3.0, 1.0]]"


def test_a_mapper_fits_a_latent_kernel_that_is_not_fitted():
    latent = kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=1)
    assert_close(kelpy.FeatureMapper(latent).fit([[3, 0], [0, 1]]).transform([[2, 7]]), [[2]])
    assert not latent.__sklearn_is_fitted__()


def test_the_blocked_factor_is_numpys(monkeypatch):
    monkeypatch.setattr(triangular, "BLOCK", 4)
    vectors = np.random.default_rng(3).normal(size=(11, 15))
    matrix = vectors @ vectors.T
    factor = triangular.cholesky(matrix)
    assert_close(factor, np.linalg.cholesky(matrix))
    rows = vectors.T.copy()
    triangular.divide_by_transpose(rows, factor)
    assert_close(rows, np.linalg.solve(factor, vectors).T)


def test_a_matrix_from_features_equals_the_definition(case, rng, costly_tiles, shrink_tiles):
    shrink_tiles(5)
    X = samples.many(case.sample, rng, 13)
    gram = plain.gram(case.definition, X)
    assert_close(case.kernel.gram(X), gram)
    assert_close(case.kernel.gram(X[:6], X[4:]), gram[:6, 4:])
    index = case.kernel.index(X)
    assert_close(index.gram(X[::-1]), gram[::-1])
    assert_close(index.nearest(X, 3)[1], -np.sort(-gram)[:, :3])


def test_a_large_matrix_of_trees_takes_no_walk(rng, monkeypatch):
    trees = samples.many(samples.tree, rng, 9000)
    kernel = kelpy.RbfKernel(BASE, gamma=0.03) + BASE.normalized()
    expected = -np.sort(-kernel.gram(trees[:2], trees))[:, :3]
    index = kernel.index(trees)
    monkeypatch.setattr(SubsetTrees, "try_fill", lambda *arguments: pytest.fail("it walked"))
    assert_close(index.nearest(trees, 3)[1][:2], expected)


@pytest.mark.parametrize("name", ["subset", "partial", "sequence", "linear-mixture"])
def test_features_are_freed_without_the_collector(name, rng):
    featured = CASES[name]
    X = samples.many(featured.sample, rng, 8)
    kelpy.FeatureMapper(featured.kernel).fit(X).transform(X)  # the first call imports SciPy's modules
    gc.collect()
    gc.disable()
    try:
        kelpy.FeatureMapper(featured.kernel).fit(X).transform(X)
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_a_mapper_that_was_pickled_earlier_has_the_same_columns():
    """A user's model has a weight for each, so their order is a stored format."""
    stored = pickle.loads((DATA / "mapper-v1.pickle").read_bytes())
    assert_close(stored["mapper"].transform(stored["samples"]).toarray(), stored["features"])
