"""A whole kernel's explicit features, put together from those of its terms."""

import math
from typing import Any

import numpy as np

from kelpy._memory import require_memory
from kelpy._types import Numbers, Vector
from kelpy.engine.encoding import Encoding, Features, Term
from kelpy.structures.flat.ranges import owner_of, starts_of

BYTES_FOR_AN_ENTRY = 12  # of a CSR matrix
WAY_OUT = "pass fewer samples, or use kernel.operator(X), kernel.index(X) or LatentSemanticKernel"


def require_room_for_features(n_bytes: float) -> None:
    require_memory(n_bytes, "the matrix of features", WAY_OUT)


def features_cost(rows: Encoding[Any], columns: Encoding[Any]) -> float:
    """About the nanoseconds that `features_of` takes. It is infinite if a term has no features."""
    both = zip(rows.terms(), columns.terms(), strict=True)
    return sum(_part_cost(ours.part, theirs.part) for ours, theirs in both)


def has_features(encoding: Encoding[Any]) -> bool:
    return features_cost(encoding, encoding) < math.inf


def features_of(rows: Encoding[Any], columns: Encoding[Any], budget: float = math.inf) -> Features | None:
    """The rows' features, in the columns of `columns`; or None if a term has none within the budget."""
    terms = rows.terms()
    # A pair kernel has its base in two terms.
    parts = {ours.part: theirs.part for ours, theirs in zip(terms, columns.terms(), strict=True)}
    cost = max(_part_cost(ours, theirs) for ours, theirs in parts.items())
    if cost == math.inf or cost > budget:
        return None
    found = {}
    for ours, theirs in parts.items():
        if (features := ours.features(theirs, budget)) is None:
            return None
        found[ours] = features
    return joined(terms, [found[term.part] for term in terms])


def affordable_features(rows: Encoding[Any], columns: Encoding[Any], budget: float) -> Features | None:
    """As `features_of`, for a caller that has another way if they overflow or do not fit in memory."""
    try:
        return features_of(rows, columns, budget)
    except (MemoryError, OverflowError):
        return None


def _part_cost(rows: Encoding[Any], columns: Encoding[Any]) -> float:
    if rows is columns or columns.feature_cost == math.inf:
        return columns.feature_cost
    return rows.query_cost(columns)


def joined(terms: list[Term], parts: list[Features]) -> Features:
    """A kernel's features, from those of each term's part."""
    return _side_by_side([_mixed(term, part) for term, part in zip(terms, parts, strict=True)])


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
    if term.mixing is None and not term.prefix:
        return features
    matrix = features.matrix
    if term.mixing is not None and _is_diagonal(term.mixing):
        matrix = _with_scaled_rows(matrix, term.mixing.data)
    elif term.mixing is not None:
        if isinstance(matrix, np.ndarray):
            size = matrix.itemsize * term.mixing.shape[0] * matrix.shape[1]
        else:
            size = BYTES_FOR_AN_ENTRY * np.diff(matrix.indptr)[term.mixing.indices].sum(dtype=float)
        require_room_for_features(size)
        matrix = term.mixing @ matrix
    prefix = term.prefix
    return Features(matrix, lambda column: prefix + features.name(column))


def _is_diagonal(mixing: Any) -> bool:
    n_rows, n_columns = mixing.shape
    places = np.arange(n_rows)
    is_one_a_row = np.array_equal(mixing.indptr[:-1], places) and mixing.nnz == n_rows
    return n_rows == n_columns and is_one_a_row and np.array_equal(mixing.indices, places)


def _with_scaled_rows(matrix: Any, factors: Vector) -> Any:
    """SciPy's product would take two passes, and room for every column."""
    require_room_for_features(BYTES_FOR_AN_ENTRY * matrix.size)
    if isinstance(matrix, np.ndarray):
        return matrix * factors[:, None]
    values = np.repeat(factors, np.diff(matrix.indptr))
    values *= matrix.data
    return type(matrix)((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def narrowed(matrix: Any, columns: Numbers) -> Any:
    """A CSR matrix with only these ascending columns. SciPy's indexing would take room for every column."""
    places = columns.searchsorted(matrix.indices)
    is_kept = np.append(columns, -1)[places] == matrix.indices
    starts = np.append(0, np.cumsum(is_kept))[matrix.indptr]
    return type(matrix)((matrix.data[is_kept], places[is_kept], starts), (matrix.shape[0], len(columns)))


def is_mostly_unused(matrix: Any) -> bool:
    """Whether it has more columns than entries, as hashed features can."""
    return matrix.shape[1] > matrix.size and not isinstance(matrix, np.ndarray)


def _side_by_side(parts: list[Features]) -> Features:
    from scipy import sparse

    if len(parts) == 1:
        return parts[0]
    matrices = [part.matrix for part in parts]
    require_room_for_features(BYTES_FOR_AN_ENTRY * sum(m.size for m in matrices))
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        joined = np.hstack(matrices)
    else:
        joined = sparse.hstack([sparse.csr_matrix(matrix) for matrix in matrices], "csr")
    starts = starts_of([matrix.shape[1] for matrix in matrices])
    names = [part.name for part in parts]

    def name(column: int) -> str:
        owner = owner_of(starts, column)
        return names[owner](column - int(starts[owner]))

    return Features(joined, name)
