"""Runs scikit-learn's SVMs, on a Gram matrix or on explicit features."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from kelpy._errors import InvalidValueError
from kelpy._types import Matrix, Vector
from kelpy.engine.threads import parallel_map
from kelpy.sklearn.stopping import NORMALIZE, abandonable, fitted_on_gram, warn_if_slow
from kelpy.sklearn.targets import Classes, Lesson

MOST_LINEAR_ITERATIONS = 10_000
LARGEST_SVM_VALUE = float(np.finfo(np.float32).max)  # LIBSVM keeps kernel values in single precision


class Solution(NamedTuple):
    """A row of weights and an intercept for each score. A weight is a training sample's, or a feature's."""

    weights: Matrix
    intercepts: Vector


def _stacked(solutions: list[Solution]) -> Solution:
    weights, intercepts = zip(*solutions, strict=True)
    return Solution(np.concatenate(weights), np.concatenate(intercepts))


def _solve(svm: Any, matrix: Any, y: NDArray[Any], sample_weights: Vector) -> Solution:
    width = matrix.shape[1]
    if isinstance(svm, LinearSVC | LinearSVR):
        abandonable(lambda: svm.fit(matrix, y, sample_weight=sample_weights))
        return Solution(svm.coef_.reshape(1, width), svm.intercept_)
    try:
        fitted = fitted_on_gram(svm, matrix, y, sample_weights)
    except ValueError:  # scikit-learn refuses the solution that such values give
        if (largest := abs(matrix.diagonal()).max()) > LARGEST_SVM_VALUE:
            cause = f"the kernel's values reach {largest:.3g}, which is too large for an SVM"
            raise InvalidValueError(f"{cause}: {NORMALIZE}") from None
        raise
    weights = np.zeros((1, width))
    weights[:, fitted.support_] = fitted.dual_coef_
    return Solution(weights, fitted.intercept_)


def _warn_if_features_are_slow(features: Any, cost: float) -> None:
    values = features if isinstance(features, np.ndarray) else features.data
    warn_if_slow(features.shape[0], float(np.vdot(values, values)), cost)


def _one_against_rest(svm: Any, matrix: Any, is_positive: NDArray[np.bool_], weights: Vector) -> Solution:
    width = matrix.shape[1]
    n_positives = np.count_nonzero(is_positive)
    n_negatives = len(is_positive) - n_positives
    if not (n_positives and n_negatives):  # one of several labels, which every sample has or lacks
        return Solution(np.zeros((1, width)), np.array([1.0 if n_positives else -1.0]))
    svm.set_params(class_weight={1: n_negatives / n_positives})
    return _solve(svm, matrix, is_positive.astype(int), weights)


def classify_gram(gram: Matrix, classes: Classes, lesson: Lesson, cost: float) -> Solution:
    warn_if_slow(len(gram), gram.trace(), cost)

    def solve(is_positive: NDArray[np.bool_]) -> Solution:
        return _one_against_rest(SVC(kernel="precomputed", C=cost), gram, is_positive, lesson.weights)

    return _stacked(parallel_map(solve, classes.positives(lesson.y)))


def classify_features(features: Any, classes: Classes, lesson: Lesson, cost: float) -> Solution:
    """One SVM at a time, since LIBLINEAR's threads would share one random generator."""
    _warn_if_features_are_slow(features, cost)
    solutions = []
    for is_positive in classes.positives(lesson.y):
        svm = LinearSVC(C=cost, max_iter=MOST_LINEAR_ITERATIONS, random_state=0)
        solutions.append(_one_against_rest(svm, features, is_positive, lesson.weights))
    return _stacked(solutions)


def regress_gram(gram: Matrix, lesson: Lesson, cost: float, epsilon: float) -> Solution:
    svm = SVR(kernel="precomputed", C=cost, epsilon=epsilon)
    warn_if_slow(len(gram), gram.trace(), cost)
    return _solve(svm, gram, lesson.y, lesson.weights)


def regress_features(features: Any, lesson: Lesson, cost: float, epsilon: float) -> Solution:
    """LIBLINEAR pulls the intercept towards 0, so the targets are centred for it."""
    centre = np.average(lesson.y, weights=lesson.weights)
    svm = LinearSVR(C=cost, epsilon=epsilon, max_iter=MOST_LINEAR_ITERATIONS, random_state=0)
    _warn_if_features_are_slow(features, cost)
    weights, intercepts = _solve(svm, features, lesson.y - centre, lesson.weights)
    return Solution(weights, intercepts + centre)
