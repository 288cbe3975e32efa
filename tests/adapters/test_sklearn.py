"""scikit-learn's learners and tools, on structures."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
import samples
from catalogue import CASES
from helpers import assert_close
from sklearn.base import clone
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, LinearSVC

import kelpy
from kelpy.sklearn import GaussianProcessKernel, GramTransformer, KernelClassifier

KERNEL = kelpy.PartialTreeKernel(lam=0.6, mu=0.5).normalized()
LABELS = np.array(["x", "y", "z"] * 12)
TARGETS = np.array([0.5, -1, 2] * 12)
_rng = random.Random(0)
TREES = [kelpy.Tree("S", [samples.tree(_rng, 1), kelpy.Tree(name, [name] * 3)]) for name in LABELS]
GRAM = KERNEL.gram(TREES)


@pytest.fixture(
    params=[list, lambda X: np.array(X, object), pd.Series, kelpy.Dataset],
    ids=["list", "array", "Series", "Dataset"],
)
def X(request):
    return request.param(TREES)


def test_svms_take_the_kernel_itself(X):
    for learner, y in (SVC, LABELS), (SVR, TARGETS):
        model = pickle.loads(pickle.dumps(learner(kernel=KERNEL).fit(X[:24], y[:24])))
        expected = learner(kernel="precomputed").fit(GRAM[:24, :24], y[:24]).score(GRAM[24:, :24], y[24:])
        assert model.score(X[24:], y[24:]) == pytest.approx(expected)
        assert expected > 0.7


def test_cross_validation(X):
    for model in SVC(kernel=KERNEL), KernelClassifier(KERNEL):
        assert cross_val_score(model, X, LABELS, cv=3, error_score="raise").tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "make", [samples.example, samples.pair, samples.graph, samples.sequence, samples.relation]
)
def test_other_samples_pass_through_an_svm(make, rng):
    kernel = next(case.kernel for case in CASES.values() if case.sample is make).normalized()
    X = samples.many(make, rng, len(LABELS))
    expected = cross_val_score(SVC(kernel="precomputed"), kernel.gram(X), LABELS, cv=2)
    assert_close(cross_val_score(SVC(kernel=kernel), X, LABELS, cv=2, error_score="raise"), expected)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_grid_search_reaches_inside_a_sum(X, n_jobs):
    kernel = kelpy.RbfKernel(kelpy.SubTreeKernel()) + 0.001 * kelpy.PartialTreeKernel()
    grid = {"kernel__kernels__0__gamma": [1e4, 0.05], "kernel__kernels__0__base__lam": [0.3, 0.6]}
    search = GridSearchCV(SVR(kernel=kernel, C=10), grid, cv=3, n_jobs=n_jobs, error_score="raise").fit(
        X, TARGETS
    )
    assert len(set(search.cv_results_["mean_test_score"][2:])) == 2
    assert search.best_estimator_.kernel.kernels[0].gamma == 0.05
    assert kernel.kernels[0].gamma == 1


def test_a_clone_has_the_same_parameters(case):
    assert repr(clone(case.kernel)) == repr(case.kernel)


def test_a_clone_shares_the_word_vectors():
    assert clone(SVC(kernel=CASES["lexical"].kernel)).kernel.similarity.vectors is samples.VECTORS


def test_the_transformer_feeds_precomputed_estimators(X):
    ridge = make_pipeline(GramTransformer(KERNEL), KernelRidge(kernel="precomputed")).fit(
        X[:24], TARGETS[:24]
    )
    expected = KernelRidge(kernel="precomputed").fit(GRAM[:24, :24], TARGETS[:24]).predict(GRAM[24:, :24])
    assert_close(pickle.loads(pickle.dumps(ridge)).predict(X[24:]), expected)
    points = make_pipeline(GramTransformer(KERNEL), KernelPCA(2, kernel="precomputed")).fit_transform(X)
    assert_close(points, KernelPCA(2, kernel="precomputed").fit_transform(GRAM))
    clustering = SpectralClustering(3, affinity="precomputed", random_state=0)
    assert adjusted_rand_score(make_pipeline(GramTransformer(KERNEL), clustering).fit_predict(X), LABELS) == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_gaussian_processes(X):
    kernel = GaussianProcessKernel(KERNEL)
    mean, deviation = (
        GaussianProcessRegressor(kernel, alpha=0.1).fit(X[:24], TARGETS[:24]).predict(X[24:], return_std=True)
    )
    weights = np.linalg.solve(GRAM[:24, :24] + 0.1 * np.eye(24), GRAM[:24, 24:])
    assert_close(mean, TARGETS[:24] @ weights)
    assert_close(deviation**2, 1 - (weights * GRAM[:24, 24:]).sum(axis=0))
    assert (
        GaussianProcessRegressor(ConstantKernel() * kernel + WhiteKernel()).fit(X, TARGETS).score(X, TARGETS)
        > 0.9
    )
    assert GaussianProcessClassifier(kernel).fit(X, LABELS == "x").score(X, LABELS == "x") == 1


def test_the_classifier_is_weighted_svms_on_their_support_vectors():
    model = KernelClassifier(KERNEL, C=3)
    with pytest.raises(NotFittedError):
        model.predict(TREES)
    model = pickle.loads(pickle.dumps(model.fit(TREES[:30], LABELS[:30])))
    svms = [
        SVC(kernel="precomputed", C=3, class_weight={1: 2}).fit(GRAM[:30, :30], 1 * (name == LABELS[:30]))
        for name in "xyz"
    ]
    assert_close(
        model.decision_function(TREES[30:]).T, [svm.decision_function(GRAM[30:, :30]) for svm in svms]
    )
    assert len(model.index_) == len({k for svm in svms for k in svm.support_}) < 30
    assert model.fit(TREES, LABELS == "y").predict(TREES[:3]).tolist() == [False, True, False]


def test_latent_kernels_are_fitted_inside_our_estimators_and_as_transformers(X):
    latent = kelpy.LatentSemanticKernel(KERNEL, n_components=5)
    for model in (
        KernelClassifier(latent.normalized() + 0.1 * KERNEL),
        make_pipeline(GramTransformer(latent), SVC(kernel="precomputed")),
        make_pipeline(latent, LinearSVC()),
    ):
        assert cross_val_score(model, X, LABELS, cv=2, error_score="raise").tolist() == [1, 1]


def test_the_mapper_in_a_pipeline():
    graphs = [kelpy.Graph([(k, k + 1) for k in range(n % 5 + 1)], n_nodes=6) for n in range(20)]
    search = GridSearchCV(
        make_pipeline(kelpy.WLSubtreeMapper(), LinearSVC(C=100)), {"wlsubtreemapper__n_iter": [0, 2]}, cv=2
    )
    assert search.fit(graphs, np.arange(20) % 5).cv_results_["mean_test_score"].tolist() == [0.2, 1]
