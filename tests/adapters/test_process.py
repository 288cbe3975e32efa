"""Gaussian processes that learn a kernel's parameters."""

import pickle

import numpy as np
import pytest
import samples
from helpers import assert_close
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel

import kelpy
from kelpy.sklearn import GaussianProcessKernel

SIX_DIGITS = 1e-7


def chain(depth):
    return "(a " * depth + "b" + ")" * depth


@pytest.mark.parametrize("lam", [0.3, 1 - 1e-9, 1])
def test_the_gradient_has_six_digits_up_to_the_end_of_the_domain(lam):
    """The chains share a leaf, and one subtree of each size up to the smaller's."""
    depths = [1, 7, 80]
    kernel = GaussianProcessKernel(kelpy.SubTreeKernel(lam=lam), {"lam": (0.01, 1)})
    _, gradient = kernel(list(map(chain, depths)), eval_gradient=True)
    expected = [[lam + sum(m * lam**m for m in range(1, min(a, b) + 1)) for a in depths] for b in depths]
    np.testing.assert_allclose(gradient[:, :, 0], expected, rtol=SIX_DIGITS)


def test_the_gradient_of_weights_and_gamma():
    X = np.random.default_rng(0).random((5, 3))
    linear = kelpy.LinearKernel()
    both = kelpy.LinearKernelCombination([linear, kelpy.RbfKernel(linear, gamma=0.7)])
    kernel = GaussianProcessKernel(both, {"kernels__1__gamma": (0.1, 9), "weights": (0.01, 100)})
    assert_close(np.exp(kernel.theta), [0.7, 1, 1])
    assert_close(np.exp(kernel.bounds), [[0.1, 9], [0.01, 100], [0.01, 100]])
    kernel.theta = np.log([0.6, 2, 3])
    assert both.weights is None
    squares = ((X[:, None] - X) ** 2).sum(axis=2)
    rbf = 3 * np.exp(-0.6 * squares)
    gram, gradient = kernel(X, eval_gradient=True)
    assert_close(gram, 2 * X @ X.T + rbf)
    np.testing.assert_allclose(gradient, np.dstack([-0.6 * squares * rbf, 2 * X @ X.T, rbf]), atol=1e-8)


def test_a_process_recovers_the_decays_the_scale_and_the_noise(rng):
    X = kelpy.Dataset([samples.tree(rng, 3) for _ in range(60)])
    truth = 4 * kelpy.PartialTreeKernel(lam=0.7, mu=0.2).normalized().gram(X) + 0.1 * np.eye(60)
    y = np.linalg.cholesky(truth) @ np.random.default_rng(0).normal(size=(60, 2000))
    bounds = {"base__lam": (0.01, 1), "base__mu": (0.01, 1)}
    own = GaussianProcessKernel(kelpy.PartialTreeKernel(lam=0.3, mu=0.6).normalized(), bounds)
    process = GaussianProcessRegressor(ConstantKernel() * own + WhiteKernel()).fit(X, y)
    np.testing.assert_allclose(np.exp(process.kernel_.theta), [4, 0.7, 0.2, 0.1], rtol=0.15)
    assert process.kernel_.k1.k2.kernel.base.mu == pytest.approx(0.2, rel=0.15)
    assert own.kernel.base.mu == 0.6


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_classifier_learns_from_ragged_sequences_in_a_dataset():
    X = kelpy.Dataset([["a", "b"], ["a", "b", "b"], ["c", "d", "d"], ["c", "d"]])
    kernel = GaussianProcessKernel(kelpy.SequenceKernel(lam=0.3), {"lam": (0.1, 1)})
    process = GaussianProcessClassifier(kernel).fit(X, [0, 0, 1, 1])
    assert process.kernel_.kernel.lam > 0.3
    assert process.predict(X).tolist() == [0, 0, 1, 1]


def test_equality_cloning_and_pickling():
    kernel = GaussianProcessKernel(kelpy.SubTreeKernel(), {"lam": (0.1, 1)})
    assert clone(kernel) == kernel == pickle.loads(pickle.dumps(kernel))
    assert clone(kernel).set_params(kernel__lam=0.5) != kernel
    assert clone(kernel).set_params(bounds={"lam": (0.2, 1)}) != kernel


@pytest.mark.parametrize(
    ("kernel", "bounds", "message"),
    [
        (kelpy.SubTreeKernel().normalized(), {"lam": (0.1, 1)}, "lacks.*base__lam"),
        (kelpy.SubTreeKernel(), {"lam": (0, 1)}, "0 < low < high"),
        (kelpy.SubTreeKernel(), {"lam": 0.5}, "0 < low < high"),
        (kelpy.SubTreeKernel(), {"lam": (0.1, 2)}, "bounds of lam"),
        (kelpy.SubTreeKernel(), [(0.1, 1)], "must be a dict"),
        (kelpy.SubTreeKernel(), {"include_leaves": (0.1, 1)}, "positive number"),
        (kelpy.SubTreeKernel() ** 2, {"b": (0.1, 1)}, "positive number"),
        (kelpy.PartialTreeKernel(max_length=3), {"max_length": (1, 5)}, "bounds of max_length"),
        (kelpy.LatentSemanticKernel(kelpy.SubTreeKernel()), {"base__lam": (0.1, 1)}, "keeps its fit"),
    ],
)
def test_what_cannot_be_learned_is_refused_by_name(kernel, bounds, message):
    with pytest.raises((TypeError, ValueError), match=message):
        GaussianProcessRegressor(GaussianProcessKernel(kernel, bounds)).fit(["(a b)", "(c d)"], [0, 1])
