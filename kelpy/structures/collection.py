"""Turns whatever holds a user's samples into one of three plain forms."""

import os
from collections.abc import Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from kelpy._errors import InvalidTypeError, input_error_for
from kelpy._types import REAL_KINDS, Indices, Samples
from kelpy.structures.biochemistry.records import is_biopython
from kelpy.structures.graph import is_graph
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree


class NamedColumns(np.ndarray):
    """The numbers of a frame or row. They go by position, and their names can be checked."""

    names: tuple[str, ...] | None

    def __array_finalize__(self, source: Any) -> None:
        self.names = getattr(source, "names", None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (np.asarray(self), self.names)


def _named(values: Any, names: tuple[str, ...] | None) -> NamedColumns:
    """Pickles name this function, so it keeps its name, module and parameters."""
    named = values.view(NamedColumns)
    named.names = names
    return named


def as_numbers(source: Any) -> Any:
    """An array, without losing the meaning of pandas's labels or of a mask."""
    if isinstance(source, np.ndarray) and hasattr(source, "filled"):  # a masked array
        return np.where(source.mask, np.nan, np.asarray(source))  # type: ignore[attr-defined]
    is_boxed = hasattr(type(source), "dtype") and source.dtype == np.dtype(object)
    try:
        values = np.asarray(source.tolist() if is_boxed else source)
    except (TypeError, ValueError) as error:
        raise input_error_for(error, "expected numbers in rows of one length") from None
    names = _column_names(source)
    return values if names is None else _named(values, names)


def _column_names(source: Any) -> tuple[str, ...] | None:
    """The names along the last axis of a pandas frame or row, or of `NamedColumns`, if they are all text."""
    names = source.axes[-1] if hasattr(source, "axes") else getattr(source, "names", None)
    if names is None or not all(isinstance(name, str) for name in names):
        return None
    return tuple(names)


def as_samples(collection: Any, name: str = "X") -> Samples:
    """A new list of the samples; or a 2-D array of numbers, or a CSR matrix, whose rows they are."""
    if type(collection) is list:
        return collection.copy()
    if hasattr(collection, "tocsr") and len(collection.shape) == 2:
        return collection.tocsr()
    if hasattr(collection, "collect_schema") and hasattr(collection, "collect"):
        raise InvalidTypeError(f"{name} is a lazy frame, which has no rows yet: call its collect()")
    if hasattr(collection, "get_columns") and hasattr(collection, "to_dicts"):  # Polars
        return _columnar_rows(collection.columns, collection.get_columns())
    if hasattr(collection, "column_names") and hasattr(collection, "to_pylist"):  # Arrow
        return _columnar_rows(collection.column_names, collection.columns)
    if hasattr(collection, "columns") and hasattr(collection, "to_dict"):
        return _frame_rows(collection)
    if hasattr(collection, "__array__") and not isinstance(collection, Iterable | np.generic):
        collection = np.asarray(collection)
    if isinstance(collection, np.ndarray) and collection.ndim == 2 and collection.dtype.kind in REAL_KINDS:
        return as_numbers(collection)
    if _is_column_of_samples(collection):
        return collection[:, 0].tolist()
    what = type(collection).__name__
    if isinstance(collection, Set):
        raise InvalidTypeError(f"{name} must have an order, which a {what} lacks: pass a list")
    if _is_single(collection):
        is_file = isinstance(collection, str | os.PathLike) and os.path.exists(collection)
        remedy = "read the file with kelpy.read" if is_file else "put it in a list"
        raise InvalidTypeError(f"{name} must be a collection of samples, but is a single {what}: {remedy}")
    return plain_items(collection)


def plain_items(items: Any) -> list[Any]:
    """A list of the items, as Python's own values where Arrow or Polars would wrap them."""
    if hasattr(items, "to_pylist"):
        return items.to_pylist()
    if hasattr(items, "to_arrow") and hasattr(items, "to_list"):
        return items.to_list()
    # list() would ask for the length midway, which sends RDKit's suppliers to their end.
    return [item for item in items]  # noqa: C416


def _is_column_of_samples(collection: Any) -> bool:
    """Whether this is an (n, 1) array of texts or structures, rather than n sequences of one token."""
    if not isinstance(collection, np.ndarray) or collection.shape[1:] != (1,):
        return False
    return not all(isinstance(item, Number) for item in collection.flat)


def _columnar_rows(names: list[str], columns: list[Any]) -> Samples:
    """The rows of a Polars or Arrow table, as `_frame_rows` gives them."""
    arrays = [np.asarray(column) for column in columns]
    if arrays and all(array.ndim == 1 and array.dtype.kind in REAL_KINDS for array in arrays):
        return _named(np.column_stack(arrays), tuple(names))
    rows = zip(*map(plain_items, columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _frame_rows(frame: Any) -> Samples:
    """A pandas frame's rows: vectors if it holds only numbers, and otherwise examples."""
    if np.asarray(frame).dtype.kind in REAL_KINDS:
        return as_numbers(frame)
    return frame.to_dict("records")


def _is_single(thing: object) -> bool:
    """Whether this is one sample, though it may be iterable, or else no collection at all."""
    if isinstance(thing, str | bytes | Mapping | Pair) or is_tree(thing) or is_graph(thing):
        return True
    return not isinstance(thing, Iterable) or getattr(thing, "ndim", 1) == 0 or is_biopython(thing)


def count(samples: Samples) -> int:
    return len(samples) if isinstance(samples, list) else samples.shape[0]


def take(samples: Samples, positions: Indices) -> Samples:
    if isinstance(samples, list):
        return [samples[position] for position in positions.tolist()]
    return samples[positions]


def as_list(samples: Samples) -> list[Any]:
    """The samples one by one; a sparse matrix gives matrices of one row."""
    if hasattr(samples, "tocsr"):
        return [samples[[row]] for row in range(count(samples))]
    return list(samples)


def apart_from(result: Any, samples: Samples) -> Samples:
    """The samples, copied if writing to the array `result` could change them."""
    if isinstance(samples, np.ndarray) and np.may_share_memory(result, samples):
        return samples.copy()
    return samples
