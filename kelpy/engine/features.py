"""A whole kernel's explicit features, put together from those of its terms."""

import bisect
import itertools
import math
from typing import Any

import numpy as np

from kelpy._memory import require_memory
from kelpy._types import Vector
from kelpy.engine.encoding import Encoding, Features, Term

BYTES_FOR_AN_ENTRY = 12  # of a CSR matrix
WAY_OUT = "pass fewer samples, or use kernel.operator(X), kernel.index(X) or LatentSemanticKernel"


def has_features(encoding: Encoding[Any]) -> bool:
    return all(term.part.feature_cost < math.inf for term in encoding.terms())


def features_of(rows: Encoding[Any], columns: Encoding[Any], budget: float = math.inf) -> Features | None:
    """The rows' features, in the columns of `columns`; or None if a term has none within the budget."""
    if not has_features(columns):
        return None
    parts = []
    for ours, theirs in zip(rows.terms(), columns.terms(), strict=True):
        if (found := ours.part.features(theirs.part, budget)) is None:
            return None
        parts.append(_mixed(ours, found))
    return _side_by_side(parts)


def rescaled(terms: list[Term], factors: Vector) -> list[Term]:
    """The terms of f(x) K(x, y) f(y), where `factors` has f for each sample."""
    from scipy import sparse

    n = len(factors)
    return remixed(terms, sparse.csr_matrix((factors, np.arange(n), np.arange(n + 1)), (n, n)))


def remixed(terms: list[Term], mixing: Any, prefix: str = "") -> list[Term]:
    """The terms of M K Mᵀ, where M is `mixing`."""
    return [
        Term(term.part, mixing if term.mixing is None else mixing @ term.mixing, prefix + term.prefix)
        for term in terms
    ]


def _mixed(term: Term, features: Features) -> Features:
    matrix = features.matrix
    if term.mixing is not None:
        if isinstance(matrix, np.ndarray):
            size = matrix.itemsize * term.mixing.shape[0] * matrix.shape[1]
        else:
            size = BYTES_FOR_AN_ENTRY * np.diff(matrix.indptr)[term.mixing.indices].sum(dtype=float)
        require_memory(size, "the matrix of features", WAY_OUT)
        matrix = term.mixing @ matrix
    prefix = term.prefix
    return Features(matrix, lambda column: prefix + features.name(column))


def _side_by_side(parts: list[Features]) -> Features:
    from scipy import sparse

    if len(parts) == 1:
        return parts[0]
    matrices = [part.matrix for part in parts]
    require_memory(BYTES_FOR_AN_ENTRY * sum(m.size for m in matrices), "the matrix of features", WAY_OUT)
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        joined = np.hstack(matrices)
    else:
        joined = sparse.hstack([sparse.csr_matrix(matrix) for matrix in matrices], "csr")
    starts = [0, *itertools.accumulate(matrix.shape[1] for matrix in matrices)]
    names = [part.name for part in parts]

    def name(column: int) -> str:
        owner = bisect.bisect_right(starts, column) - 1
        return names[owner](column - starts[owner])

    return Features(joined, name)
