"""A latent fit: the landmarks, and the weights that take their kernel values to a sample's image."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.columns import Columns
from kelpy.engine.features import features_of
from kelpy.engine.gram import require_finite
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel
from kelpy.structures.collection import count

LARGEST_AXES = 1 << 25  # values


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
            self.axes = self._axes()

    def _axes(self) -> Matrix | None:
        """With explicit features, a sample need not meet every landmark."""
        encoding = self.columns.encoding
        features = features_of(encoding, encoding) if len(encoding) else None
        if features is None or features.matrix.shape[1] * self.basis.weights.shape[1] > LARGEST_AXES:
            return None
        return features.matrix.T @ self.basis.weights

    def images(self, samples: Samples) -> Matrix:
        rows = self.columns.encode(samples)
        features = None if self.axes is None else features_of(rows, self.columns.encoding)
        if features is None:
            return require_finite(self.columns.dot(rows, self.basis.weights, None), "image")
        return require_finite(features.matrix @ self.axes, "image")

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
