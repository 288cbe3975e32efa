"""The semantic kernel: vectors compared through a matrix of proximities."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, InvalidValueError, SampleError
from kelpy._memory import require_memory
from kelpy._parameters import NAME, Domain, OrNone, parameter
from kelpy._types import REAL_KINDS, Samples, SparseMatrix
from kelpy.engine.encoding import Encoding
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.features import DenseEncoding, SparseEncoding, as_matrix
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.vectors import VECTOR, FlatVectors, csr_rows

BYTES_FOR_A_CONCEPT = 40  # in a sparse row, with SciPy's copies of it
# Warn if so many features have under this share among the terms.
MANY_FEATURES = 20
FEW_KNOWN = 0.05


def ordered_terms(terms: Iterable[str]) -> list[str]:
    """From a list, or from a mapping of each term to its column, as in scikit-learn's `vocabulary_`."""
    if isinstance(terms, Mapping) and set(terms.values()) == set(range(len(terms))):
        terms = sorted(terms, key=terms.__getitem__)
    if isinstance(terms, str | Set | Mapping):
        what = type(terms).__name__
        raise InvalidTypeError(f"terms must be a list, in the order of the columns, not this {what}")
    return list(map(str, terms))


class _Proximity(Domain):
    def checked(self, name: str, value: Any) -> Any:
        matrix = value if hasattr(value, "tocsr") else np.asarray(value)
        if len(matrix.shape) != 2 or matrix.dtype.kind not in REAL_KINDS:
            raise InvalidValueError(f"{name} must be a matrix of numbers, with a column for each term")
        return matrix


class _Terms(Domain):
    def checked(self, name: str, value: Any) -> list[str]:
        return ordered_terms(value)


class SemanticCodebook(NamedTuple):
    concepts: Any  # Pᵀ, as a copy
    terms: list[str] | None
    columns: dict[str, int]  # of each term

    @classmethod
    def of(cls, proximity: Any, terms: Sequence[str] | None) -> SemanticCodebook:
        from scipy import sparse

        if isinstance(proximity, np.ndarray):
            concepts = values = np.array(proximity.T, np.float64, order="C")
        else:
            concepts = sparse.csr_matrix(proximity.T, dtype=np.float64, copy=True)
            values = concepts.data
        if not np.isfinite(values).all():
            raise InvalidValueError("proximity has a value that is NaN or infinite")
        if terms is None:
            return cls(concepts, None, {})
        columns = {term: column for column, term in enumerate(terms)}
        n_columns = proximity.shape[1]
        if not len(columns) == len(terms) == n_columns:
            raise InvalidValueError(f"terms must have a different name for each of the {n_columns} columns")
        return cls(concepts, list(terms), columns)

    def name(self, concept: int) -> str:
        n_terms, n_concepts = self.concepts.shape
        return f"near {self.terms[concept]}" if self.terms and n_terms == n_concepts else f"concept {concept}"

    def term_matrix(self, vectors: FlatVectors) -> Any:
        """The vectors as a CSR matrix, with the proximity's columns."""
        matrix = as_matrix(vectors.sparse(), vectors.width, vectors.width)
        if isinstance(vectors.space, Vocabulary):
            if self.terms is None and vectors.width:
                raise InvalidValueError(
                    "the features are named, so pass terms: the names of the proximity's columns"
                )
            return matrix @ self._selection(vectors.space.added)
        if self.terms is not None and vectors.space.names:
            return matrix @ self._selection(vectors.space.names)
        if vectors.width != (n_terms := self.concepts.shape[0]):
            raise SampleError(0, f"it has {vectors.width} features, but proximity has {n_terms} columns")
        return matrix

    def _selection(self, names: Sequence[str]) -> Any:
        """The matrix that takes named features to the terms' columns, and leaves the others out."""
        from scipy import sparse

        known = [feature for feature, name in enumerate(names) if name in self.columns]
        if len(names) >= MANY_FEATURES and len(known) < FEW_KNOWN * len(names):
            warnings.warn(
                f"only {len(known)} of the data's {len(names):,} features are among the terms, and the "
                f"rest are left out. Check the spelling and case: the data has {names[:3]}",
                stacklevel=2,
            )
        columns = [self.columns[names[feature]] for feature in known]
        shape = len(names), self.concepts.shape[0]
        return sparse.csr_matrix((np.ones(len(known)), (known, columns)), shape)


@registered("SemanticKernel")
class SemanticKernel(DotProductKernel[SemanticCodebook]):
    """The dot product of two bags of words, after each word has been spread over those near it.

    ``K(x, y) = xᵀ Pᵀ P y``

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    proximity : array or sparse matrix
        P, with a column for each term, and a row for each term or concept. `wordnet_proximity` and
        `vector_proximity` build such matrices.
    terms : list of str or dict, optional
        The names of P's columns, as a list or as scikit-learn's ``vocabulary_``. Named features need them,
        and features with other names are left out.

    References
    ----------
    Siolas and d'Alché-Buc (2000). Support vector machines based on a semantic kernel for text categorization.

    Examples
    --------
    >>> import kelpy
    >>> kernel = kelpy.SemanticKernel(proximity=[[1, 0.5], [0.5, 1]], terms=["car", "truck"])
    >>> kernel.value({"car": 1}, {"truck": 1})
    1.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    proximity: ArrayLike | SparseMatrix = parameter(_Proximity())
    terms: Sequence[str] | None = parameter(OrNone(_Terms()), default=None)

    _structure = VECTOR
    _why_no_spec = "it holds an in-memory matrix"

    def _encode(self, samples: Samples, codebook: SemanticCodebook | None) -> Encoding[SemanticCodebook]:
        codebook = codebook or SemanticCodebook.of(self.proximity, self.terms)
        vectors = codebook.term_matrix(FlatVectors.read(samples, self.representation, None))
        concepts = codebook.concepts
        n_concepts = concepts.shape[1]
        n_cells = vectors.shape[0] * n_concepts
        if isinstance(concepts, np.ndarray):
            require_memory(8 * n_cells, "the samples' concepts", "pass a sparse proximity, or fewer samples")
            return DenseEncoding(vectors @ concepts, codebook, codebook.name)
        n_products = np.diff(concepts.indptr)[vectors.indices].sum(dtype=float)
        size = BYTES_FOR_A_CONCEPT * min(n_products, n_cells)
        require_memory(size, "the samples' concepts", "pass a sparser proximity, or fewer samples")
        return SparseEncoding.of(csr_rows(vectors @ concepts), n_concepts, codebook, codebook.name)
