"""What the classifier and the regressor share: their fitted state, and how it is made, used and stored."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._memory import require_memory
from kelpy._types import Matrix, SampleCollection, Samples
from kelpy.engine.index import Index
from kelpy.engine.threads import job
from kelpy.kernels.explanation import Explanation, of_model
from kelpy.kernels.explicit.mapper import FeatureMapper
from kelpy.sklearn.explaining import of_features, of_support_vectors
from kelpy.sklearn.fitting import Estimator, fitted_copy, kernel_of, stored_part
from kelpy.sklearn.solvers import Solution
from kelpy.sklearn.targets import Lesson
from kelpy.sklearn.unlike import require_full_atom_labels, warn_of_blank_scores, warn_of_other_tokens
from kelpy.structures.collection import as_samples, count, take

SOLVERS = ("kernel", "linear")
NO_MATRIX = (
    "pass solver='linear', which needs no matrix. If the kernel has no explicit features, "
    "put it in a LatentSemanticKernel too"
)


Solve: TypeAlias = Callable[[Any], Solution]  # from a Gram matrix, or from features


class Machine(Estimator):
    """Its scores are linear, in the kernel's values or in its features.

    With the solver "kernel", they are ``index_.gram(X) @ dual_coef_.T + intercept_``. With "linear", they are
    ``mapper_.transform(X) @ coef_.T + intercept_``. A fit has the attributes of only one of the two.
    """

    solver = "kernel"  # which the pickles of release 1 lack
    read_options_: dict[str, str]  # with which `kelpy train` read the samples, and `kelpy predict` must too

    def _train(self, samples: Samples, lesson: Lesson, on_gram: Solve, on_features: Solve) -> None:
        is_linear = _checks.choice("solver", self.solver, SOLVERS) == "linear"
        n = len(lesson.positions)
        if n < count(samples):
            samples = take(samples, lesson.positions)
        if not is_linear:
            require_memory(8 * n * n, f"the Gram matrix of {n:,} samples", NO_MATRIX)
        with job(self.n_jobs):
            kernel = fitted_copy(self.kernel, samples)
            if is_linear:
                mapper = FeatureMapper(kernel).set_output(transform="default")
                weights, intercepts = on_features(mapper.fit_transform(samples))
                self._set_fit(kernel_=kernel, mapper_=mapper, coef_=weights, intercept_=intercepts)
                return
            weights, intercepts = on_gram(kernel.gram(samples))
            support = np.flatnonzero(weights.any(axis=0))
            self._set_fit(
                kernel_=kernel,
                index_=kernel.index(take(samples, support)),
                support_=lesson.positions[support],
                dual_coef_=weights[:, support],
                intercept_=intercepts,
            )

    def _set_fit(self, **attributes: Any) -> None:
        """Replace the whole fit, since the last one may have been the other solver's."""
        for name in "index_", "support_", "dual_coef_", "mapper_", "coef_", "read_options_":
            if hasattr(self, name):
                delattr(self, name)
        for name, value in attributes.items():
            setattr(self, name, value)

    def _is_linear(self) -> bool:
        """Of the fit, whatever `solver` has been set to since."""
        return hasattr(self, "mapper_")

    def _scores(self, X: SampleCollection) -> Matrix:
        check_is_fitted(self)
        samples = as_samples(X)
        if getattr(self, "read_options_", {}).get("atom_label") == "full":
            require_full_atom_labels(self.kernel_, self._fitted_samples(), samples)
        with job(self.n_jobs):
            if self._is_linear():
                weights = self.coef_
                sums = self.mapper_.transform(samples) @ weights.T
            else:
                weights = self.dual_coef_
                sums = self.index_.dot(samples, weights.T)
        warn_of_other_tokens(self.kernel_, self._fitted_samples(), samples)
        if not sums.all() and weights.any():  # a model of a constant has only its intercept
            warn_of_blank_scores(self.kernel_, sums)
        return sums + self.intercept_

    def _explanation(self, x: object, score: int, label: object = None) -> Explanation:
        """Split one of the scores, for a sample that `_scores` has taken."""
        with job(self.n_jobs):
            if self._is_linear():
                parts = of_features(x, self.mapper_._prepared(), self.coef_[score])
            else:
                parts = of_support_vectors(x, self.index_._prepared(), self.dual_coef_[score])
        return of_model(parts, float(self.intercept_[score]), label)

    @property
    def support_vectors_(self) -> SampleCollection:
        """The samples that the columns of `dual_coef_` weight: a list, or the rows of a matrix."""
        _, samples = self.index_._contents()
        return samples.copy()

    def _fitted_samples(self) -> Samples:
        return self.mapper_._fitted_samples() if self._is_linear() else super()._fitted_samples()

    def _stored_fit(self) -> dict[str, Any] | None:
        if not hasattr(self, "intercept_"):
            return None
        reading = {"read_options": self.read_options_} if hasattr(self, "read_options_") else {}
        if self._is_linear():
            return {"mapper": self.mapper_, "weights": self.coef_, "intercepts": self.intercept_, **reading}
        return {
            "index": self.index_,
            "support": self.support_,
            "weights": self.dual_coef_,
            "intercepts": self.intercept_,
            **reading,
        }

    def _restore_scores(self, stored: dict[str, Any], n_scores: int) -> None:
        self._restore_weights(stored, n_scores)
        if "read_options" in stored:
            self.read_options_ = stored_part(stored, "read_options", dict)

    def _restore_weights(self, stored: dict[str, Any], n_scores: int) -> None:
        intercepts = _stored_numbers(stored, "intercepts", "f", (n_scores,))
        if "mapper" in stored:
            mapper = stored_part(stored, "mapper", FeatureMapper)
            weights = _stored_numbers(stored, "weights", "f", (n_scores, mapper._n_features_out()))
            self._set_fit(kernel_=mapper.kernel, mapper_=mapper, coef_=weights, intercept_=intercepts)
            return
        index = stored_part(stored, "index", Index)
        self._set_fit(
            kernel_=kernel_of(index),
            index_=index,
            support_=_stored_numbers(stored, "support", "i", (len(index),)),
            dual_coef_=_stored_numbers(stored, "weights", "f", (n_scores, len(index))),
            intercept_=intercepts,
        )


def _stored_numbers(stored: dict[str, Any], key: str, kind: str, shape: tuple[int, ...]) -> Any:
    array = stored_part(stored, key, np.ndarray)
    if array.dtype.kind != kind or array.shape != shape or not np.isfinite(array).all():
        raise InvalidValueError(f"the {key} must be finite numbers, in the shape {shape}")
    return array
