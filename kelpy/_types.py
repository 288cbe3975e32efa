"""Names for the types that recur."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Numbers: TypeAlias = NDArray[np.int32]  # of labels, features and the like
PathLike: TypeAlias = str | os.PathLike[str]

REAL_KINDS = "biuf"  # of NumPy's dtypes: booleans, integers and floats


class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def tocsr(self) -> Any: ...

    def tocoo(self, copy: bool = ...) -> Any: ...


# What users pass: a list, a Dataset, an array, a frame or another ordered iterable; or sparse rows.
SampleCollection: TypeAlias = Iterable[object] | SparseMatrix

# A collection that has been checked: a list, a 2-D array of numbers, or a SciPy CSR matrix.
Samples: TypeAlias = Any


class Csr(NamedTuple):
    """Sparse rows. Row k has the entries from starts[k] to starts[k + 1]."""

    starts: Indices
    features: Numbers
    values: Vector

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """The rows of a SciPy CSR matrix of floats that kelpy made. `csr_rows` checks a user's."""
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)
