"""Fits and scores one candidate on one fold, from matrices that candidates with the same kernel share."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import (
    _safe_indexing,  # public, in spite of its underscore
    assert_all_finite,
)

from kelpy._types import Indices, Matrix
from kelpy.engine.threads import Once
from kelpy.kernels.base import Kernel
from kelpy.sklearn.fitting import fitted_copy
from kelpy.sklearn.identity import latent_parts
from kelpy.sklearn.machine import Machine
from kelpy.sklearn.search.spares import Spares
from kelpy.sklearn.search.tables import Table, as_positions
from kelpy.sklearn.stopping import abandonable, warn_if_slow
from kelpy.structures.collection import as_samples


class Part(NamedTuple):
    """The training samples of a fold, or its test samples."""

    positions: Indices
    X: Any
    y: Any

    def of(self, params: dict[str, Any], n_samples: int) -> dict[str, Any]:
        """The arguments for these samples: any that has a value for each sample, such as a weight, is cut."""
        return {
            name: _safe_indexing(value, self.positions) if np.shape(value)[:1] == (n_samples,) else value
            for name, value in params.items()
        }


class Fold(NamedTuple):
    train: Part
    test: Part

    @classmethod
    def of(cls, X: Any, y: Any, split: tuple[Any, Any]) -> Fold:
        parts = []
        for chosen in split:
            positions = np.arange(np.shape(X)[0] if hasattr(X, "shape") else len(X))[chosen]
            labels = None if y is None else _safe_indexing(y, positions)
            parts.append(Part(positions, _safe_indexing(X, positions), labels))
        return cls(*parts)


class _Matrices(NamedTuple):
    train: Matrix
    test: Matrix


class FoldMatrices:
    """One kernel's values against a fold's training samples. `tabled` is that kernel over positions."""

    def __init__(self, kernel: Kernel[Any], tabled: Kernel[Any] | None, fold: Fold, spares: Spares) -> None:
        self._fold = fold
        self._own = Once(lambda: fitted_copy(kernel, as_samples(fold.train.X)), threaded=True)
        self._both = Once(functools.partial(_matrices, tabled, self._own, fold, spares), threaded=True)

    def __call__(self, X: Any) -> Matrix:
        if X is self._fold.train.X:
            return self._both().train
        if X is self._fold.test.X:
            return self._both().test
        return self._own().gram(X, self._fold.train.X)  # a user's scorer may ask about any samples


def _matrices(
    tabled: Kernel[Any] | None, own: Callable[[], Kernel[Any]], fold: Fold, spares: Spares
) -> _Matrices:
    n_train = len(fold.train.positions)
    rows = np.concatenate([fold.train.positions, fold.test.positions], dtype=np.int64)
    both = spares.matrix(len(rows), n_train)
    matrices = _Matrices(both[:n_train], both[n_train:])
    if isinstance(tabled, Table):
        tabled.copy_part(rows, rows[:n_train], both)
        return matrices
    if tabled is None:
        kernel = own()
        train = fold.train.X
        test = fold.test.X
    else:
        train = as_positions(fold.train.positions)
        test = as_positions(fold.test.positions)
        kernel = fitted_copy(tabled, train)
    kernel.gram(train, out=matrices.train)
    kernel.gram(test, train, out=matrices.test)
    return matrices


def _fit_on_finite(solver: Any, gram: Matrix, y: Any, params: dict[str, Any]) -> None:
    """Our values are always finite, which spares scikit-learn a pass over them for each setting."""
    for name, given in {"y": y, **params}.items():
        if given is not None:
            assert_all_finite(given, input_name=name)
    with config_context(assume_finite=True):
        solver.fit(gram, y, **params)


class Scoring(NamedTuple):
    """What is the same for every candidate and fold."""

    scorer: Any
    n_samples: int
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    with_train_scores: bool

    def shares_matrices(self, candidate: Any) -> bool:
        """Whether its own fit would compute the Gram matrix that `FoldMatrices` holds for its kernel."""
        if not isinstance(candidate.kernel, Kernel):
            return False
        if not isinstance(candidate, Machine):
            return True
        # Ours fit a latent kernel without the samples whose weight is 0.
        weights = self.fit_params.get("sample_weight")
        fits_on_fewer = weights is not None and not np.all(weights) and any(latent_parts(candidate.kernel))
        return candidate.solver == "kernel" and not fits_on_fewer

    def outcome(self, candidate: Any, fold: Fold, matrices: FoldMatrices | None) -> dict[str, Any]:
        """The scores and times, under the names that scikit-learn's searches give them."""
        begun = time.perf_counter()
        model = self._fitted(candidate, fold.train, matrices)
        fitted = time.perf_counter()
        outcome = {"fit_time": fitted - begun, "test_scores": self._score(model, fold.test)}
        outcome["score_time"] = time.perf_counter() - fitted
        if self.with_train_scores:
            outcome["train_scores"] = self._score(model, fold.train)
        return outcome

    def _fitted(self, candidate: Any, train: Part, matrices: FoldMatrices | None) -> Any:
        params = train.of(self.fit_params, self.n_samples)
        if matrices is None:
            return clone(candidate).fit(train.X, train.y, **params)
        gram = matrices(train.X)
        if hasattr(candidate, "_solver"):
            solver = candidate._solver().fit(gram, train.y, **params)
        else:
            solver = clone(candidate).set_params(kernel="precomputed")
            warn_if_slow(len(gram), gram.trace(), getattr(solver, "C", 0))
            abandonable(lambda: _fit_on_finite(solver, gram, train.y, params))
        return make_pipeline(FunctionTransformer(matrices), solver)

    def _score(self, model: Any, part: Part) -> Any:
        params = part.of(self.score_params, self.n_samples)
        return self.scorer(model, part.X, part.y, **params)
