"""KernelSearchCV against scikit-learn's GridSearchCV, and the matrices that it computes."""

import random
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import samples
from helpers import assert_close
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

import kelpy
from kelpy.sklearn import KernelClassifier, KernelRegressor, KernelSearchCV
from kelpy.sklearn.search import tables
from kelpy.sklearn.search.spares import Spares

_rng = random.Random(0)
LABELS = np.array([_rng.choice("xyz") for _ in range(45)])
TARGETS = np.array([ord(label) % 3 + _rng.random() for label in LABELS])
X = [
    {
        "tree": kelpy.Tree("S", [samples.tree(_rng, 2), kelpy.Tree(_rng.choice([label, label, "x"]), ["w"])]),
        "bow": {"own": target + _rng.random(), "noise": 3 * _rng.random()},
    }
    for label, target in zip(LABELS, TARGETS, strict=True)
]
TREES = kelpy.SubSetTreeKernel("tree", lam=0.6).normalized()
SUM = TREES + kelpy.RbfKernel(kelpy.LinearKernel("bow"))
GRID = {
    "C": [0.3, 7],
    "kernel__kernels__0__base__lam": np.array([0.2, 0.9]),
    "kernel__kernels__1__gamma": [0.05, 2],
    "kernel__weights": [[1, 0.2], [0.3, 1.5]],
}


@pytest.fixture
def computed(monkeypatch):
    """How often each kernel's matrix of all the samples is computed."""
    counts = Counter()
    original = tables.Table.__init__

    def counting(self, kernel, samples, spares):
        if "<a table" not in repr(kernel):  # or it only combines those that are counted
            counts[repr(kernel)] += 1
        original(self, kernel, samples, spares)

    monkeypatch.setattr(tables.Table, "__init__", counting)
    return counts


def assert_same_search(estimator, grid, X, y, fit=(), own=(), **options):
    options = {"cv": 3} | options
    ours = KernelSearchCV(estimator, grid, **options, **dict(own)).fit(X, y, **dict(fit))
    theirs = GridSearchCV(estimator, grid, **options).fit(X, y, **dict(fit))
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name in theirs.cv_results_:
        if name.startswith(("split", "mean_t")):
            np.testing.assert_allclose(ours.cv_results_[name], theirs.cv_results_[name], atol=2e-3)
    attributes = {name for name in vars(theirs) if name.endswith("_") and name[0] != "_"}
    assert attributes <= vars(ours).keys()
    return ours, theirs


@pytest.mark.parametrize("estimator", [SVC(kernel=SUM), KernelClassifier(SUM), SVR(kernel=SUM)], ids=type)
def test_the_results_are_grid_searchs_from_three_matrices(computed, estimator):
    y = TARGETS if isinstance(estimator, SVR) else LABELS
    ours, theirs = assert_same_search(estimator, GRID, X, y, return_train_score=True)
    assert len(set(theirs.cv_results_["mean_test_score"])) > 3
    assert ours.best_params_ == theirs.best_params_
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    assert list(computed.values()) == [1, 1, 1]


@pytest.mark.parametrize("form", [kelpy.Dataset, pd.DataFrame, iter])
def test_any_collection(form):
    search = KernelSearchCV(SVC(kernel=SUM), {"C": [0.3, 7]}, cv=3)
    expected = clone(search).fit(X, LABELS).cv_results_["mean_test_score"]
    assert_close(search.fit(form(X), LABELS).cv_results_["mean_test_score"], expected)


def test_groups_weights_and_several_metrics():
    fit = {"groups": np.arange(45) % 4, "sample_weight": np.linspace(0.1, 3, 45)}
    options = {"scoring": ["roc_auc", "accuracy"], "refit": "roc_auc", "cv": GroupKFold(3)}
    for estimator in SVC(kernel=SUM), KernelClassifier(SUM):
        ours, theirs = assert_same_search(estimator, {"C": [0.3, 7]}, X, LABELS == "x", fit, **options)
        assert ours.scorer_.keys() == theirs.scorer_.keys()


