"""Turns whatever holds a user's samples into one of three plain forms."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from kelpy._types import Indices, Samples
from kelpy.structures.graph import is_graph
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree


def as_samples(collection: Any, name: str = "X") -> Samples:
    """A new list of the samples; or a 2-D array of numbers, or a CSR matrix, whose rows they are."""
    if type(collection) is list:
        return collection.copy()
    if hasattr(collection, "tocsr") and len(collection.shape) == 2:
        return collection.tocsr()
    if hasattr(collection, "columns") and hasattr(collection, "to_dict"):  # a pandas DataFrame
        values = np.asarray(collection)
        return values if values.dtype.kind in "biuf" else collection.to_dict("records")
    if isinstance(collection, np.ndarray) and collection.ndim == 2 and collection.dtype.kind in "biuf":
        return np.asarray(collection)
    what = type(collection).__name__
    if isinstance(collection, Set):
        raise TypeError(f"{name} must have an order, which a {what} lacks: pass a list")
    single = (
        isinstance(collection, str | bytes | Mapping | Pair) or is_tree(collection) or is_graph(collection)
    )
    if single or not isinstance(collection, Iterable) or getattr(collection, "ndim", 1) == 0:
        is_file = isinstance(collection, str | os.PathLike) and os.path.exists(collection)
        remedy = "read the file with kelpy.read" if is_file else "put it in a list, or use value(x, y)"
        raise TypeError(f"{name} must be a collection of samples, but is a single {what}: {remedy}")
    return list(collection)


def count(samples: Samples) -> int:
    return len(samples) if isinstance(samples, list) else samples.shape[0]


def take(samples: Samples, positions: Indices) -> Samples:
    return [samples[k] for k in positions.tolist()] if isinstance(samples, list) else samples[positions]


def as_list(samples: Samples) -> list[Any]:
    """The samples one by one; a sparse matrix gives matrices of one row."""
    return [samples[[k]] for k in range(count(samples))] if hasattr(samples, "tocsr") else list(samples)
