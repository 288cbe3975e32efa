"""An approximate latent basis, from a partial Cholesky factor on some landmarks."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy._errors import ValueOverflow
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.latent.eigenpairs import column_products, leading_eigenpairs
from kelpy.kernels.latent.projection import Basis

N_CANDIDATES = 59  # the best of so many is in the top 5% with probability 0.95 (Smola and Schölkopf 2000)
PIVOT_BLOCK = 100
SPARE_COLUMNS = 4 * PIVOT_BLOCK  # for a block's temporaries
STRIP_LOAD = 2.0  # few columns leave room for more rows
SPENT = 1e-9  # a residual below this share of a sample's own value is rounding
OVERSHOOT_PRICE = 1000  # lower prices leave more error on indefinite tree kernels


class PartialCholesky:
    """K ≈ F Fᵀ, where F grows by a column for each landmark. It never holds more of K than a few columns."""

    def __init__(self, samples: Encoding[Any], diagonal: Vector, most: int) -> None:
        n = len(samples)
        require_memory(8 * n * (most + SPARE_COLUMNS), f"{most:,} landmarks", "pass a lower n_landmarks")
        self.samples = samples
        self.strips = cut(samples.loads, STRIP_LOAD)
        self.factor = np.empty((most, n))  # Fᵀ
        self.landmarks: list[int] = []
        self.floor = SPENT * abs(diagonal)
        self.residual = diagonal.clip(min=0)  # the diagonal of K - F Fᵀ
        self.is_eligible = self.residual > 0  # to become a landmark

    def is_open(self) -> bool:
        return len(self.landmarks) < len(self.factor) and bool(self.is_eligible.any())

    def grow_greedily(self, rng: np.random.Generator) -> None:
        """Of some random candidates, keep the one that lowers the residual trace most."""
        while self.is_open():
            eligible = np.flatnonzero(self.is_eligible)
            candidates = np.sort(rng.choice(eligible, min(N_CANDIDATES, len(eligible)), replace=False))
            columns = self.residual_columns(candidates)
            columns /= self.residual[candidates, None] ** 0.5
            gains = self._gains(columns)
            self.is_eligible[candidates[gains <= 0]] = False
            best = gains.argmax()
            self._keep(candidates[best], columns[best])

    def grow_by_pivoting(self, rng: np.random.Generator) -> None:
        """Draw blocks of pivots in proportion to the residual diagonal."""
        from scipy.linalg import solve_triangular

        while self.is_open():
            chances = np.where(self.is_eligible, self.residual, 0)
            chances /= chances.max()  # so that their sum cannot overflow
            drawn = rng.choice(len(chances), PIVOT_BLOCK, p=chances / chances.sum())
            pivots, lower = self._thin(drawn, rng)
            if len(pivots):
                columns = solve_triangular(lower, self.residual_columns(pivots), lower=True, overwrite_b=True)
                for pivot, column in zip(pivots, columns, strict=True):
                    if not self._keep(pivot, column):
                        break  # the later columns were reduced by this one

    def _thin(self, drawn: Indices, rng: np.random.Generator) -> tuple[Indices, Matrix]:
        """Accept each draw by the share of its residual that the earlier ones leave, as if drawn singly."""
        among = self.residual_columns(drawn, drawn)
        self.is_eligible[drawn[among.diagonal() <= self.floor[drawn]]] = False
        bars = np.maximum(rng.random(len(drawn)) * among.diagonal(), self.floor[drawn])
        room = len(self.factor) - len(self.landmarks)
        kept: list[int] = []
        lower = np.zeros_like(among)
        for k in range(len(drawn)):
            if among[k, k] > bars[k] and len(kept) < room:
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
        """Make the pivot a landmark if its column is useful, and say whether it was."""
        self.is_eligible[pivot] = False
        if not self._gains(column) > 0:
            return False
        self.factor[len(self.landmarks)] = column
        self.landmarks.append(int(pivot))
        self.residual -= column**2
        self.is_eligible &= self.residual > self.floor
        return True

    def residual_columns(self, columns: Indices, rows: Indices | None = None) -> Matrix:
        """(K - F Fᵀ)[columns], for all the samples or for `rows`."""
        samples = self.samples
        factor = self.factor[: len(self.landmarks)]
        their_factor = factor[:, columns].T
        blocks = [(part, samples.prepare(columns[part])) for part in cut(samples.loads[columns])]
        result = np.empty((len(columns), len(samples if rows is None else rows)))

        def fill(strip: slice) -> None:
            positions = span(strip.start, strip.stop) if rows is None else rows[strip]
            for part, block in blocks:
                tile = np.empty((len(positions), part.stop - part.start))
                samples.fill(positions, block, tile)
                if not np.isfinite(tile).all():
                    row, column = np.argwhere(~np.isfinite(tile))[0]
                    raise ValueOverflow(positions[row], columns[part][column], np.inf)
                result[part, strip] = tile.T
            result[:, strip] -= their_factor @ factor[:, strip if rows is None else positions]

        parallel_map(fill, self.strips if rows is None else cut(samples.loads[rows]))
        return result

    def basis(self, k: int, rng: np.random.Generator) -> Basis:
        """The top singular directions of F."""
        from scipy.linalg import solve_triangular

        landmarks = np.array(self.landmarks, np.int64)
        if not len(landmarks):
            return Basis(landmarks, np.empty((0, 0)), np.empty(0))
        factor = self.factor[: len(landmarks)]
        values, directions = leading_eigenpairs(column_products(factor.T), k, rng)
        return Basis.with_fixed_signs(landmarks, solve_triangular(factor[:, landmarks], directions), values)
