"""Lets scikit-learn's learners take structures. ``SVC(kernel=kernel)`` needs nothing from here."""

from __future__ import annotations

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kelpy import _checks
from kelpy._errors import InvalidValueError, import_extra
from kelpy._types import Matrix, Samples, Vector
from kelpy.engine.threads import job, parallel_map
from kelpy.kernels.base import Kernel, checked_kernel
from kelpy.structures.collection import as_samples, count, take

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin  # noqa: E402
from sklearn.gaussian_process import kernels as process_kernels  # noqa: E402
from sklearn.svm import SVC  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, column_or_1d  # noqa: E402

__all__ = ["GaussianProcessKernel", "GramTransformer", "KernelClassifier"]


def _fitted_copy(kernel: Kernel, samples: Samples) -> Kernel:
    """A copy whose latent kernels are fitted on the samples, as they would have to be after `clone`."""
    own = copy.deepcopy(checked_kernel("kernel", kernel))
    own._fit_latent(samples)
    return own


class GramTransformer(TransformerMixin, BaseEstimator):
    """Maps samples to their kernel values with the training samples, for a "precomputed" estimator."""

    def __init__(self, kernel: Kernel, *, n_jobs: int | None = None) -> None:
        self.kernel, self.n_jobs = kernel, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        samples = as_samples(X)
        with job(self.n_jobs):
            self.kernel_ = _fitted_copy(self.kernel, samples)
            self.index_ = self.kernel_.index(samples)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        """The training Gram matrix, which is exactly symmetric."""
        samples = as_samples(X)
        return self.fit(samples).kernel_.gram(samples, n_jobs=self.n_jobs)

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self.index_.gram(X, n_jobs=self.n_jobs)


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """One-vs-rest SVMs on one Gram matrix. Each weights its positive class by negatives / positives.

    It keeps only the support vectors: `support_` has their positions in X, and `dual_coef_` their
    weights, in a row for each of `classes_`.
    """

    def __init__(self, kernel: Kernel, C: float = 1, *, n_jobs: int | None = None) -> None:
        self.kernel, self.C, self.n_jobs = kernel, C, n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        samples, labels, cost = as_samples(X), column_or_1d(y), _checks.positive("C", self.C)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if count(samples) != len(labels):
            raise InvalidValueError(f"there are {count(samples)} samples, but {len(labels)} labels")
        if len(classes) < 2:
            raise InvalidValueError(
                f"a classifier needs two classes or more, but the labels are {classes.tolist()}"
            )
        with job(self.n_jobs):
            kernel = _fitted_copy(self.kernel, samples)
            gram = kernel.gram(samples)
            models = parallel_map(
                lambda code: _one_against_rest(gram, codes == code, cost), [*range(len(classes))]
            )
            weights = np.array([weights for weights, _ in models])
            support = np.flatnonzero(weights.any(axis=0))
            self.index_ = kernel.index(take(samples, support))
        self.kernel_, self.classes_, self.support_ = kernel, classes, support
        self.dual_coef_, self.intercept_ = weights[:, support], np.array([offset for _, offset in models])
        return self

    def decision_function(self, X: Any) -> Matrix:
        """Each class's score; for two classes, the second's less the first's."""
        check_is_fitted(self)
        scores = self.index_.dot(X, self.dual_coef_.T, n_jobs=self.n_jobs) + self.intercept_
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


def _one_against_rest(gram: Matrix, positive: NDArray[np.bool_], cost: float) -> tuple[Vector, float]:
    balance = {1: (~positive).sum() / positive.sum()}
    model = SVC(kernel="precomputed", C=cost, class_weight=balance).fit(gram, positive.astype(int))
    weights = np.zeros(len(gram))
    weights[model.support_] = model.dual_coef_[0]
    return weights, model.intercept_[0]


class GaussianProcessKernel(process_kernels.GenericKernelMixin, process_kernels.Kernel):
    """A kelpy kernel for scikit-learn's Gaussian processes, which keep its parameters fixed.

    To learn a scale or the noise, multiply it by a `ConstantKernel` or add a `WhiteKernel`. A latent
    kernel inside it must be fitted first, and keeps that fit.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        gram = checked_kernel("kernel", self.kernel).gram(X, Y)
        return (gram, np.empty((*gram.shape, 0))) if eval_gradient else gram

    def diag(self, X: Any) -> Vector:
        return checked_kernel("kernel", self.kernel).diag(X)

    def is_stationary(self) -> bool:
        return False

    def __sklearn_clone__(self) -> GaussianProcessKernel:
        return copy.deepcopy(self)  # a process clones its kernel at every step, and never fits it

    def __repr__(self) -> str:
        return f"GaussianProcessKernel({self.kernel!r})"
