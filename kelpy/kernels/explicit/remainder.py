"""Exact features for what other features leave out of a kernel, from a Cholesky factor.

If F has some of a kernel's features, the remainder R = K − F Fᵀ has the others, so it is semi-definite. Where
it is 0 outside a group of samples, the factor of R = L Lᵀ on that group gives the missing columns. A query's
values in those are L⁻¹ r, where r is its remainder against the group.

The factor has both signs, so a product of two rows is right only to a rounding of √(K(x, x) K(y, y)).
"""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from kelpy._errors import InvalidTypeError
from kelpy._memory import require_memory
from kelpy._types import Matrix
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.features import WAY_OUT
from kelpy.engine.selection import Selection, matrix_of
from kelpy.engine.tiles import tiles_cost
from kelpy.kernels.explicit.triangular import cholesky, divide_by_transpose
from kelpy.kernels.features import SparseEncoding

BYTES_FOR_A_CELL = 56  # three dense tables, and the sparse rows that are made of them
CELL_COST = 15  # nanoseconds, for the passes over those
MULTIPLICATION_COST = 0.05  # nanoseconds, in LAPACK

# Added to the diagonal, as a share of K's, to outweigh the rounding in R. The first that works is used.
SHIFTS = 2.0 ** np.arange(-50, -33, 4)


def factoring_cost(rows: Encoding[Any], columns: Encoding[Any]) -> float:
    """About the nanoseconds that the features of the rows take, against a group of these columns."""
    n_cells = float(len(rows)) * len(columns)
    return tiles_cost(rows, columns) + n_cells * (CELL_COST + MULTIPLICATION_COST * len(columns))


def require_room(n_cells: float, n_samples: int) -> None:
    purpose = f"finding exact features for {n_samples:,} samples that share so many different parts"
    require_memory(BYTES_FOR_A_CELL * n_cells, purpose, WAY_OUT)


class Remainder:
    """The factor for one group. `known` is a CSR matrix of the group's other features, or None."""

    def __init__(self, group: Encoding[Any], known: Any = None) -> None:
        require_room(float(len(group)) ** 2, len(group))
        self.group = group
        self._known = known
        values = matrix_of(group, group)
        # Scaling K's diagonal to 1 gives every sample the same share of the shift.
        norms = np.sqrt(values.diagonal().clip(min=0))
        self._norms = np.where(norms > 0, norms, 1)
        if self._known is not None:
            encoded = SparseEncoding.of_matrix(known)
            values -= matrix_of(encoded, encoded)
        self.values = values
        self._factor = _shifted_cholesky(values / self._norms / self._norms[:, None])
        self._is_empty = norms == 0

    def own_features(self) -> Matrix:
        return self._factor * np.where(self._is_empty, 0, self._norms)[:, None]

    def end(self, n: int) -> Remainder:
        """The last n columns. They are all that a query needs, if its remainder against the others is 0."""
        last = span(len(self.group) - n, len(self.group))
        twin = copy.copy(self)
        twin.group = Selection(self.group, last)
        twin._known = self._known[last]
        twin._norms = self._norms[last]
        twin._factor = self._factor[-n:, -n:]
        return twin

    def values_of(self, queries: Encoding[Any], known: Any = None) -> Matrix:
        """The queries' remainders against the group."""
        require_room(float(len(queries)) * len(self.group), len(queries))
        values = matrix_of(queries, self.group)
        if self._known is not None:
            values -= matrix_of(SparseEncoding.of_matrix(known), SparseEncoding.of_matrix(self._known))
        return values

    def features(self, values: Matrix) -> Matrix:
        """The queries' features, from their remainders."""
        features = values / self._norms
        divide_by_transpose(features, self._factor)
        return features


def _shifted_cholesky(values: Matrix) -> Matrix:
    diagonal = values.diagonal().copy()
    for shift in SHIFTS:
        np.fill_diagonal(values, diagonal + shift)
        try:
            return cholesky(values)
        except np.linalg.LinAlgError:
            continue
    raise InvalidTypeError("this kernel has no exact features: its matrix on these samples is indefinite")
