"""The grid search."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from kelpy import _checks
from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy._memory import available_memory
from kelpy._types import SampleCollection
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.sklearn.fitting import fitted_copy
from kelpy.sklearn.machine import Machine
from kelpy.sklearn.search.folds import Fold, Scoring
from kelpy.sklearn.search.order import Search
from kelpy.sklearn.stopping import abandonable
from kelpy.structures.collection import as_samples, count

USUAL_MEMORY_SHARE = 0.5  # of what is available


class KernelSearchCV(GridSearchCV):
    """scikit-learn's ``GridSearchCV``, with each distinct base matrix computed only once.

    That matrix is of all the samples. It then serves every fold, every value of ``C``, and every weight or
    ``gamma`` that is applied to it. A latent kernel is still fitted on each fold's training samples alone.
    The results and the attributes are ``GridSearchCV``'s.

    Parameters
    ----------
    estimator : estimator
        One whose ``kernel`` is a kelpy kernel: `KernelClassifier`, `KernelRegressor`, ``SVC`` or ``SVR``.
    param_grid : dict, or list of dicts
        The values to try for each parameter, under names such as ``kernel__base__lam``.
    cv, scoring, refit, error_score, return_train_score
        As in ``GridSearchCV``. A scorer gets the samples, and a pipeline that predicts as the estimator does.
    n_jobs : int, optional
        The threads, for the matrices and for the fits. By default, there is one for each usable core.
    max_bytes : float, optional
        The memory for matrices. By default, it is half of what is available. With too little, some matrices
        are computed again, and the results are the same. One fold's matrices are held in any case.

    Examples
    --------
    >>> import kelpy.sklearn
    >>> from sklearn.svm import SVC
    >>> trees = ["(S (N cats) (V nap))", "(Q (V do) (N cats))", "(S (N owls) (V fly))", "(Q (V do) (N owls))"]
    >>> model = SVC(kernel=kelpy.SubSetTreeKernel().normalized())
    >>> search = kelpy.sklearn.KernelSearchCV(model, {"kernel__base__lam": [0.2, 0.6], "C": [1, 3]}, cv=2)
    >>> search.fit(trees, [0, 1, 0, 1]).best_params_
    {'C': 1, 'kernel__base__lam': 0.2}
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        param_grid: Mapping[str, Sequence[Any]] | list[Mapping[str, Sequence[Any]]],
        *,
        cv: object = None,
        scoring: object = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        n_jobs: int | None = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        max_bytes: float | None = None,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            cv=cv,
            scoring=scoring,
            refit=refit,
            n_jobs=n_jobs,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.max_bytes = max_bytes

    def fit(self, X: SampleCollection, y: ArrayLike | None = None, **params: object) -> Self:
        """Score every setting on every fold and, with `refit`, fit the best on all the samples.

        Parameters
        ----------
        X : collection of samples
            The samples.
        y : array of shape (len(X),) or (len(X), k)
            Their labels or targets.
        **params
            ``groups`` for the folds, and arguments such as ``sample_weight`` for the estimator.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.RbfKernel(kelpy.LinearKernel()))
        >>> search = kelpy.sklearn.KernelSearchCV(model, {"kernel__gamma": [0, 1]}, cv=2)
        >>> search.fit([[0], [3], [0.2], [3.1]], [0, 1, 0, 1]).cv_results_["mean_test_score"]
        array([0.5, 1. ])
        """
        if "kernel" not in self.estimator.get_params(deep=False):
            raise InvalidTypeError(
                f"the estimator must have a parameter kernel, which {type(self.estimator).__name__} lacks: "
                "use scikit-learn's GridSearchCV"
            )
        self._validate_params()
        samples = as_samples(X)
        X, y = indexable(X if hasattr(X, "__getitem__") else samples, y)
        scorer, refit_metric = self._get_scorers()
        routed = self._get_routed_params_for_fit(params)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = [Fold.of(X, y, split) for split in splitter.split(X, y, **routed.splitter.split)]
        settings = list(ParameterGrid(self.param_grid))
        if not folds or not settings:
            raise InvalidValueError("there is nothing to search: cv or param_grid is empty")
        scoring = Scoring(
            scorer, count(samples), routed.estimator.fit, routed.scorer.score, self.return_train_score
        )
        search = Search(samples, folds, scoring, self._budget())
        with job(self.n_jobs):
            outcomes: list[Any] = search.run(
                list(map(self._candidate, settings)), self.error_score == "raise"
            )
        outcomes = self._with_error_scores(outcomes)

        self.n_splits_ = len(folds)
        self.cv_results_ = self._format_results(settings, len(folds), outcomes)
        self.multimetric_ = isinstance(outcomes[0]["test_scores"], dict)
        self.scorer_ = self._scorers_by_name() or scorer
        if callable(self.scoring) and self.multimetric_:
            self._check_refit_for_multimetric(outcomes[0]["test_scores"])
            refit_metric = self.refit
        if self.refit or not self.multimetric_:
            self._choose_the_best(refit_metric)
        if self.refit:
            self._refit(X, y, routed.estimator.fit)
        return self

    def explain(self, x: object, **options: object) -> Explanation:
        """Split the best model's score among the parts of one sample.

        Parameters
        ----------
        x : sample
            Any sample.
        **options
            For the model's own ``explain``, such as a classifier's ``label``.

        Returns
        -------
        Explanation
            That of ``best_estimator_``, which must be a `KernelClassifier` or a `KernelRegressor`.

        Examples
        --------
        >>> import kelpy.sklearn
        >>> model = kelpy.sklearn.KernelClassifier(kelpy.LinearKernel())
        >>> search = kelpy.sklearn.KernelSearchCV(model, {"C": [1, 3]}, cv=2)
        >>> len(search.fit([[-1], [1], [-2], [2]], [0, 1, 0, 1]).explain([3]))
        1
        """
        check_is_fitted(self, "best_estimator_", msg="To explain, fit the %(name)s with refit first.")
        if not isinstance(self.best_estimator_, Machine):
            raise InvalidTypeError("only a KernelClassifier or a KernelRegressor explains its predictions")
        best: Any = self.best_estimator_
        return best.explain(x, **options)

    def _scorers_by_name(self) -> dict[str, Any]:
        """Each of several metrics. It is empty where there is one, or a function gives them."""
        if self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring):
            return {}
        metrics = self.scoring if isinstance(self.scoring, Mapping) else {name: name for name in self.scoring}
        return {name: check_scoring(self.estimator, metric) for name, metric in metrics.items()}

    def _budget(self) -> float:
        if self.max_bytes is None:
            return USUAL_MEMORY_SHARE * available_memory()
        return _checks.positive("max_bytes", self.max_bytes)

    def _candidate(self, setting: dict[str, Any]) -> Any:
        return clone(self.estimator).set_params(**clone(setting, safe=False))

    def _with_error_scores(self, outcomes: list[Any]) -> list[dict[str, Any]]:
        errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
        if not errors:
            return outcomes
        if len(errors) == len(outcomes):
            raise errors[0]
        warnings.warn(
            f"{len(errors)} of the {len(outcomes)} fits failed, and have the score {self.error_score}. "
            f"The first error was: {errors[0]!r}",
            FitFailedWarning,
            stacklevel=3,
        )
        scores = next(outcome for outcome in outcomes if isinstance(outcome, dict))["test_scores"]
        failing = dict.fromkeys(scores, self.error_score) if isinstance(scores, dict) else self.error_score
        failed = {"fit_time": 0.0, "score_time": 0.0, "test_scores": failing, "train_scores": failing}
        if not self.return_train_score:
            del failed["train_scores"]
        return [failed if isinstance(outcome, Exception) else outcome for outcome in outcomes]

    def _choose_the_best(self, metric: Any) -> None:
        self.best_index_ = self._select_best_index(self.refit, metric, self.cv_results_)
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        if not callable(self.refit):
            self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]

    def _refit(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        best = self._candidate(self.best_params_)
        begun = time.perf_counter()

        def fitted() -> Any:
            with job(self.n_jobs):
                if isinstance(best.kernel, Kernel) and not isinstance(best, Machine):  # ours fit their own
                    best.kernel = fitted_copy(best.kernel, as_samples(X))
                return best.fit(X, y, **params)

        self.best_estimator_ = fitted() if isinstance(best, Machine) else abandonable(fitted)
        self.refit_time_ = time.perf_counter() - begun
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_
