"""A collection of vectors, from any of their forms: dense rows, sparse rows, or dicts of named features."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kelpy._arrays import for_core
from kelpy._core.matrix import tiles
from kelpy._core.matrix.sparse import add_up
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, InvalidValueError, SampleError
from kelpy._memory import require_memory
from kelpy._types import REAL_KINDS, Csr, Matrix, Samples
from kelpy.structures.biochemistry.fingerprints import fingerprint_vector, is_fingerprint
from kelpy.structures.collection import as_numbers, count
from kelpy.structures.examples import Structure, is_named_vector, plain_parts, select
from kelpy.structures.flat.ranges import owner_of, stack_rows, starts_of


class Positions(NamedTuple):
    """Features that go by position. `names` are those of a frame's columns, which must then agree."""

    width: int
    names: tuple[str, ...] | None = None


# What the features of some vectors are: positions, or names.
Space: TypeAlias = Positions | Vocabulary


class FlatVectors(NamedTuple):
    """Checked vectors. Dense ones may be the user's own array, so whoever keeps them must first copy it."""

    rows: Matrix | Csr
    space: Space

    @classmethod
    def read(cls, samples: Samples, representation: str | None, known: Space | None) -> FlatVectors:
        """`known` is the space of the vectors that these will be compared with."""
        if count(samples) == 0:
            return cls(stack_rows([]), Vocabulary() if known is None else known)
        if isinstance(samples, list) and (plain := _from_dicts(plain_parts(samples, representation), known)):
            vectors = plain
        elif isinstance(samples, list) or representation is not None:
            wanted = VECTOR if representation is None else _VECTOR_OR_NUMBER
            vectors = _from_list(select(samples, representation, wanted), known)
        elif isinstance(samples, np.ndarray):
            vectors = cls(_plain_matrix(samples), _positions_of(samples))
        else:
            vectors = cls(csr_rows(samples), _positions_of(samples))
        if known is not None:
            _require_same_space(0, vectors.space, known, "the other side")
        _require_finite(vectors.rows)
        return vectors

    @property
    def width(self) -> int:
        return self.space.width if isinstance(self.space, Positions) else len(self.space)

    def sparse(self) -> Csr:
        return _without_zeros(self.rows) if isinstance(self.rows, np.ndarray) else self.rows


def csr_rows(matrix: Any) -> Csr:
    """A SciPy CSR matrix's rows, checked, and without repeats."""
    if matrix.dtype.kind not in REAL_KINDS:
        raise InvalidTypeError(f"features must be real numbers, not {matrix.dtype}")
    width = matrix.shape[1]
    if width >= 2**31:
        raise InvalidValueError("a sparse matrix cannot have 2**31 columns: name the features, with dicts")
    starts = matrix.indptr.astype(np.int64)
    features = matrix.indices[: starts[-1]]
    if len(features) and not 0 <= features.min() <= features.max() < width:
        raise InvalidValueError("the sparse matrix has a column index outside its shape")
    values = for_core(matrix.data[: starts[-1]], np.float64)
    return Csr(*add_up(starts, for_core(features, np.int32), values))


def _plain_matrix(samples: Matrix) -> Matrix:
    if samples.dtype != np.float64 or not samples.flags.c_contiguous:
        require_memory(8 * samples.size, "a float64 copy of the vectors", "pass fewer at a time")
    return for_core(samples, np.float64)


def _without_zeros(matrix: Matrix) -> Csr:
    is_kept = matrix != 0
    _, features = is_kept.nonzero()
    return Csr(starts_of(is_kept.sum(axis=1)), features.astype(np.int32), matrix[is_kept])


def _positions_of(vectors: Any) -> Positions:
    return Positions(int(vectors.shape[-1]), getattr(vectors, "names", None))