def test_a_scorer_sees_the_samples_and_may_ask_about_others():
    def scorer(model, samples, y):
        return samples[0]["bow"]["noise"] + model.predict(samples).mean() + model.predict(X[:2]).sum()

    assert_same_search(SVR(kernel=SUM), {"C": [0.3, 7]}, X, TARGETS, scoring=scorer)


def test_a_latent_kernel_is_fitted_within_each_fold(computed):
    latent = kelpy.LatentSemanticKernel(TREES)
    grid = {"kernel__n_components": [1, 3, 8]}
    _, theirs = assert_same_search(KernelClassifier(latent), grid, X, LABELS == "x", scoring="roc_auc")
    assert len(set(theirs.cv_results_["mean_test_score"])) == 3
    assert computed.total() == 1
    assert KernelSearchCV(SVC(kernel=latent), grid, cv=3).fit(X, LABELS).predict(X).shape == (45,)


def test_a_latent_kernel_inside_a_pair_kernel_has_no_table(computed):
    kernel = kelpy.UncrossedPairwiseSumKernel(kelpy.LatentSemanticKernel(TREES, n_components=3))
    pairs = [kelpy.Pair(a, b) for a, b in zip(X, X[::-1], strict=True)]
    assert_same_search(KernelClassifier(kernel), {"C": [0.3, 7]}, pairs, LABELS == "x", scoring="roc_auc")
    assert not computed


@pytest.mark.parametrize(("n_matrices", "n_computed"), [(0.1, 0), (3, 5), (4, 3)])
def test_a_small_budget_changes_only_what_is_computed_again(computed, n_matrices, n_computed):
    grid = {"kernel__kernels__0__base__lam": [0.2, 0.9], "kernel__weights": [[1, 0.2]]}
    grids = [grid, grid | {"kernel__weights": [[0.3, 1.5]]}]
    own = {"max_bytes": n_matrices * 8 * 45**2, "n_jobs": 1}
    assert_same_search(SVC(kernel=SUM), grids, X, LABELS, own=own)
    assert computed.total() == n_computed


def test_the_budget_holds():
    vectors = np.random.default_rng(0).random((900, 2))
    table = 8 * 900**2
    kernels = [kelpy.LinearKernel().normalized() + k for k in (1, 2, 3)] + [kelpy.LinearKernel()]
    search = KernelSearchCV(SVC(), {"kernel": kernels}, refit=False, n_jobs=4, max_bytes=2 * table)
    tracemalloc.start()
    search.fit(vectors, vectors[:, 0] > vectors[:, 1])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2.5 * table


def test_memory_is_lent_again_only_when_its_last_view_is_gone():
    spares = Spares()
    view = spares.matrix(6, 5)[2:].T[1]
    address = view.base.ctypes.data
    other = spares.matrix(6, 5)
    assert not np.shares_memory(view, other)
    del view
    assert spares.matrix(4, 7).ctypes.data == address
    assert spares.matrix(7, 7).shape == (7, 7)


def test_folds_of_any_size_with_repeated_samples():
    rng = np.random.default_rng(0)
    folds = [(rng.integers(45, size=n), rng.integers(45, size=20)) for n in (30, 300, 40)]
    assert_same_search(SVR(kernel=SUM), {"kernel__weights": [[1, 0.2], [0.3, 1.5]]}, X, TARGETS, cv=folds)


@pytest.mark.parametrize("name", ["y", "sample_weight"])
def test_a_target_or_a_weight_that_is_nan_is_refused(name):
    given = {"y": TARGETS.copy(), "sample_weight": np.ones(45)}
    given[name][0] = np.nan
    search = KernelSearchCV(SVR(kernel=SUM), {"C": [2]}, cv=[(range(30), range(30, 45))], refit=False)
    with pytest.raises(ValueError, match=f"{name} contains NaN"):
        search.fit(X, **given)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_parts_whose_raw_values_leave_float64(scale):
    vectors = np.random.default_rng(0).random((45, 3)) + (LABELS == "x")[:, None] * [0.5, 0, 0]
    kernel = (0.5 * kelpy.LinearKernel()).normalized()
    ours, _ = assert_same_search(
        SVC(kernel=kernel), {"C": [30]}, vectors * scale, LABELS == "x", scoring="roc_auc"
    )
    assert ours.best_score_ > 0.7


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_a_setting_that_fails_gets_the_error_score():
    search = KernelSearchCV(SVC(kernel=TREES), {"kernel__base__lam": [2, 0.5]}, cv=3)
    with pytest.warns(FitFailedWarning, match="3 of the 6 fits failed.*lam"):
        search.fit(X, LABELS)
    assert np.isnan(search.cv_results_["mean_test_score"][0])
    assert search.best_index_ == 1
    with pytest.raises(ValueError, match="lam"):
        search.set_params(error_score="raise").fit(X, LABELS)


