"""A latent fit: the landmarks, and the weights that take their kernel values to a sample's image."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.affordable import Affordable
from kelpy.engine.columns import Columns
from kelpy.engine.encoding import Encoding
from kelpy.engine.features import affordable_features, features_cost
from kelpy.engine.gram import require_finite
from kelpy.engine.products import MOST_AXES, Product
from kelpy.engine.threads import Once, job
from kelpy.engine.tiles import tiles_cost
from kelpy.kernels.base import Kernel
from kelpy.structures.collection import count

FEW_WEIGHTS = 1 << 16  # which cost a sample less than SciPy's overhead
PATIENCE = 10  # the axes serve every later call, so they may take so many times their estimate
WEIGHT_COST = 0.1  # nanoseconds, for one sample


class Basis(NamedTuple):
    """A sample's image is its kernel values with the landmarks, times the weights."""

    landmarks: Indices
    weights: Matrix
    eigenvalues: Vector

    @classmethod
    def with_fixed_signs(cls, landmarks: Indices, weights: Matrix, eigenvalues: Vector) -> Basis:
        """An eigenvector's sign is arbitrary, so each column's largest weight is made positive."""
        if weights.size:
            largest = weights[abs(weights).argmax(axis=0), np.arange(weights.shape[1])]
            weights = weights * np.sign(largest)
        return cls(landmarks, weights, eigenvalues)


class Projection:
    """It has its own copy of the base kernel, and never changes."""

    def __init__(self, base: Kernel[Any], landmarks: Samples, basis: Basis, trace: float) -> None:
        self.basis = basis
        self.trace = trace
        with job(None):
            self.columns = Columns(base, landmarks)
        landmarks_cost = functools.partial(features_cost, self.columns.encoding, self.columns.encoding)
        self._landmarks_cost = Once(landmarks_cost)
        self._axes: Affordable[Matrix] = Affordable()

    def images(self, samples: Samples) -> Matrix:
        rows = self.columns.rows(samples)
        images = self._from_axes(rows)
        if images is None:
            images = Product(rows, self.columns.side).times(self.basis.weights, None)
        return require_finite(images, "image")

    def _from_axes(self, rows: Encoding[Any]) -> Matrix | None:
        """With explicit features, a sample need not meet every landmark."""
        landmarks = self.columns.encoding
        if self.basis.weights.size < FEW_WEIGHTS:
            return None
        budget = tiles_cost(rows, landmarks) + WEIGHT_COST * len(rows) * self.basis.weights.size
        if features_cost(rows, landmarks) > budget:
            return None
        axes = self._axes.within(budget + PATIENCE * self._landmarks_cost(), self._find_axes)
        features = None if axes is None else affordable_features(rows, landmarks, budget)
        return None if features is None else features.matrix @ axes

    def _find_axes(self, budget: float) -> Matrix | None:
        features = affordable_features(self.columns.encoding, self.columns.encoding, budget)
        if features is None or features.matrix.shape[1] * self.basis.weights.shape[1] > MOST_AXES:
            return None
        return features.matrix.T @ self.basis.weights

    def parts(self) -> tuple[Any, ...]:
        """What pickles, model files and fingerprints hold."""
        return self.columns.kernel, self.columns.samples, tuple(self.basis), self.trace

    @classmethod
    def from_parts(cls, base: Kernel[Any], landmarks: Samples, basis: tuple[Any, ...], trace: float) -> Self:
        positions, weights, eigenvalues = basis
        n_landmarks = count(landmarks)
        fits = weights.shape == (n_landmarks, len(eigenvalues)) and len(positions) == n_landmarks
        if not (fits and all(np.isfinite(values).all() for values in (weights, eigenvalues, trace))):
            raise InvalidValueError("the weights do not fit the landmarks")
        return cls(base, landmarks, Basis(*basis), trace)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_parts, self.parts()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
