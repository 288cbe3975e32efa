"""A regressor that keeps only its support vectors."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from kelpy import _checks
from kelpy._types import SampleCollection, Vector
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.sklearn.machine import Machine
from kelpy.sklearn.search.precomputed import PrecomputedSVR
from kelpy.sklearn.solvers import regress_features, regress_gram
from kelpy.sklearn.targets import Lesson, checked_targets
from kelpy.storage.registry import stored_as
from kelpy.structures.collection import as_samples, count


@stored_as("KernelRegressor")
class KernelRegressor(RegressorMixin, Machine):
    """Support vector regression.

    ``prediction(x) = Σ dual_coef_[0, i] K(x, support vector i) + intercept_[0]``

    Unlike ``SVR``, this keeps only the support vectors, and keeps them prepared.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A copy of any latent kernel inside it is fitted on the training samples.
    C : float above 0, default 1
        The cost of an error. A higher one fits the training samples more closely.
    epsilon : float of at least 0, default 0.1
        The largest error that costs nothing, in the targets' units.
    solver : {"kernel", "linear"}, default "kernel"
        "kernel" trains ``SVR`` on the Gram matrix. "linear" trains ``LinearSVR`` on `kelpy.FeatureMapper`'s
        features, and so needs no matrix. It solves a slightly different problem, and keeps every sample.
    n_jobs : int, optional
        As in `kelpy.Kernel.gram`.

    Attributes
    ----------
    support_ : ndarray
        The support vectors' positions in X.
    dual_coef_ : ndarray of shape (1, n_support_vectors)
        Their weights.
    intercept_ : ndarray of shape (1,)
        The offset.
    kernel_ : Kernel
        The fitted copy of the kernel.
    index_ : Index
        The support vectors, which `support_vectors_` lists.
    mapper_, coef_
        With the solver "linear", these take the place of `support_`, `dual_coef_` and `index_`: the fitted
        `kelpy.FeatureMapper`, and each score's weights for its features.

    Examples
    --------
    >>> import kelpy.sklearn
    >>> model = kelpy.sklearn.KernelRegressor(kelpy.SubTreeKernel(lam=1), C=10)
    >>> model.fit(["(a b)", "(c d)"], [3, 6]).predict(["(c d)", "(e (a b))"]).round(2)
    array([5.9, 3.1])
    """

    def __init__(
        self,
        kernel: Kernel[Any],
        C: float = 1,
        *,
        epsilon: float = 0.1,
        solver: str = "kernel",
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.solver = solver
        self.n_jobs = n_jobs

    def fit(self, X: SampleCollection, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the SVM.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : array of shape (len(X),)
            Their targets.
        sample_weight : array of shape (len(X),), optional
            What each sample's `C` is multiplied by. A sample with the weight 0 is left out.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.KernelRegressor(kelpy.LinearKernel()).fit([[0], [1], [2]], [0, 1, 2]).support_
        array([0, 2])
        """
        samples = as_samples(X)
        cost = _checks.positive("C", self.C)
        epsilon = _checks.real("epsilon", self.epsilon, 0)
        lesson = Lesson.of(count(samples), checked_targets(y), sample_weight)
        self._train(
            samples,
            lesson,
            on_gram=lambda gram: regress_gram(gram, lesson, cost, epsilon),
            on_features=lambda features: regress_features(features, lesson, cost, epsilon),
        )
        return self

    def predict(self, X: SampleCollection) -> Vector:
        """Estimate each sample's target.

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
        >>> model = kelpy.sklearn.KernelRegressor(kelpy.LinearKernel(), epsilon=0).fit([[0], [2]], [0, 2])
        >>> model.predict([[5]]).round(2)
        array([5.])
        """
        return self._scores(X)[:, 0]

    def explain(self, x: object) -> Explanation:
        """Split one sample's prediction, less the intercept, among the parts of that sample.

        The parts are its fragments, subsequences, neighbourhoods or features, and each is merged over all the
        support vectors.

        Parameters
        ----------
        x : sample
            One sample.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelRegressor(kelpy.LinearKernel(), epsilon=0)
        >>> model.fit([{"good": 1}, {"bad": 1}], [4, 2]).explain({"good": 2, "bad": 1})
        prediction = 4: +1 from 2 contributions, +3 from the intercept
                +2  good
                -1  bad
        """
        self._scores([x])  # refuses a bad sample, and an overflow
        return self._explanation(x, 0)

    def _solver(self) -> PrecomputedSVR:
        """An unfitted estimator that gives the results of the solver "kernel" from Gram matrices."""
        return PrecomputedSVR(kernel="precomputed", C=self.C, epsilon=self.epsilon)

    def _restore_fit(self, stored: Any) -> None:
        self._restore_scores(stored, n_scores=1)
