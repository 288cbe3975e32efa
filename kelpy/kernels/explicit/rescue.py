"""Exact features of a normalized kernel, where some samples' raw features would not fit float64.

The other samples fix the first columns. The lost ones join those as queries do, and what that leaves of
their values with each other is a remainder, whose factor gives the last columns.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._types import Indices
from kelpy.engine.encoding import Encoding, Features, span
from kelpy.engine.features import affordable_features
from kelpy.engine.selection import Selection
from kelpy.kernels.explicit.remainder import Remainder

# Encodes the samples at some positions afresh, with a codebook or None.
EncodeSome = Callable[[Indices, Any], Encoding[Any]]


class RescuedSpace:
    def __init__(self, plain: Encoding[Any], remainder: Remainder, training: Features) -> None:
        self._plain = plain
        self._remainder = remainder
        self.training = training

    @classmethod
    def find(
        cls, whole: Encoding[Any], lost: Indices, encode_some: EncodeSome, budget: float
    ) -> RescuedSpace | None:
        """None if the other samples' features are not found within the budget, or there are no others."""
        from scipy import sparse

        others = np.setdiff1d(span(0, len(whole)), lost)
        if not len(others):
            return None
        plain = encode_some(others, None)
        own = affordable_features(plain, plain, budget)
        joined = None if own is None else _projected(encode_some(lost, plain.codebook), plain, budget)
        if own is None or joined is None:
            return None
        remainder = Remainder(Selection(whole, lost), joined)
        blocks = [
            [sparse.csr_matrix(own.matrix), None],
            [joined, sparse.csr_matrix(remainder.own_features())],
        ]
        matrix = sparse.bmat(blocks, "csr")[np.argsort(np.concatenate([others, lost]))]
        n_named = own.matrix.shape[1]

        def name(column: int) -> str:
            return own.name(column) if column < n_named else f"direction of sample {lost[column - n_named]}"

        return cls(plain, remainder, Features(matrix, name))

    def features(self, queries: Encoding[Any], encode_some: EncodeSome, budget: float) -> Features | None:
        from scipy import sparse

        everyone = span(0, len(queries))
        known = _projected(encode_some(everyone, self._plain.codebook), self._plain, budget)
        if known is None:
            return None
        rest = self._remainder.features(self._remainder.values_of(Selection(queries, everyone), known))
        return Features(sparse.hstack([known, sparse.csr_matrix(rest)], "csr"), self.training.name)


def _projected(queries: Encoding[Any], plain: Encoding[Any], budget: float) -> Any:
    """The queries' features as a CSR matrix, or None."""
    from scipy import sparse

    found = affordable_features(queries, plain, budget)
    if found is None:
        return None
    matrix = sparse.csr_matrix(found.matrix)
    return matrix if np.isfinite(matrix.data).all() else None
