"""The intersection and Tanimoto kernels, beyond what the catalogue tries."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from helpers import assert_close
from scipy import sparse

import kelpy

LINEAR = kelpy.LinearKernel()
INTERSECTION = kelpy.IntersectionKernel(LINEAR)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_lines_postings_and_private_features_give_exact_whole_numbers(form):
    numbers = np.random.default_rng(0)
    shares = [1] * 30 + [0.2] * 20 + [0.01] * 200
    X, Y = numbers.integers(1, 9, (2, 100, 250)) * (numbers.random((2, 100, 250)) < shares)
    Y[:, 1] = Y[:, 0]  # twins, whose minima cannot be merged
    for rows in X, Y:
        expected = np.minimum(rows[:, None], Y).sum(axis=2)
        columns = form(Y)
        np.testing.assert_array_equal(INTERSECTION.gram(columns if rows is Y else form(X), columns), expected)


def test_real_values_take_no_more_memory_than_counts():
    X = np.random.default_rng(0).random((1500, 20))
    out = np.empty((1500, 1500))
    tracemalloc.start()
    INTERSECTION.gram(X, out=out, n_jobs=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < out.nbytes / 2  # the levels would take 15 times that matrix


def test_a_query_between_beyond_and_outside_the_training_values():
    mapper = kelpy.FeatureMapper(INTERSECTION)
    training = mapper.fit_transform([{"a": 2, "b": 1}, {"a": 6}])
    assert mapper.get_feature_names_out().tolist() == ["a, from 0 to 2", "a, from 2 to 6", "b, from 0 to 1"]
    queries = mapper.transform([{"a": 0.5}, {"a": 3, "b": 7}, {"a": 9, "c": 1}])
    assert_close((queries @ training.T).toarray(), [[0.5, 0.5], [3, 3], [2, 6]])


def test_a_negative_feature_is_named():
    with pytest.raises(ValueError, match=r"sample 1.*debt is negative"):
        INTERSECTION.gram([{"a": 1}, {"a": 2, "debt": -1}])


@pytest.mark.parametrize(
    "base", [kelpy.SubSetTreeKernel(), LINEAR.normalized(), 2 * LINEAR, INTERSECTION], ids=repr
)
def test_a_base_without_counts_is_refused(base):
    with pytest.raises(TypeError, match="needs a base that counts fixed features"):
        kelpy.IntersectionKernel(base).gram([])


def test_minmax_is_right_where_a_sum_of_minima_overflows():
    X = np.array([[1, 0.5, 1], [1, 1, 1], [0.1, 0, 0]]) * 1e308
    expected = [[1, 2.5 / 3, 0.1 / 2.5], [2.5 / 3, 1, 0.1 / 3], [0.1 / 2.5, 0.1 / 3, 1]]
    kernel = kelpy.TanimotoKernel(INTERSECTION)
    assert_close(kernel.gram(X), expected)
    assert_close(kernel.gram(X[:2], X), expected[:2])


def test_tanimoto_is_right_where_the_raw_values_leave_float64():
    X = [[scale * a, scale * b] for scale in (0, 1e-200, 1, 1e150, 1e200) for a, b in ((1, 2), (3, 0.5))]

    def dot(x, y):
        return sum(Fraction(a) * Fraction(b) for a, b in zip(x, y, strict=True))

    expected = np.array([[float(dot(x, y) / (dot(x, x) + dot(y, y) - dot(x, y) or 1)) for y in X] for x in X])
    kernel = kelpy.TanimotoKernel(LINEAR)
    for found in kernel.gram(X), kernel.gram(X, X.copy()), [[kernel.value(x, y) for y in X] for x in X]:
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-300)


def test_optimal_assignment_has_grakels_sum(public_data):
    kernel = kelpy.IntersectionKernel(kelpy.WeisfeilerLehmanKernel())
    assert kernel.gram(kelpy.read(public_data / "graphs/MUTAG")).sum() == 1_402_208
