"""The leading eigenvectors of a Gram matrix, exactly or from landmarks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import ValueOverflow
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.gram import fill_array
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut

N_CANDIDATES = 59  # the best of so many is in the top 5% with probability 0.95 (Smola and Schölkopf 2000)
PIVOT_BLOCK = 100
LARGEST_DIRECT = 3000  # rows of a matrix for LAPACK; Lanczos's method takes larger ones
SPENT = 1e-9  # a residual below this share of a sample's own value is rounding
OVERSHOOT_PRICE = 1000  # lower prices leave more error on indefinite tree kernels
NEGLIGIBLE = 1e-11  # of the largest eigenvalue


class Basis(NamedTuple):
    """A sample's image is its kernel values with the landmarks, times the weights."""

    landmarks: Indices
    weights: Matrix
    eigenvalues: Vector


def exact_basis(samples: Encoding, k: int, rng: np.random.Generator) -> Basis:
    n, features = len(samples), samples.features()
    if features is not None and not isinstance(features, np.ndarray):
        features = features[:, np.unique(features.indices)]
    if features is not None and features.shape[1] < min(n, max(2 * k, 2000)):
        covariance = features.T @ features
        values, right = leading_eigenpairs(
            covariance if isinstance(covariance, np.ndarray) else covariance.toarray(), k, rng
        )
        vectors = features @ right / values**0.5
    elif features is not None and not isinstance(features, np.ndarray) and 2 * k < n:
        scale = features.power(2).sum(axis=1).max()
        values, vectors = _by_lanczos(lambda vector: features @ (features.T @ vector), n, scale, k, rng)
    else:
        require_memory(16 * n * n, f"the exact method on {n:,} samples", "pass method='cholesky'")
        values, vectors = leading_eigenpairs(fill_array(samples, samples, np.empty((n, n)), None), k, rng)
    return Basis(span(0, n), _with_fixed_signs(vectors / values**0.5), values)


def leading_eigenpairs(matrix: Matrix, k: int, rng: np.random.Generator) -> tuple[Vector, Matrix]:
    from scipy.linalg import eigh

    if (n := len(matrix)) > max(LARGEST_DIRECT, 10 * k):
        return _by_lanczos(matrix.dot, n, max(matrix.max(), -matrix.min()), k, rng)
    if n > 2 * k and len((found := eigh(matrix, subset_by_index=(n - k, n - 1)))[0]) == k:
        return _significant(k, *found)  # LAPACK can return fewer, where many are equal
    return _significant(k, *np.linalg.eigh(matrix))


