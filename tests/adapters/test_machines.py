"""The classifier and the regressor, against scikit-learn's SVMs on the plain kernel's values."""

import random
from functools import partial

import numpy as np
import pandas as pd
import plain
import pytest
import samples
from helpers import assert_close
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

import kelpy
from kelpy import _memory
from kelpy.sklearn import KernelClassifier, KernelRegressor

KERNEL = kelpy.SubSetTreeKernel(lam=0.6).normalized()
LABELS = np.array(["x", "y", "z"] * 10)
TARGETS = np.array([100.5, 99, 102] * 10)
SEVERAL = np.column_stack([LABELS == "x", LABELS != "z"]).astype(int)
WEIGHTS = np.resize([0.3, 2, 0, 1, 0.05], 30)
KEPT = np.flatnonzero(WEIGHTS)
_rng = random.Random(1)
TREES = [kelpy.Tree("S", [samples.tree(_rng, 1), kelpy.Tree(name, [name] * 3)]) for name in LABELS]
GRAM = plain.gram(plain.normalized(partial(plain.subset_tree, lam=0.6)), TREES)
_values, _vectors = np.linalg.eigh(GRAM)
FEATURES = _vectors * _values.clip(min=0) ** 0.5

near = partial(np.testing.assert_allclose, atol=5e-3)  # the solvers' own tolerance


def reference(solver, is_positive):
    own = is_positive[KEPT].astype(int)
    options = {"C": 3, "class_weight": {1: (1 - own).sum() / own.sum()}}
    if solver == "linear":
        return LinearSVC(**options).fit(FEATURES[KEPT], own, WEIGHTS[KEPT]).decision_function(FEATURES)
    svm = SVC(kernel="precomputed", **options).fit(GRAM[np.ix_(KEPT, KEPT)], own, WEIGHTS[KEPT])
    return svm.decision_function(GRAM[:, KEPT])


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_a_classifier_is_a_weighted_svm_for_each_label(solver):
    model = KernelClassifier(KERNEL, 3, solver=solver).fit(TREES, LABELS, WEIGHTS)
    near(model.decision_function(TREES).T, [reference(solver, name == LABELS) for name in "xyz"])
    for y in SEVERAL, sparse.csr_matrix(SEVERAL), SEVERAL.astype(bool).tolist():
        model.fit(TREES, y, WEIGHTS)
        expected = np.column_stack([reference(solver, column == 1) for column in SEVERAL.T])
        near(model.decision_function(TREES), expected)
        assert model.predict(TREES).tolist() == (expected > 0).astype(int).tolist()


def test_a_regressor_is_a_weighted_svm():
    options = {"C": 0.7, "epsilon": 0.2}
    svm = SVR(kernel="precomputed", **options).fit(GRAM[np.ix_(KEPT, KEPT)], TARGETS[KEPT], WEIGHTS[KEPT])
    model = KernelRegressor(KERNEL, **options).fit(TREES, TARGETS, WEIGHTS)
    near(model.predict(TREES), svm.predict(GRAM[:, KEPT]))
    centre = np.average(TARGETS, weights=WEIGHTS)
    svm = LinearSVR(max_iter=10**5, **options).fit(FEATURES[KEPT], TARGETS[KEPT] - centre, WEIGHTS[KEPT])
    model.set_params(solver="linear").fit(TREES, TARGETS, WEIGHTS)
    near(model.predict(TREES), svm.predict(FEATURES) + centre)
    assert not hasattr(model, "index_")


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("y", [LABELS, LABELS == "y", SEVERAL, TARGETS], ids=["3", "2", "several", "numbers"])
def test_the_solver_gives_the_same_results_from_a_matrix(y, weights):
    model = KernelRegressor(KERNEL, 3, epsilon=0.3) if y is TARGETS else KernelClassifier(KERNEL, 3)
    gram = KERNEL.gram(TREES)
    solver = model._solver()
    assert solver.kernel == "precomputed" and solver.__sklearn_tags__().input_tags.pairwise
    solver.fit(gram, y, sample_weight=weights)
    model.fit(TREES, y, weights)
    scores = "predict" if y is TARGETS else "decision_function"
    assert_close(getattr(solver, scores)(gram), getattr(model, scores)(TREES))
    assert solver.score(gram, y) == pytest.approx(model.score(TREES, y))