def _from_dicts(vectors: list[Any], known: Space | None) -> FlatVectors | None:
    """Dicts from names to floats, as the readers make them; or None for any other vectors."""
    names = Vocabulary(known if isinstance(known, Vocabulary) else None)
    rows = names.add_vectors(vectors)
    return None if rows is None else FlatVectors(Csr(*add_up(*rows)), names)


def _from_list(vectors: list[Any], known: Space | None) -> FlatVectors:
    names = Vocabulary(known if isinstance(known, Vocabulary) else None)
    spaces: list[Space] = [names if isinstance(v, Mapping) else _positions_of(v) for v in vectors]
    space = spaces[0]
    for position, own in enumerate(spaces):
        _require_same_space(position, own, space, "sample 0")
    if space is names:
        features, starts = names.add_all([tuple(map(str, vector)) for vector in vectors])
        values = np.fromiter((value for vector in vectors for value in vector.values()), float, len(features))
        return FlatVectors(Csr(*add_up(starts, features, values)), space)
    if all(isinstance(vector, np.ndarray) for vector in vectors):
        return FlatVectors(np.array(vectors, np.float64), space)
    rows = [_without_zeros(v[None]) if isinstance(v, np.ndarray) else csr_rows(v) for v in vectors]
    return FlatVectors(stack_rows(rows), space)


def _require_same_space(position: int, space: Space, expected: Space, other: str) -> None:
    if space is expected:
        return
    ours, theirs = _described(space), _described(expected)
    if ours != theirs:
        raise SampleError(position, f"it has {ours}, but {other} has {theirs}")
    if isinstance(space, Positions) and isinstance(expected, Positions) and space.names and expected.names:
        for ours, theirs in zip(space.names, expected.names, strict=True):
            if ours != theirs:
                raise SampleError(position, f"it has the column {ours!r} where {other} has {theirs!r}")


def _described(space: Space) -> str:
    return f"{space.width} features" if isinstance(space, Positions) else "named features"


def _require_finite(rows: Matrix | Csr) -> None:
    if unfit := tiles.first_unfit(rows if isinstance(rows, np.ndarray) else rows.values[None], False):
        position = unfit[0] if isinstance(rows, np.ndarray) else owner_of(rows.starts, unfit[1])
        raise SampleError(position, "a feature is NaN or infinite, or its cell is empty")


def _is_vector(sample: Any) -> bool:
    if isinstance(sample, list | tuple):
        return bool(sample) and all(isinstance(item, Number) for item in sample)
    if isinstance(sample, np.ndarray):
        return sample.dtype.kind in REAL_KINDS
    return hasattr(sample, "tocsr") or is_named_vector(sample) or is_fingerprint(sample)


def _as_vector(sample: Any) -> Any:
    if is_named_vector(sample):
        return sample
    if hasattr(sample, "tocsr") and _is_one_row(sample.shape):
        return sample.reshape(1, -1).tocsr()
    if is_fingerprint(sample):
        return fingerprint_vector(sample)
    if isinstance(sample, Number):
        raise InvalidTypeError(
            "expected a vector, not a number: if this is a single vector, put it in a list"
        )
    if isinstance(sample, list | tuple) or hasattr(sample, "__array__"):
        with contextlib.suppress(ValueError):  # NumPy's, for ragged lists
            array = as_numbers(sample)
            if array.dtype.kind in REAL_KINDS and _is_one_row(array.shape):
                return array.reshape(-1).astype(np.float64, copy=False)
    what = type(sample).__name__
    raise InvalidTypeError(f"expected a vector (a row of numbers, or a dict of them), not this {what}")


def _is_one_row(shape: tuple[int, ...]) -> bool:
    return len(shape) == 1 or shape[:-1] == (1,)


def _as_vector_or_number(part: Any) -> Any:
    """A table's column of numbers gives vectors of one feature."""
    return _as_vector([part] if isinstance(part, Number) else part)


VECTOR = Structure("vector", _is_vector, _as_vector)
_VECTOR_OR_NUMBER = VECTOR._replace(convert=_as_vector_or_number)
