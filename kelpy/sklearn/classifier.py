"""A classifier that keeps only its support vectors."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._types import Matrix, SampleCollection, Vector
from kelpy.engine.threads import job, parallel_map
from kelpy.kernels.base import Kernel
from kelpy.sklearn.fitting import fitted_copy
from kelpy.structures.collection import as_samples, count, take


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """One SVM for each class against the rest, all on one Gram matrix.

    ``score(x, class) = Σ dual_coef_[class, i] K(x, support vector i) + intercept_[class]``

    Each SVM weights its positive class by negatives / positives. Unlike ``SVC``, this keeps only the support
    vectors, and keeps them prepared, so it is the one to serve predictions with.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A copy of any latent kernel inside it is fitted on the training samples.
    C : float above 0, default 1
        The cost of an error. A higher one fits the training samples more closely.
    n_jobs : int, optional
        As in `kelpy.Kernel.gram`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    support_ : ndarray
        The support vectors' positions in X.
    dual_coef_ : ndarray of shape (n_classes, n_support_vectors)
        Their weights.
    intercept_ : ndarray of shape (n_classes,)
        Each SVM's offset.
    kernel_ : Kernel
        The fitted copy of the kernel.
    index_ : Index
        The support vectors.

    Examples
    --------
    >>> import kelpy.sklearn
    >>> model = kelpy.sklearn.KernelClassifier(kelpy.SubSetTreeKernel().normalized())
    >>> model.fit(["(S (N cats) (V sleep))", "(Q (V do) (N cats))"], [0, 1]).predict(["(Q (V do) (N owls))"])
    array([1])
    """

    def __init__(self, kernel: Kernel[Any], C: float = 1, *, n_jobs: int | None = None) -> None:
        self.kernel = kernel
        self.C = C
        self.n_jobs = n_jobs

    def fit(self, X: SampleCollection, y: ArrayLike) -> Self:
        """Train the SVMs.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : array of shape (len(X),)
            Their labels, of two classes or more.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.KernelClassifier(kelpy.LinearKernel()).fit([[-5], [-1], [1]], [0, 0, 1]).support_
        array([1, 2])
        """
        samples = as_samples(X)
        labels = column_or_1d(y)
        cost = _checks.positive("C", self.C)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if count(samples) != len(labels):
            raise InvalidValueError(f"there are {count(samples)} samples, but {len(labels)} labels")
        if len(classes) < 2:
            raise InvalidValueError(
                f"a classifier needs two classes or more, but the labels are {classes.tolist()}"
            )
        with job(self.n_jobs):
            kernel = fitted_copy(self.kernel, samples)
            gram = kernel.gram(samples)
            svms = parallel_map(
                lambda code: _one_against_rest(gram, codes == code, cost), range(len(classes))
            )
            weights = np.array([svm.weights for svm in svms])
            support = np.flatnonzero(weights.any(axis=0))
            self.index_ = kernel.index(take(samples, support))
        self.kernel_ = kernel
        self.classes_ = classes
        self.support_ = support
        self.dual_coef_ = weights[:, support]
        self.intercept_ = np.array([svm.intercept for svm in svms])
        return self

    def decision_function(self, X: SampleCollection) -> Matrix:
        """Compute each class's score.

        Parameters
        ----------
        X : collection of samples
            Any samples.

        Returns
        -------
        ndarray of shape (len(X), n_classes)
            For two classes, it has one number for each sample: the second's score less the first's.

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.LinearKernel()).fit([[-1], [1]], [0, 1])
        >>> model.decision_function([[-3], [0.5]])
        array([-6.,  1.])
        """
        check_is_fitted(self)
        scores = self.index_.dot(X, self.dual_coef_.T, n_jobs=self.n_jobs) + self.intercept_
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: SampleCollection) -> NDArray[Any]:
        """Find the class with the highest score, for each sample.

        Parameters
        ----------
        X : collection of samples
            Any samples.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.LinearKernel()).fit([[-1], [1]], ["low", "high"])
        >>> print(model.predict([[-3], [0.5]]))
        ['low' 'high']
        """
        scores = self.decision_function(X)
        codes = np.where(scores > 0, 1, 0) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[codes]


class _Svm(NamedTuple):
    weights: Vector  # of every training sample
    intercept: float


def _one_against_rest(gram: Matrix, is_positive: NDArray[np.bool_], cost: float) -> _Svm:
    balance = np.count_nonzero(~is_positive) / np.count_nonzero(is_positive)
    model = SVC(kernel="precomputed", C=cost, class_weight={1: balance}).fit(gram, is_positive.astype(int))
    weights = np.zeros(len(gram))
    weights[model.support_] = model.dual_coef_[0]
    return _Svm(weights, model.intercept_[0])