def test_the_fit_is_a_weight_for_each_support_vector_and_score():
    model = KernelClassifier(KERNEL).fit(TREES, LABELS, WEIGHTS)
    assert model.support_vectors_ == [TREES[k] for k in model.support_]
    expected = GRAM[:, model.support_] @ model.dual_coef_.T + model.intercept_
    assert_close(model.decision_function(TREES), expected)


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_a_label_that_every_sample_has_or_lacks_is_predicted_so(solver):
    y = np.tile([1, 0], (30, 1))
    assert KernelClassifier(KERNEL, solver=solver).fit(TREES, y).predict(TREES).tolist() == y.tolist()


def test_a_class_without_weight_is_no_class():
    assert KernelClassifier(KERNEL).fit(TREES, LABELS, LABELS != "y").classes_.tolist() == ["x", "z"]


@pytest.mark.parametrize(
    ("model", "y", "weights", "cause"),
    [
        (KernelClassifier(KERNEL), 2 * SEVERAL, None, "only 0 and 1"),
        (KernelClassifier(KERNEL), LABELS, -WEIGHTS, "negative"),
        (KernelClassifier(KERNEL), LABELS, WEIGHTS[1:], "shape"),
        (KernelClassifier(KERNEL), LABELS, LABELS == "x", "two classes"),
        (KernelClassifier(KERNEL, solver="sgd"), LABELS, None, "solver"),
        (KernelRegressor(KERNEL), LABELS, None, "y must be numbers"),
        (KernelRegressor(KERNEL), TARGETS[1:], None, "30 samples, but 29"),
        (KernelRegressor(KERNEL, epsilon=-1), TARGETS, None, "epsilon"),
    ],
)
def test_bad_input_is_named(model, y, weights, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(TREES, y, weights)


@pytest.mark.parametrize("cls", [KernelClassifier, KernelRegressor])
def test_a_matrix_that_does_not_fit_names_the_linear_solver_which_needs_none(cls, monkeypatch):
    monkeypatch.setattr(_memory, "available_memory", lambda: 1e8)
    y = np.arange(5000) % 2
    X = 2.0 * y[:, None] - 1
    with pytest.raises(MemoryError, match="solver='linear'"):
        cls(kelpy.LinearKernel()).fit(X, y)
    assert cls(kelpy.LinearKernel(), solver="linear").fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("collection", [list, kelpy.Dataset])
def test_calibration_gives_probabilities(collection):
    X = collection(TREES)
    model = CalibratedClassifierCV(KernelClassifier(KERNEL), cv=3, ensemble=False).fit(X, LABELS)
    probabilities = model.predict_proba(X)
    assert_close(probabilities.sum(axis=1), np.ones(30))
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == LABELS.tolist()


def test_several_labels_pass_through_cross_validation():
    assert cross_val_predict(KernelClassifier(KERNEL, 10), TREES, SEVERAL, cv=3).tolist() == SEVERAL.tolist()


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["x", np.nan, "y"], "label of sample 1"),
        (["x", "y", None], "label of sample 2"),
        (pd.Series(["x", None, "y"], dtype="string"), "label of sample 1"),
        ([("x",), ("x", "y"), ()], "MultiLabelBinarizer"),
        ([{"x"}, {"y"}, {"x"}], "MultiLabelBinarizer"),
    ],
)
def test_labels_that_are_missing_or_listed_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        KernelClassifier(KERNEL).fit(TREES[:3], y)


@pytest.mark.parametrize("cls", [KernelClassifier, KernelRegressor])
def test_values_beyond_the_svms_range_get_the_remedy(cls):
    with pytest.raises(ValueError, match=r"reach 9e\+50, which is too large for an SVM: normalize"):
        cls(kelpy.LinearKernel()).fit([[1e25], [-2e25], [3e25]], [0, 1, 0])