def test_scikit_learns_own_kernels_may_be_in_the_grid():
    vectors = np.array([list(x["bow"].values()) for x in X])
    assert_same_search(SVC(), {"kernel": ["rbf", kelpy.LinearKernel() ** 2]}, vectors, LABELS)


def test_an_estimator_without_a_kernel_is_refused():
    with pytest.raises(TypeError, match="Pipeline lacks: use scikit-learn's GridSearchCV"):
        KernelSearchCV(make_pipeline(SVC(kernel=SUM)), {"svc__C": [1]}).fit(X, LABELS)


def test_a_search_says_what_to_save(tmp_path):
    search = KernelSearchCV(KernelClassifier(SUM), {"C": [1]}, cv=2).fit(X, LABELS)
    with pytest.raises(TypeError, match="save its best_estimator_"):
        kelpy.save(search, tmp_path / "model")
    kelpy.save(search.best_estimator_, tmp_path / "model")
    assert_close(kelpy.load(tmp_path / "model").decision_function(X), search.decision_function(X))


def test_classes_that_differ_only_in_an_attribute_are_different_kernels():
    def kernel_on(feature):
        class OneFeature(kelpy.FeatureKernel):
            name = feature

            def count(self, sample):
                return {"": sample["bow"][self.name]}

        return OneFeature()

    assert_same_search(SVR(kernel=SUM), {"kernel": [kernel_on("own"), kernel_on("noise")]}, X, TARGETS)


def test_a_latent_kernel_sees_no_sample_without_weight():
    frame = pd.DataFrame([sample["bow"] for sample in X])
    weights = (frame["noise"] < 1.5).to_numpy(float)
    model = KernelRegressor(kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=1))
    ours, _ = assert_same_search(model, {"C": [1, 3]}, frame, TARGETS, fit={"sample_weight": weights})
    assert list(ours.feature_names_in_) == ["own", "noise"]


@pytest.mark.parametrize(("name", "value"), [("solver", "Linear"), ("C", np.inf), ("epsilon", -1)])
def test_a_setting_is_refused_as_its_own_fit_would_refuse_it(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        KernelSearchCV(KernelRegressor(TREES), {name: [value]}, cv=2, refit=False).fit(X, TARGETS)


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_threads_change_no_score(solver):
    """With more features than samples, LIBLINEAR draws on a generator that the whole process shares."""
    vectors = np.random.default_rng(0).normal(size=(300, 600))
    targets = vectors[:, :5].sum(axis=1)
    model = KernelRegressor(kelpy.LinearKernel().normalized(), solver=solver)

    def scores(n_jobs):
        search = KernelSearchCV(model, {"C": [1, 3, 10]}, cv=4, refit=False, n_jobs=n_jobs)
        return search.fit(vectors, targets).cv_results_["mean_test_score"].tolist()

    assert scores(n_jobs=4) == scores(n_jobs=1)


def test_a_search_explains_with_its_best_model():
    search = KernelSearchCV(KernelClassifier(TREES), {"C": [0.3, 7]}, cv=2)
    with pytest.raises(NotFittedError):
        search.explain(X[0])
    parts = search.fit(X, LABELS).explain(X[0], label="y")
    assert parts.value + parts.intercept == pytest.approx(search.decision_function(X[:1])[0, 1])
    with pytest.raises(TypeError, match="only a KernelClassifier"):
        KernelSearchCV(SVC(kernel=TREES), {"C": [1]}, cv=2).fit(X, LABELS).explain(X[0])