def _by_lanczos(
    times: Callable[[Vector], Vector], n: int, scale: float, k: int, rng: np.random.Generator
) -> tuple[Vector, Matrix]:
    """`times` multiplies by the matrix, and `scale` is the size of its largest entry.

    Lanczos's method misses copies of a repeated eigenvalue. So it runs again on what is left, until that
    has nothing larger.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    values, vectors, wanted = np.empty(0), np.empty((n, 0)), k

    def times_the_rest(vector: Vector) -> Vector:
        # ARPACK's tolerance is relative, so the eigenvalues near 0 are moved to 1.
        return vector + (times(vector) - vectors @ (values * (vector @ vectors))) / scale

    while scale:
        rest, n_kept = LinearOperator((n, n), times_the_rest, dtype=float), min(n, 2 * wanted + 40)
        found, directions = eigsh(rest, wanted, which="LA", v0=rng.standard_normal(n), ncv=n_kept)
        found, bar = (found - 1) * scale, values[k - 1] if len(values) >= k else 0
        new = found > bar + NEGLIGIBLE * max(scale, values.max(initial=0), found.max())
        if not new.any():
            break
        wanted = min(k, 4 * new.sum()) if len(values) else 1
        values, vectors = _significant(
            n, np.append(values, found[new]), np.hstack([vectors, directions[:, new]])
        )
    return values[:k], vectors[:, :k]


def _significant(k: int, values: Vector, vectors: Matrix) -> tuple[Vector, Matrix]:
    order = np.argsort(-values, kind="stable")[:k]
    order = order[values[order] > NEGLIGIBLE * values.max(initial=0)]
    return values[order], vectors[:, order]


def _with_fixed_signs(weights: Matrix) -> Matrix:
    if not weights.size:
        return weights
    return weights * np.sign(weights[abs(weights).argmax(axis=0), np.arange(weights.shape[1])])


class PartialCholesky:
    """K ≈ F Fᵀ, where F grows by a column for each landmark. It never holds more of K than a few columns."""

    def __init__(self, samples: Encoding, diagonal: Vector, most: int) -> None:
        n = len(samples)
        require_memory(8 * n * (most + 4 * PIVOT_BLOCK), f"{most:,} landmarks", "pass a lower n_landmarks")
        self.samples, self.strips = samples, cut(samples.loads, 2.0)
        self.factor, self.landmarks = np.empty((most, n)), list[int]()  # Fᵀ
        self.floor, self.residual = SPENT * abs(diagonal), diagonal.clip(min=0)
        self.chances = self.residual.copy()  # the residual of the samples that may still be landmarks

    def is_open(self) -> bool:
        return len(self.landmarks) < len(self.factor) and bool(self.chances.any())

    def grow_greedily(self, rng: np.random.Generator) -> None:
        """Of some random candidates, keep the one that lowers the residual trace most."""
        while self.is_open():
            live = np.flatnonzero(self.chances)
            candidates = np.sort(rng.choice(live, min(N_CANDIDATES, len(live)), replace=False))
            columns = self.residual_columns(candidates)
            columns /= self.residual[candidates, None] ** 0.5
            gains = self._gains(columns)
            self.chances[candidates[gains <= 0]] = 0
            self._keep(candidates[gains.argmax()], columns[gains.argmax()])

    def grow_by_pivoting(self, rng: np.random.Generator) -> None:
        """Draw blocks of pivots in proportion to the residual diagonal."""
        from scipy.linalg import solve_triangular

        while self.is_open():
            shares = self.chances / self.chances.max()
            drawn = rng.choice(len(shares), PIVOT_BLOCK, p=shares / shares.sum())
            pivots, lower = self._thin(drawn, rng)
            if len(pivots):
                columns = solve_triangular(lower, self.residual_columns(pivots), lower=True, overwrite_b=True)
                for pivot, column in zip(pivots, columns, strict=True):
                    if not self._keep(pivot, column):
                        break  # the later columns were reduced by this one

    def _thin(self, drawn: Indices, rng: np.random.Generator) -> tuple[Indices, Matrix]:
        """Accept each draw by the share of its residual that the earlier ones leave, as if drawn singly."""
        among = self.residual_columns(drawn, drawn)
        self.chances[drawn[among.diagonal() <= self.floor[drawn]]] = 0
        bars = np.maximum(rng.random(len(drawn)) * among.diagonal(), self.floor[drawn])
        kept, lower = list[int](), np.zeros_like(among)
        for k in range(len(drawn)):
            if among[k, k] > bars[k] and len(kept) + len(self.landmarks) < len(self.factor):
                lower[k:, k] = among[k:, k] / among[k, k] ** 0.5
                among[k:, k:] -= np.outer(lower[k:, k], lower[k:, k])
                kept.append(k)
        return drawn[kept], lower[np.ix_(kept, kept)]

    def _gains(self, columns: Matrix) -> Any:
        """The fall in the residual trace, less a heavy price for taking a residual below zero.

        Only an indefinite kernel does that, and a small pivot there makes a column that is mostly error.
        """
        squares = columns**2
        overshoot = (squares - (self.residual.clip(min=0) + self.floor)).clip(min=0)
        return squares.sum(axis=-1) - OVERSHOOT_PRICE * overshoot.sum(axis=-1)

    def _keep(self, pivot: int, column: Vector) -> bool:
        if is_useful := bool(self._gains(column) > 0):
            self.factor[len(self.landmarks)] = column
            self.landmarks.append(int(pivot))
            self.residual -= column**2
            self.chances = np.where((self.chances > 0) & (self.residual > self.floor), self.residual, 0)
        self.chances[pivot] = 0
        return is_useful

    def residual_columns(self, columns: Indices, rows: Indices | None = None) -> Matrix:
        """(K - F Fᵀ)[columns], for all the samples or for `rows`."""
        samples, factor = self.samples, self.factor[: len(self.landmarks)]
        blocks = [(part, samples.prepare(columns[part])) for part in cut(samples.loads[columns])]
        result, theirs = (
            np.empty((len(columns), len(samples if rows is None else rows))),
            factor[:, columns].T,
        )

        def fill(strip: slice) -> None:
            positions = span(strip.start, strip.stop) if rows is None else rows[strip]
            for part, block in blocks:
                tile = np.empty((len(positions), part.stop - part.start))
                samples.fill(positions, block, tile)
                if not np.isfinite(tile).all():
                    row, column = np.argwhere(~np.isfinite(tile))[0]
                    raise ValueOverflow(positions[row], columns[part][column], np.inf)
                result[part, strip] = tile.T
            result[:, strip] -= theirs @ factor[:, strip if rows is None else positions]

        parallel_map(fill, self.strips if rows is None else cut(samples.loads[rows]))
        return result

    def basis(self, k: int, rng: np.random.Generator) -> Basis:
        """The top singular directions of F."""
        from scipy.linalg import solve_triangular

        factor, landmarks = self.factor[: len(self.landmarks)], np.array(self.landmarks, np.int64)
        if not len(landmarks):
            return Basis(landmarks, np.empty((0, 0)), np.empty(0))
        values, directions = leading_eigenpairs(factor @ factor.T, k, rng)
        return Basis(landmarks, _with_fixed_signs(solve_triangular(factor[:, landmarks], directions)), values)
