"""Our estimators, for the folds of a matrix that a search has computed already."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from kelpy import _checks
from kelpy._types import Matrix, Vector
from kelpy.engine.threads import job
from kelpy.sklearn.solvers import classify_gram, regress_gram
from kelpy.sklearn.targets import Classes, Lesson, checked_labels, checked_targets


class OneAgainstRest(ClassifierMixin, BaseEstimator):
    """`KernelClassifier` for a matrix that is computed already. `kernel` is there for those who ask."""

    def __init__(self, C: float = 1, *, kernel: str = "precomputed", n_jobs: int | None = None) -> None:
        self.C = C
        self.kernel = kernel
        self.n_jobs = n_jobs

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        cost = _checks.positive("C", self.C)
        lesson = Lesson.of(len(X), checked_labels(y), sample_weight)
        classes = Classes.of(lesson.y)
        with job(self.n_jobs):
            solution = classify_gram(lesson.part_of(X), classes, lesson, cost)
        self.classes_, self.multilabel_ = classes
        self.weights_ = np.zeros((len(solution.weights), len(X)))
        self.weights_[:, lesson.positions] = solution.weights
        self.intercept_ = solution.intercepts
        return self

    def decision_function(self, X: Matrix) -> Matrix:
        check_is_fitted(self)
        return Classes(self.classes_, self.multilabel_).decisions(X @ self.weights_.T + self.intercept_)

    def predict(self, X: Matrix) -> NDArray[Any]:
        decisions = self.decision_function(X)
        return Classes(self.classes_, self.multilabel_).predictions(decisions)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.classifier_tags.multi_label = True
        return tags


class PrecomputedSVR(RegressorMixin, BaseEstimator):
    """`KernelRegressor` for a matrix that is computed already. `kernel` is there for those who ask."""

    def __init__(self, C: float = 1, *, epsilon: float = 0.1, kernel: str = "precomputed") -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        cost = _checks.positive("C", self.C)
        epsilon = _checks.real("epsilon", self.epsilon, 0)
        lesson = Lesson.of(len(X), checked_targets(y), sample_weight)
        weights, self.intercept_ = regress_gram(lesson.part_of(X), lesson, cost, epsilon)
        self.weights_ = np.zeros(len(X))
        self.weights_[lesson.positions] = weights[0]
        return self

    def predict(self, X: Matrix) -> Vector:
        check_is_fitted(self)
        return X @ self.weights_ + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags
