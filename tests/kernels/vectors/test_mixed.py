"""Sparse vectors against dense ones, and vectors that are used where they lie."""

import tracemalloc

import numpy as np
import pytest
from helpers import assert_close
from scipy import sparse

import kelpy

LINEAR = kelpy.LinearKernel()


@pytest.fixture
def numbers(rng):
    return np.random.default_rng(rng.getrandbits(32))


@pytest.mark.parametrize("density", [0.02, 0.7])
def test_sparse_rows_meet_dense_columns_in_every_call(numbers, shrink_tiles, density):
    shrink_tiles(16)
    rows = sparse.random(70, 200, density, format="csr", random_state=numbers)
    X = rows.toarray()
    Y = numbers.random((70, 200))
    expected = X @ Y.T
    norms = np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(Y, axis=1))
    weights = numbers.random(70)
    assert_close(LINEAR.gram(rows, Y), expected)
    assert_close(LINEAR.paired(rows, Y), expected.diagonal())
    assert_close(LINEAR.index(Y).dot(rows, weights), expected @ weights)
    assert_close(LINEAR.explain(rows[3], Y[5]).value, expected[3, 5])
    assert_close(kelpy.FeatureMapper(LINEAR).fit(Y).transform(rows).toarray(), X)
    for scale in 1, 1e200, 1e-200:
        assert_close(LINEAR.normalized().gram(rows * scale, Y * scale), expected / norms.clip(min=1e-300))


def test_wide_sparse_rows_are_never_made_dense():
    width = 10**6
    rows = sparse.eye(50_000, width, format="csr")  # 400 GB, as an array
    assert_close(LINEAR.gram(rows, np.arange(width)[None]), np.arange(50_000)[:, None])


def test_a_result_may_overwrite_its_own_samples(numbers, shrink_tiles):
    shrink_tiles()
    X = numbers.random((40, 40))
    for call in LINEAR.gram, LINEAR.index(X).gram, lambda Y, out: LINEAR.gram(X, Y, out=out):
        both = X.copy()
        assert_close(call(both, out=both), X @ X.T)


def test_nothing_that_is_kept_or_returned_follows_the_callers_array(numbers):
    X = numbers.random((6, 4))
    own = X.copy()
    mapper = kelpy.FeatureMapper(LINEAR).fit(own)
    latent = kelpy.LatentSemanticKernel(LINEAR, n_components=4).fit(own)
    index = LINEAR.index(own)
    operator = LINEAR.operator(own)
    features = [LINEAR.features(own), mapper.transform(own)]
    own[:] = 0
    for gram in index.gram(X), operator @ np.eye(6), latent.gram(X), *(F @ F.T for F in features):
        assert_close(gram, X @ X.T)


def test_dense_vectors_are_not_copied_for_one_call(numbers):
    Y = numbers.random((20_000, 50))
    tracemalloc.start()
    LINEAR.gram(Y[:1], Y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < Y.nbytes / 4
