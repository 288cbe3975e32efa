"""A classifier that keeps only its support vectors."""

import reprlib
from collections.abc import Hashable
from typing import Any, Self

from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._types import Matrix, SampleCollection, Vector
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.sklearn.fitting import stored_part
from kelpy.sklearn.machine import Machine
from kelpy.sklearn.ranking import dual_merits, linear_merits
from kelpy.sklearn.search.precomputed import OneAgainstRest
from kelpy.sklearn.solvers import classify_features, classify_gram
from kelpy.sklearn.stored_labels import restored_labels, stored_labels
from kelpy.sklearn.targets import Classes, Lesson, checked_labels
from kelpy.storage.registry import stored_as
from kelpy.structures.collection import as_samples, count


@stored_as("KernelClassifier")
class KernelClassifier(ClassifierMixin, Machine):
    """One SVM for each class against the rest, all on one Gram matrix.

    ``score(x, class) = Σ dual_coef_[class, i] K(x, support vector i) + intercept_[class]``

    Each SVM weights its positive class by negatives / positives. Unlike ``SVC``, this keeps only the support
    vectors, and keeps them prepared, so it is the one to serve predictions with. For probabilities, put it in
    scikit-learn's ``CalibratedClassifierCV``.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A copy of any latent kernel inside it is fitted on the training samples.
    C : float above 0, default 1
        The cost of an error. A higher one fits the training samples more closely.
    solver : {"kernel", "linear"}, default "kernel"
        "kernel" trains ``SVC`` on the Gram matrix. "linear" trains ``LinearSVC`` on `kelpy.FeatureMapper`'s
        features, and so needs no matrix. It solves a slightly different problem, and keeps every sample.
    n_jobs : int, optional
        As in `kelpy.Kernel.gram`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted; or for a matrix as y, the numbers of its columns.
    multilabel_ : bool
        Whether y was a matrix.
    support_ : ndarray
        The support vectors' positions in X.
    dual_coef_ : ndarray of shape (n_classes, n_support_vectors)
        Their weights.
    intercept_ : ndarray of shape (n_classes,)
        Each SVM's offset.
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
    >>> model = kelpy.sklearn.KernelClassifier(kelpy.SubSetTreeKernel().normalized())
    >>> model.fit(["(S (N cats) (V sleep))", "(Q (V do) (N cats))"], [0, 1]).predict(["(Q (V do) (N owls))"])
    array([1])
    """

    multilabel_ = False  # which the pickles of release 1 lack

    def __init__(
        self, kernel: Kernel[Any], C: float = 1, *, solver: str = "kernel", n_jobs: int | None = None
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.solver = solver
        self.n_jobs = n_jobs

    def fit(self, X: SampleCollection, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the SVMs.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : array of shape (len(X),) or (len(X), n_labels)
            Their labels, of two classes or more. Where a sample may have several, it is a matrix of 0 and 1.
        sample_weight : array of shape (len(X),), optional
            What each sample's `C` is multiplied by. A sample with the weight 0 is left out.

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
        cost = _checks.positive("C", self.C)
        lesson = Lesson.of(count(samples), checked_labels(y), sample_weight)
        classes = Classes.of(lesson.y)
        self._train(
            samples,
            lesson,
            on_gram=lambda gram: classify_gram(gram, classes, lesson, cost),
            on_features=lambda features: classify_features(features, classes, lesson, cost),
        )
        self.classes_, self.multilabel_ = classes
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
            For two classes that exclude each other, it has one number for each sample: the second's score
            less the first's.

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.LinearKernel()).fit([[-1], [1]], [0, 1])
        >>> model.decision_function([[-3], [0.5]])
        array([-6.,  1.])
        """
        scores = self._scores(X)
        return self._classes().decisions(scores)

    def predict(self, X: SampleCollection) -> NDArray[Any]:
        """Find the class with the highest score, for each sample.

        Parameters
        ----------
        X : collection of samples
            Any samples.

        Returns
        -------
        ndarray of shape (len(X),)
            If y was a matrix, so is this. It has a 1 for each label whose score is above 0.

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.LinearKernel()).fit([[-1], [1]], ["low", "high"])
        >>> print(model.predict([[-3], [0.5]]))
        ['low' 'high']
        """
        decisions = self.decision_function(X)
        return self._classes().predictions(decisions)

    def score_candidates(self, X: SampleCollection) -> Vector:
        """Score single candidates, with a model that was trained on pairs under a `kelpy.PreferenceKernel`.

        ``decision_function([(a, b)]) = score(a) - score(b) + a constant``

        The kernel may be a weighted sum of preference kernels. If it is normalized as a whole, the difference
        is divided by the pair's norm, which keeps its sign. Any other kernel raises a ``TypeError``.

        Parameters
        ----------
        X : collection of samples
            Candidates, like the members of the training pairs.

        Returns
        -------
        ndarray of shape (len(X),)
            Only their differences mean anything. With the labels of `kelpy.preference_pairs`, higher is
            better. In general, a pair has the second class when its first member scores higher.

        Examples
        --------
        >>> import kelpy.sklearn
        >>> pairs, labels = kelpy.preference_pairs([[3], [2], [1]], grades=[2, 1, 0])
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.PreferenceKernel(kelpy.LinearKernel()))
        >>> model.fit(pairs, labels).score_candidates([[5], [9], [0]]).argsort()
        array([2, 0, 1])
        """
        check_is_fitted(self)
        if len(self.classes_) != 2 or self.multilabel_:
            raise InvalidValueError(
                "to score candidates, train on two classes: which of a pair is the better"
            )
        candidates = as_samples(X)
        with job(self.n_jobs):
            if self._is_linear():
                weights = self.coef_[1] - self.coef_[0]
                return linear_merits(self.mapper_, self._fitted_samples(), weights, candidates)
            weights = self.dual_coef_[1] - self.dual_coef_[0]
            return dual_merits(self.kernel_, self.support_vectors_, weights, candidates)

    def explain(self, x: object, label: object = None) -> Explanation:
        """Split one class's score, less its intercept, among the parts of one sample.

        The parts are its fragments, subsequences, neighbourhoods or features, and each is merged over all the
        support vectors. With two classes, `decision_function` is the second's score less the first's.

        Parameters
        ----------
        x : sample
            One sample.
        label : optional
            One of `classes_`. By default, it is the one with the highest score.

        Returns
        -------
        Explanation
            A positive contribution speaks for the class, and a negative one against it.

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.LinearKernel())
        >>> model.fit([{"purr": 1}, {"bark": 1}], ["cat", "dog"]).explain({"purr": 3, "bark": 1})
        score of cat = 2: +2 from 2 contributions, +0 from the intercept
                +3  purr
                -1  bark
        """
        [scores] = self._scores([x])
        labels = self.classes_.tolist()
        if label is not None and not (isinstance(label, Hashable) and label in labels):
            raise InvalidValueError(f"label must be one of the classes {reprlib.repr(labels)}, not {label!r}")
        place = int(scores.argmax()) if label is None else labels.index(label)
        return self._explanation(x, place, labels[place])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _classes(self) -> Classes:
        return Classes(self.classes_, self.multilabel_)

    def _solver(self) -> OneAgainstRest:
        """An unfitted estimator that gives the results of the solver "kernel" from Gram matrices."""
        return OneAgainstRest(self.C, n_jobs=self.n_jobs)

    def _stored_fit(self) -> dict[str, Any] | None:
        if (scores := super()._stored_fit()) is None:
            return None
        return scores | {"classes": stored_labels(self.classes_), "multilabel": self.multilabel_}

    def _restore_fit(self, stored: Any) -> None:
        self.classes_ = restored_labels(*stored["classes"])
        self.multilabel_ = stored_part(stored, "multilabel", bool)
        self._restore_scores(stored, len(self.classes_))
