"""Sparse vectors against dense ones, and vectors that are used where they lie."""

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
