"""The leading eigenvalues and eigenvectors of a symmetric matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kelpy._types import Matrix, Vector

# LAPACK takes a matrix of up to so many rows, or of up to so many for each wanted eigenvalue.
LARGEST_DIRECT = 3000
ROWS_FOR_AN_EIGENVALUE = 10
LARGEST_IN_ONE_CALL = 1500  # rows, which take LAPACK about a second, deaf to Ctrl-C
MULTIPLICATIONS_IN_A_STEP = 1 << 33  # likewise
FEWEST_IN_A_STEP = 256  # rows, for BLAS to run at its full speed
NEGLIGIBLE = 1e-11  # of the largest eigenvalue
SPARE_LANCZOS_VECTORS = 40


class Eigenpairs(NamedTuple):
    values: Vector  # the largest first, and none negative or negligible
    vectors: Matrix  # a column for each


def leading_eigenpairs(matrix: Matrix, k: int, rng: np.random.Generator) -> Eigenpairs:
    from scipy.linalg import eigh

    from kelpy.kernels.latent.tridiagonal import leading_in_steps

    n = len(matrix)
    if n > max(LARGEST_DIRECT, ROWS_FOR_AN_EIGENVALUE * k):
        return by_lanczos(matrix.dot, n, max(matrix.max(), -matrix.min()), k, rng)
    if n > LARGEST_IN_ONE_CALL:
        return _significant(k, *leading_in_steps(matrix, k))
    if n > 2 * k:
        values, vectors = eigh(matrix, subset_by_index=(n - k, n - 1))
        if len(values) == k:  # LAPACK can return fewer, where many are equal
            return _significant(k, values, vectors)
    return _significant(k, *np.linalg.eigh(matrix))


def column_products(matrix: Matrix) -> Matrix:
    """matrixᵀ matrix, in steps between which Ctrl-C is heard."""
    height, width = matrix.shape
    step = max(FEWEST_IN_A_STEP, MULTIPLICATIONS_IN_A_STEP // max(1, width * width))
    products = np.zeros((width, width))
    for start in range(0, height, step):
        strip = matrix[start : start + step]
        products += strip.T @ strip
    return products


def by_lanczos(
    times: Callable[[Vector], Vector], n: int, scale: float, k: int, rng: np.random.Generator
) -> Eigenpairs:
    """`times` multiplies by the matrix, and `scale` is the size of its largest entry.

    Lanczos's method misses copies of a repeated eigenvalue. So it runs again on what is left, until that
    has nothing larger.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    known = Eigenpairs(np.empty(0), np.empty((n, 0)))
    if not scale:
        return known

    def times_the_rest(vector: Vector) -> Vector:
        known_part = known.vectors @ (known.values * (vector @ known.vectors))
        # ARPACK's tolerance is relative, so the eigenvalues near 0 are moved to 1.
        return vector + (times(vector) - known_part) / scale

    rest = LinearOperator((n, n), times_the_rest, dtype=float)
    n_wanted = k
    while True:
        n_vectors = min(n, 2 * n_wanted + SPARE_LANCZOS_VECTORS)
        moved, vectors = eigsh(rest, n_wanted, which="LA", v0=rng.standard_normal(n), ncv=n_vectors)
        values = (moved - 1) * scale
        last_kept = known.values[k - 1] if len(known.values) >= k else 0
        rounding = NEGLIGIBLE * max(scale, known.values.max(initial=0), values.max())
        is_new = values > last_kept + rounding
        if not is_new.any():
            return Eigenpairs(known.values[:k], known.vectors[:, :k])
        # The first run rarely misses one, so ask for just one more; after that, for more each time.
        n_wanted = min(k, 4 * int(is_new.sum())) if len(known.values) else 1
        all_values = np.append(known.values, values[is_new])
        known = _significant(n, all_values, np.hstack([known.vectors, vectors[:, is_new]]))


def _significant(k: int, values: Vector, vectors: Matrix) -> Eigenpairs:
    order = np.argsort(-values, kind="stable")[:k]
    order = order[values[order] > NEGLIGIBLE * values.max(initial=0)]
    return Eigenpairs(values[order], vectors[:, order])
