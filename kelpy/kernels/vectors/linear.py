"""The linear kernel, and the reading of vectors in all their forms."""

from collections.abc import Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.matrix.sparse import add_up
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, InvalidValueError, SampleError
from kelpy._memory import require_memory
from kelpy._types import Matrix, Samples
from kelpy.engine.encoding import Encoding
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.features import Csr, DenseFeatures, SparseFeatures, stack_rows, starts_of
from kelpy.structures.collection import as_numbers, count
from kelpy.structures.examples import Kind, is_named_vector, select


class LinearKernel(Kernel):
    """``x · y``, for dense rows, sparse rows, or dicts of named features."""

    _spec_type = "linear"

    def __init__(self, representation: str | None = None) -> None:
        self.representation = representation

    def _encode(self, samples: Samples, reference: Any) -> Encoding:
        reference = reference or None  # an empty side sets no space
        vectors = read_vectors(samples, self.representation, getattr(reference, "numbering", None))
        if (
            isinstance(vectors.rows, np.ndarray)
            if reference is None
            else isinstance(reference, DenseFeatures)
        ):
            return DenseFeatures(vectors.dense(), vectors.space)
        return SparseFeatures(vectors.sparse(), vectors.width, vectors.space)

    def _explain(self, x: Any, y: Any) -> Explanation:
        theirs = read_vectors([y], self.representation, None)
        ours = read_vectors([x], self.representation, theirs.space)
        first, second = (SparseFeatures(side.sparse(), side.width) for side in (ours, theirs))
        names = ours.space
        return first.shared_with(
            second, names.lookup if isinstance(names, Vocabulary) else "feature {}".format
        )


class Width(int):
    """A number of features that go by position. `names` are their columns' in pandas, or None."""

    names: tuple[str, ...] | None


def _width_of(vectors: Any) -> Width:
    width = Width(vectors.shape[-1])
    width.names = getattr(vectors, "names", None)
    return width


class Vectors(NamedTuple):
    """Checked vectors, in arrays of their own. Their space is a vocabulary of names, or a width."""

    rows: Matrix | Csr
    space: Vocabulary | int

    @property
    def width(self) -> int:
        return self.space if isinstance(self.space, int) else len(self.space)

    def dense(self) -> Matrix:
        if isinstance(self.rows, np.ndarray):
            return self.rows
        starts, features, values = self.rows
        n = len(starts) - 1
        require_memory(8 * n * self.width, "comparing sparse rows with dense ones", "make both sides sparse")
        matrix = np.zeros((n, self.width))
        matrix[np.repeat(np.arange(n), np.diff(starts)), features] = values
        return matrix

    def sparse(self) -> Csr:
        if not isinstance(self.rows, np.ndarray):
            return self.rows
        kept = self.rows != 0
        return starts_of(kept.sum(axis=1)), kept.nonzero()[1].astype(np.int32), self.rows[kept]


def read_vectors(samples: Samples, representation: str | None, space: Vocabulary | int | None) -> Vectors:
    """Read the samples' vectors, in the `space` of the vectors that they will be compared with."""
    if count(samples) == 0:
        return Vectors(stack_rows([]), Vocabulary() if space is None else space)
    if isinstance(samples, list) or representation is not None:
        vectors = _from_list(select(samples, representation, VECTOR), space)
    elif isinstance(samples, np.ndarray):
        require_memory(8 * samples.size, "a float64 copy of the vectors", "pass fewer at a time")
        vectors = Vectors(np.array(samples, np.float64, order="C"), _width_of(samples))
    else:
        vectors = Vectors(csr_rows(samples), int(samples.shape[1]))
    if space is not None:
        _require_same_space(0, vectors.space, space, "the other side")
    _require_finite(vectors.rows)
    return vectors


