"""The semantic kernel: vectors compared through a matrix of proximities."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, InvalidValueError, SampleError
from kelpy._memory import require_memory
from kelpy._types import Samples
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.features import DenseFeatures, SparseFeatures
from kelpy.kernels.vectors.linear import Vectors, csr_rows, read_vectors
from kelpy.structures.collection import count


class SemanticKernel(Kernel):
    """``xᵀ Pᵀ P y``, where `proximity` is P: a term-term or a concept-term matrix, dense or sparse.

    For named features, `terms` names the columns of P, and features with other names are left out.
    `wordnet_proximity` and `vector_proximity` build such matrices.
    """

    def __init__(
        self, representation: str | None = None, *, proximity: Any, terms: Sequence[str] | None = None
    ) -> None:
        self.representation, self.proximity, self.terms = representation, proximity, terms

    def _why_no_spec(self) -> str:
        return "it holds an in-memory matrix"

    def _encode(self, samples: Samples, reference: Any) -> DenseFeatures | SparseFeatures:
        space = _Space.checked(self.proximity, self.terms) if reference is None else reference.numbering
        vectors = space.term_matrix(read_vectors(samples, self.representation, None), count(samples))
        if isinstance(space.concepts, np.ndarray):
            size = 8 * vectors.shape[0] * space.concepts.shape[1]
            require_memory(size, "the samples' concepts", "pass a sparse proximity, or fewer samples")
            return DenseFeatures(vectors @ space.concepts, space)
        most = np.diff(space.concepts.indptr)[vectors.indices].sum(dtype=float)
        size = 40 * min(most, vectors.shape[0] * space.concepts.shape[1])
        require_memory(size, "the samples' concepts", "pass a sparser proximity, or fewer samples")
        return SparseFeatures(csr_rows(vectors @ space.concepts), space.concepts.shape[1], space)

    def _explain(self, x: Any, y: Any) -> Explanation:
        theirs = self._encode([y], None)
        sides = self._encode([x], theirs), theirs
        first, second = (
            side if isinstance(side, SparseFeatures) else SparseFeatures(Vectors(side.matrix, 0).sparse(), 0)
            for side in sides
        )
        terms, shape = theirs.numbering.terms, theirs.numbering.concepts.shape
        names = list(terms) if terms and shape[0] == shape[1] else None
        return first.shared_with(second, lambda k: f"near {names[k]}" if names else f"concept {k}")


def ordered_terms(terms: Iterable[str]) -> list[str]:
    """From a list, or from a mapping of each term to its column, as in scikit-learn's `vocabulary_`."""
    if isinstance(terms, Mapping) and set(terms.values()) == set(range(len(terms))):
        terms = sorted(terms, key=terms.__getitem__)
    if isinstance(terms, str | Set | Mapping):
        raise InvalidTypeError(
            f"terms must be a list, in the order of the columns, not this {type(terms).__name__}"
        )
    return list(map(str, terms))


class _Space(NamedTuple):
    concepts: Any  # Pᵀ, as a copy
    terms: dict[str, int] | None

    @classmethod
    def checked(cls, proximity: Any, terms: Sequence[str] | None) -> _Space:
        from scipy import sparse

        matrix = proximity if sparse.issparse(proximity) else np.asarray(proximity)
        if len(matrix.shape) != 2 or matrix.dtype.kind not in "biuf":
            raise InvalidValueError("proximity must be a matrix of numbers, with a column for each term")
        if sparse.issparse(matrix):
            concepts = sparse.csr_matrix(matrix.T, dtype=np.float64, copy=True)
        else:
            concepts = np.array(matrix.T, np.float64, order="C")
        if not np.isfinite(concepts.data if sparse.issparse(matrix) else concepts).all():
            raise InvalidValueError("proximity has a value that is NaN or infinite")
        if terms is None:
            return cls(concepts, None)
        columns = {term: column for column, term in enumerate(ordered_terms(terms))}
        if not len(columns) == len(terms) == matrix.shape[1]:
            raise InvalidValueError(
                f"terms must have a different name for each of the {matrix.shape[1]} columns"
            )
        return cls(concepts, columns)

    def term_matrix(self, vectors: Vectors, n_samples: int) -> Any:
        """The vectors as a CSR matrix, with the proximity's columns."""
        from scipy import sparse

        n_terms = self.concepts.shape[0]
        starts, features, values = vectors.sparse()
        matrix = sparse.csr_matrix((values, features, starts), (n_samples, vectors.width))
        if isinstance(vectors.space, Vocabulary):
            names = vectors.space.added
        elif self.terms is None or not (names := getattr(vectors.space, "names", [])):
            if vectors.width != n_terms:
                raise SampleError(0, f"it has {vectors.width} features, but proximity has {n_terms} columns")
            return matrix
        if self.terms is None and vectors.width:
            raise InvalidValueError(
                "the features are named, so pass terms: the names of the proximity's columns"
            )
        columns = np.array([(self.terms or {}).get(name, -1) for name in names], np.int64)
        known = np.flatnonzero(columns >= 0)
        if len(columns) >= 20 and len(known) < 0.05 * len(columns):
            warnings.warn(
                f"only {len(known)} of the data's {len(columns):,} features are among the terms, and the "
                f"rest are left out. Check the spelling and case: the data has {names[:3]}",
                stacklevel=2,
            )
        return matrix @ sparse.csr_matrix(
            (np.ones(len(known)), (known, columns[known])), (len(columns), n_terms)
        )
