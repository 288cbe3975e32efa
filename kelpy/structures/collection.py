"""Turns whatever holds a user's samples into one of three plain forms."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from kelpy._types import Indices, Samples
from kelpy.structures.graph import is_graph
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree


class NamedColumns(np.ndarray):
    """The numbers of a pandas frame or row. They go by position, and their names can be checked."""

    names: tuple[str, ...] | None

    def __array_finalize__(self, source: Any) -> None:
        self.names = getattr(source, "names", None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (np.asarray(self), self.names)


def _named(values: Any, names: tuple[str, ...] | None) -> NamedColumns:
    named = values.view(NamedColumns)
    named.names = names
    return named


def as_numbers(source: Any) -> Any:
    """An array, without losing the meaning of pandas's labels or of a mask."""
    if isinstance(source, np.ndarray) and hasattr(source, "filled"):
        return np.where(source.mask, np.nan, np.asarray(source))  # type: ignore[attr-defined]
    names = source.axes[-1] if hasattr(source, "axes") else getattr(source, "names", None)
    is_boxed = source.dtype == np.dtype(object) if hasattr(type(source), "dtype") else False
    values = np.asarray(source.tolist() if is_boxed else source)
    if names is not None and all(isinstance(name, str) for name in names):
        return _named(values, tuple(names))
    return values


def as_samples(collection: Any, name: str = "X") -> Samples:
    """A new list of the samples; or a 2-D array of numbers, or a CSR matrix, whose rows they are."""
    if type(collection) is list:
        return collection.copy()
    if hasattr(collection, "tocsr") and len(collection.shape) == 2:
        return collection.tocsr()
    if hasattr(collection, "columns") and hasattr(collection, "to_dict"):  # a pandas DataFrame
        values = np.asarray(collection)
        return as_numbers(collection) if values.dtype.kind in "biuf" else collection.to_dict("records")
    if isinstance(collection, np.ndarray) and collection.ndim == 2 and collection.dtype.kind in "biuf":
        return as_numbers(collection)
    what = type(collection).__name__
    if isinstance(collection, Set):
        raise TypeError(f"{name} must have an order, which a {what} lacks: pass a list")
    single = (
        isinstance(collection, str | bytes | Mapping | Pair) or is_tree(collection) or is_graph(collection)
    )
    if single or not isinstance(collection, Iterable) or getattr(collection, "ndim", 1) == 0:
        is_file = isinstance(collection, str | os.PathLike) and os.path.exists(collection)
        remedy = "read the file with kelpy.read" if is_file else "put it in a list"
        raise TypeError(f"{name} must be a collection of samples, but is a single {what}: {remedy}")
    return list(collection)


def count(samples: Samples) -> int:
    return len(samples) if isinstance(samples, list) else samples.shape[0]


def take(samples: Samples, positions: Indices) -> Samples:
    return [samples[k] for k in positions.tolist()] if isinstance(samples, list) else samples[positions]


def as_list(samples: Samples) -> list[Any]:
    """The samples one by one; a sparse matrix gives matrices of one row."""
    return [samples[[k]] for k in range(count(samples))] if hasattr(samples, "tocsr") else list(samples)