def _from_list(vectors: list[Any], space: Vocabulary | int | None) -> Vectors:
    names = Vocabulary(space if isinstance(space, Vocabulary) else None)
    spaces = [names if isinstance(vector, Mapping) else _width_of(vector) for vector in vectors]
    for position, own in enumerate(spaces):
        _require_same_space(position, own, spaces[0], "sample 0")
    if spaces[0] is names:
        features, starts = names.add_all([tuple(map(str, vector)) for vector in vectors])
        values = np.fromiter((value for vector in vectors for value in vector.values()), float, len(features))
        return Vectors(add_up(starts, features, values), names)
    if all(isinstance(vector, np.ndarray) for vector in vectors):
        return Vectors(np.array(vectors, np.float64), spaces[0])
    rows = [Vectors(v[None], 0).sparse() if isinstance(v, np.ndarray) else csr_rows(v) for v in vectors]
    return Vectors(stack_rows(rows), spaces[0])


def csr_rows(matrix: Any) -> Csr:
    if matrix.dtype.kind not in "biuf":
        raise InvalidTypeError(f"features must be real numbers, not {matrix.dtype}")
    if matrix.shape[1] >= 2**31:
        raise InvalidValueError("a sparse matrix cannot have 2**31 columns: name the features, with dicts")
    starts = matrix.indptr.astype(np.int64)
    features, values = matrix.indices[: starts[-1]], matrix.data[: starts[-1]]
    if len(features) and not 0 <= features.min() <= features.max() < matrix.shape[1]:
        raise InvalidValueError("the sparse matrix has a column index outside its shape")
    return add_up(starts, np.ascontiguousarray(features, np.int32), np.ascontiguousarray(values, np.float64))


def _require_same_space(
    position: int, space: Vocabulary | int, expected: Vocabulary | int, other: str
) -> None:
    if space is not expected and not (isinstance(space, Vocabulary) and isinstance(expected, Vocabulary)):
        ours, theirs = (
            f"{s} features" if isinstance(s, int) else "named features" for s in (space, expected)
        )
        if ours != theirs:
            raise SampleError(position, f"it has {ours}, but {other} has {theirs}")
        names, wanted = getattr(space, "names", None), getattr(expected, "names", None)
        if names and wanted and names != wanted:
            ours, theirs = next(both for both in zip(names, wanted, strict=True) if both[0] != both[1])
            raise SampleError(position, f"it has the column {ours!r} where {other} has {theirs!r}")


def _require_finite(rows: Matrix | Csr) -> None:
    finite = np.isfinite(rows if isinstance(rows, np.ndarray) else rows[2])
    if not finite.all():
        at = int(finite.argmin())
        position = (
            at // rows.shape[1] if isinstance(rows, np.ndarray) else rows[0].searchsorted(at, "right") - 1
        )
        raise SampleError(int(position), "a feature is NaN or infinite")


def _is_vector(sample: Any) -> bool:
    if isinstance(sample, list | tuple):
        return bool(sample) and all(isinstance(item, Number) for item in sample)
    numeric_array = isinstance(sample, np.ndarray) and sample.dtype.kind in "biuf"
    return numeric_array or hasattr(sample, "tocsr") or is_named_vector(sample)


def _as_vector(sample: Any) -> Any:
    if is_named_vector(sample):
        return sample
    if hasattr(sample, "tocsr") and (len(sample.shape) == 1 or sample.shape[0] == 1):
        return sample.reshape(1, -1).tocsr()
    if isinstance(sample, Number):
        raise InvalidTypeError(
            "expected a vector, not a number: if this is a single vector, put it in a list"
        )
    if isinstance(sample, list | tuple) or hasattr(sample, "__array__"):
        array = as_numbers(sample)
        if array.dtype.kind in "biuf" and (array.ndim == 1 or array.shape[:-1] == (1,)):
            return array.reshape(-1).astype(np.float64, copy=False)
    raise InvalidTypeError(
        f"expected a vector (a row of numbers, or a dict of them), not this {type(sample).__name__}"
    )


VECTOR = Kind("vector", _is_vector, _as_vector)
