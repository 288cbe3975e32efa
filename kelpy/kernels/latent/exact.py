"""The exact latent basis: the leading eigenvectors of the whole Gram matrix."""

from typing import Any

import numpy as np

from kelpy._memory import available_memory, require_memory
from kelpy._types import Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.features import affordable_features, is_mostly_unused, narrowed
from kelpy.engine.gram import fill_array
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut, tiles_cost
from kelpy.kernels.explicit.feature_space import generous_budget
from kelpy.kernels.latent.eigenpairs import (
    SPARE_LANCZOS_VECTORS,
    Eigenpairs,
    by_lanczos,
    column_products,
    leading_eigenpairs,
)
from kelpy.kernels.latent.projection import Basis

FEW_FEATURES = 2000  # whose covariance is cheap to decompose
ENTRIES_FOR_A_THREAD = 1e6  # that it multiplies at a time
VECTORS_FOR_A_COMPONENT = 6  # that Lanczos's method and the copies of its result hold


def exact_basis(samples: Encoding[Any], k: int, rng: np.random.Generator) -> Basis:
    """From the features where there are any, and otherwise from the matrix."""
    features = affordable_features(samples, samples, generous_budget(samples))
    found = None if features is None else _from_features(features.matrix, k, rng)
    return _basis(found or _from_gram(samples, k, rng))


def cheap_exact_basis(samples: Encoding[Any], k: int, rng: np.random.Generator, width: int) -> Basis | None:
    """From the features, if they cost each sample no more than its row of a matrix so wide would."""
    n = len(samples)
    features = affordable_features(samples, samples, tiles_cost(samples, samples) * width / n)
    if features is None or features.matrix.size > n * width or _lanczos_bytes(n, k) > available_memory():
        return None
    found = _from_features(features.matrix, k, rng)
    return None if found is None else _basis(found)


def _basis(pairs: Eigenpairs) -> Basis:
    values, vectors = pairs
    return Basis.with_fixed_signs(span(0, len(vectors)), vectors / values**0.5, values)


def _lanczos_bytes(n: int, k: int) -> int:
    return 8 * n * (VECTORS_FOR_A_COMPONENT * k + 2 * SPARE_LANCZOS_VECTORS)


def _from_features(features: Any, k: int, rng: np.random.Generator) -> Eigenpairs | None:
    """None where the matrix is no larger than the eigenvectors, or than the features, so it is quicker."""
    n = features.shape[0]
    is_dense = isinstance(features, np.ndarray)
    if not is_dense:
        features = _used_columns(features)
    if features.shape[1] < min(n, max(2 * k, FEW_FEATURES)):
        covariance = column_products(features) if is_dense else (features.T @ features).toarray()
        values, axes = leading_eigenpairs(covariance, k, rng)
        return Eigenpairs(values, features @ axes / values**0.5)
    if 2 * k >= n or features.size >= n * n:
        return None
    require_memory(
        _lanczos_bytes(n, k), f"finding {k} components of {n:,} samples", "pass a lower n_components"
    )
    if is_dense:
        scale = np.einsum("ij,ij->i", features, features).max()
        return by_lanczos(lambda vector: features @ (vector @ features), n, scale, k, rng)
    scale = features.power(2).sum(axis=1).max()
    transposed = _Strips(features.T.tocsr())
    strips = _Strips(features)
    return by_lanczos(lambda vector: strips.times(transposed.times(vector)), n, scale, k, rng)


class _Strips:
    """A CSR matrix whose rows threads share. Each row is summed alone, so the cuts change no result."""

    def __init__(self, matrix: Any) -> None:
        self._strips = [matrix[part] for part in cut(np.diff(matrix.indptr) / ENTRIES_FOR_A_THREAD)]

    def times(self, vector: Vector) -> Vector:
        return np.concatenate(parallel_map(lambda strip: strip @ vector, self._strips))


def _used_columns(features: Any) -> Any:
    """A copy without the unused columns."""
    if is_mostly_unused(features):
        return narrowed(features, np.unique(features.indices))
    return features[:, np.flatnonzero(np.bincount(features.indices))]


def _from_gram(samples: Encoding[Any], k: int, rng: np.random.Generator) -> Eigenpairs:
    n = len(samples)
    require_memory(2 * 8 * n * n, f"the exact method on {n:,} samples", "pass method='cholesky'")
    return leading_eigenpairs(fill_array(samples, samples, np.empty((n, n)), None), k, rng)
