"""Vectors, the operators, parameters, and values at the edge of float64."""

import functools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import samples
from helpers import assert_close
from scipy import sparse

import kelpy

LINEAR = kelpy.LinearKernel()


def bushy(depth):
    return functools.reduce(
        lambda tree, k: kelpy.Tree(f"n{k}", [tree, tree]), range(depth), kelpy.Tree("a", ["b"])
    )


def test_every_form_of_vectors_gives_one_matrix():
    X = np.array([[1, 0, 2], [0, 0, 0], [3, -4, 0]])
    forms = [X, X.astype(np.float32), X.tolist(), np.asfortranarray(X), pd.DataFrame(X), sparse.coo_array(X)]
    forms.append(sparse.csr_matrix(([1, 1, 1, -4, 3], [2, 0, 2, 1, 0], [0, 3, 3, 5])))  # unsorted, repeated
    for rows in forms:
        for columns in forms:
            assert_close(LINEAR.gram(rows, columns), X @ X.T)


@pytest.mark.parametrize(
    ("X", "Y", "cause"),
    [
        ([[1, 2], [1, np.nan]], None, "sample 1: a feature is NaN"),
        ([{"a": 1}], [{"a": 1}, {"a": np.inf}], "sample 1 of Y: a feature is NaN or infinite"),
        ([[1, 2], [1, 2, 3]], None, "sample 1: it has 3 features"),
        (np.ones((1, 2)), [{"a": 1}], "named features"),
        (np.ma.array([[1, 2], [1, 999]], mask=[[0, 0], [0, 1]]), None, "sample 1: a feature is NaN"),
        (np.ones(3), None, "put it in a list"),
    ],
)
def test_bad_vectors_are_refused(X, Y, cause):
    with pytest.raises(ValueError, match=cause):
        LINEAR.gram(X, Y)


def test_named_columns_must_agree():
    frame = pd.DataFrame({"a": [1.0], "b": [2.0]})
    index, swapped = pickle.loads(pickle.dumps(LINEAR.index(frame))), frame[["b", "a"]]
    assert [index.gram(X).item() for X in (frame, frame.to_numpy(), [frame.iloc[0]])] == [5, 5, 5]
    for X in swapped, [swapped.iloc[0]], kelpy.Dataset(swapped):
        with pytest.raises(ValueError, match="the column 'b' where the other side has 'a'"):
            index.gram(X)


def test_the_operators(rng):
    X = np.array(samples.many(samples.dense_vector, rng, 5))
    a, b = LINEAR, kelpy.RbfKernel(LINEAR, gamma=0.3)
    A, B = a(X), b(X)
    assert_close((np.float64(2) * a + b * 3 + a / 4 + 1.5)(X), 2.25 * A + 3 * B + 1.5)
    assert_close(((a * b) ** 3)(X), (A * B) ** 3)
    assert sum([a, 2 * (b + 3 * a)]).get_params(deep=False) == {"kernels": [a, b, a], "weights": [1, 2, 6]}
    assert (a * (b * a)).kernels == [a, b, a]
    with pytest.raises(ValueError, match="weight"):
        a + -1 * b


def test_nested_parameters():
    kernel = kelpy.PartialTreeKernel("grct").normalized() + 0.5 * LINEAR
    assert kernel.set_params(kernels__0__base__lam=0.7, kernels__1=kelpy.SubTreeKernel()) is kernel
    assert kernel.get_params()["kernels__0__base__lam"] == 0.7
    assert repr(kernel) == (
        "LinearKernelCombination([NormalizationKernel(PartialTreeKernel('grct', lam=0.7)), SubTreeKernel()], "
        "weights=[1.0, 0.5])"
    )
    assert kernel._repr_html_().count("<div") == 4
    with pytest.raises(ValueError, match="did you mean 'kernels__0__base__lam'"):
        kernel.set_params(kernels__0__base__lambda=1)


def test_normalization_works_beyond_the_range_of_a_product_and_of_float32():
    kernel, trees = kelpy.SubSetTreeKernel(lam=1), [bushy(9), "(a b)"]
    assert kernel.value(trees[0], trees[0]) > 1e154
    assert kernel.normalized().gram(trees, dtype=np.float32).diagonal().tolist() == [1, 1]
    with pytest.raises(OverflowError, match="sample 0 against sample 0 does not fit float32"):
        kernel.gram(trees, dtype=np.float32)


@pytest.mark.parametrize("wrap", [lambda k: k, kelpy.RbfKernel, lambda k: k + k, lambda k: k**2])
def test_an_overflow_names_the_sample_and_the_remedy(wrap):
    kernel, trees = wrap(kelpy.SubSetTreeKernel(lam=1)), ["(a b)", bushy(11)]
    for call in kernel.gram, kernel.diag:
        with pytest.raises(OverflowError, match=r"sample 1\b.*lower lam"):
            call(trees)


def test_equal_large_trees_are_at_no_distance():
    assert (kelpy.RbfKernel(kelpy.PartialTreeKernel(lam=0.9, mu=0.95)).gram([bushy(6)] * 9) == 1).all()


def test_near_vectors_far_from_the_origin_keep_their_distance():
    for X in [[1e7], [1e7 + 1]], [[1e7, 0], [1e7, 1]]:
        assert_close([kelpy.RbfKernel(LINEAR).gram(X)[0, 1], kelpy.RbfKernel(LINEAR).value(*X)], np.exp(-1))


def test_a_deep_expression_takes_a_few_tiles():
    X, kernel = np.random.default_rng(0).random((2048, 2)), LINEAR
    for _ in range(12):
        kernel = LINEAR + kelpy.RbfKernel(LINEAR * kernel.normalized())
    out, tile = np.empty((2048, 2048)), 8 * 1024**2
    tracemalloc.start()
    try:
        kernel.gram(X, out=out, n_jobs=1)
        assert tracemalloc.get_traced_memory()[1] < 4 * tile
    finally:
        tracemalloc.stop()


def test_a_subclass_must_define_value():
    with pytest.raises(TypeError, match="must define value"):
        type("Lazy", (kelpy.Kernel,), {})().gram([1])
    with pytest.raises(TypeError, match="cannot override value"):
        type("Ignored", (kelpy.LinearKernel,), {"value": lambda self, x, y: 0})
