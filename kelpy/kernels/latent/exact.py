"""The exact latent basis: the leading eigenvectors of the whole Gram matrix."""

from typing import Any

import numpy as np

from kelpy._memory import require_memory
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.features import features_of
from kelpy.engine.gram import fill_array
from kelpy.kernels.latent.eigenpairs import Eigenpairs, by_lanczos, leading_eigenpairs
from kelpy.kernels.latent.projection import Basis

FEW_FEATURES = 2000  # whose covariance is cheap to decompose


def exact_basis(samples: Encoding[Any], k: int, rng: np.random.Generator) -> Basis:
    features = features_of(samples, samples)
    found = None if features is None else _from_features(features.matrix, k, rng)
    values, vectors = found or _from_gram(samples, k, rng)
    return Basis.with_fixed_signs(span(0, len(samples)), vectors / values**0.5, values)


def _from_features(features: Any, k: int, rng: np.random.Generator) -> Eigenpairs | None:
    n = features.shape[0]
    is_dense = isinstance(features, np.ndarray)
    if not is_dense:
        features = features[:, np.unique(features.indices)]
    if features.shape[1] < min(n, max(2 * k, FEW_FEATURES)):
        covariance = features.T @ features
        values, axes = leading_eigenpairs(covariance if is_dense else covariance.toarray(), k, rng)
        return Eigenpairs(values, features @ axes / values**0.5)
    if not is_dense and 2 * k < n:
        scale = features.power(2).sum(axis=1).max()
        return by_lanczos(lambda vector: features @ (features.T @ vector), n, scale, k, rng)
    return None


def _from_gram(samples: Encoding[Any], k: int, rng: np.random.Generator) -> Eigenpairs:
    n = len(samples)
    require_memory(2 * 8 * n * n, f"the exact method on {n:,} samples", "pass method='cholesky'")
    return leading_eigenpairs(fill_array(samples, samples, np.empty((n, n)), None), k, rng)
