"""Checks what a graph is made from, and brings it into arrays."""

import functools
import itertools
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeGuard, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kelpy import _checks
from kelpy._errors import InvalidTypeError, InvalidValueError, input_error_for
from kelpy._memory import require_memory
from kelpy._types import Indices, SparseMatrix, Vector
from kelpy.structures.labels import whole_text

UNLABELLED = ""
PARALLEL = " \N{PARALLEL TO} "  # between the labels of parallel edges, which a graph keeps as one edge

_TOO_MANY_NODES = 2**30
_BYTES_A_NODE = 20
_WITHIN_INT64 = 9e18
# RDKit finds a bond by walking past all the earlier ones. Beyond this many, that costs more than meeting each
# bond twice, from its atoms.
_MOST_BONDS_BY_INDEX = 2000


def checked_ends(edges: Any) -> Indices:
    """The two nodes of each edge."""
    expected = "edges must be pairs of node numbers from 0 (for named nodes, use Graph.from_networkx)"
    try:
        ends = np.asarray(edges if isinstance(edges, np.ndarray) else list(edges))
    except (TypeError, ValueError):
        raise InvalidValueError(expected) from None
    if ends.size == 0:
        return np.empty((0, 2), np.int64)
    if ends.shape[1:] != (2,) or not _are_whole(ends):
        raise InvalidValueError(expected)
    return ends.astype(np.int64, copy=False)


def _are_whole(numbers: NDArray[Any]) -> bool:
    if numbers.dtype.kind == "f":
        return bool(((np.abs(numbers) <= _WITHIN_INT64) & (np.floor(numbers) == numbers)).all())
    return numbers.dtype.kind in "iu"


def checked_node_labels(
    labels: Iterable[object] | None, n_nodes: int | None, ends: Indices
) -> tuple[str, ...]:
    """A label for each node, of which there must be enough for the edges."""
    texts = None if labels is None else _texts(labels)
    lowest = int(ends.min(initial=0))
    highest = int(ends.max(initial=-1))
    if n_nodes is not None:
        n_nodes = _checks.whole("n_nodes", n_nodes, 0)
    elif texts is not None:
        n_nodes = len(texts)
    else:
        n_nodes = highest + 1
    if texts is not None and len(texts) != n_nodes:
        raise InvalidValueError(f"node_labels has {len(texts)} labels, but n_nodes is {n_nodes}")
    if lowest < 0 or highest >= n_nodes:
        is_outside = ((ends < 0) | (ends >= n_nodes)).any(axis=1)
        edge = tuple(ends[is_outside.argmax()].tolist())
        cause = f"names a node that does not exist: there are {n_nodes}, numbered from 0"
        raise InvalidValueError(f"edge {edge} {cause}")
    if n_nodes >= _TOO_MANY_NODES:
        raise InvalidValueError(f"a graph cannot have {n_nodes:,} nodes: number them 0, 1, 2, ...")
    require_memory(_BYTES_A_NODE * n_nodes, f"a graph of {n_nodes:,} nodes", "number its nodes 0, 1, 2, ...")
    return (UNLABELLED,) * n_nodes if texts is None else texts


def checked_edge_labels(labels: Iterable[object], ends: Indices) -> tuple[str, ...]:
    texts = _texts(labels)
    _require_one_for_each_edge("edge_labels", (len(texts),), ends)
    return texts


def checked_weights(weights: ArrayLike, ends: Indices) -> Vector:
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise input_error_for(error, "weights must be a list of numbers") from None
    _require_one_for_each_edge("weights", values.shape, ends)
    is_good = np.isfinite(values) & (values > 0)
    if not is_good.all():
        bad = is_good.argmin()
        edge = tuple(ends[bad].tolist())
        raise InvalidValueError(f"weights must be positive and finite, but edge {edge} has {values[bad]}")
    return values


def _require_one_for_each_edge(name: str, shape: tuple[int, ...], ends: Indices) -> None:
    if shape != (len(ends),):
        raise InvalidValueError(f"{name} must have one item for each of the {len(ends)} edges")


def _texts(labels: Iterable[object]) -> tuple[str, ...]:
    if isinstance(labels, Mapping | set):
        raise InvalidTypeError(f"labels must be a list, in order, not a {type(labels).__name__}")
    items = tuple(labels.tolist() if _is_plain_array(labels) else labels)
    types = set(map(type, items))
    if types <= {str}:
        return cast(tuple[str, ...], items)
    if types == {int}:
        return tuple(map({number: str(number) for number in set(items)}.__getitem__, items))
    return tuple([label if type(label) is str else _text(label) for label in items])


def _is_plain_array(labels: object) -> TypeGuard[NDArray[Any]]:
    """Whether it has whole numbers or texts, which Python prints as NumPy does, and far sooner."""
    return type(labels) is np.ndarray and labels.ndim == 1 and labels.dtype.kind in "iuU"


def _text(label: object) -> str:
    return UNLABELLED if label is None else whole_text(label)


def joined_parallel_labels(ends: ArrayLike, labels: Iterable[object], directed: bool) -> tuple[str, ...]:
    """The edges' labels, where each of some parallel edges has the labels of them all."""
    texts = list(_texts(labels))
    pairs = np.array(ends, np.int64).reshape(-1, 2)
    if not directed:
        pairs.sort(axis=1)
    keys = pairs[:, 0] << 32 | pairs[:, 1]
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(sizes[groups] > 1)
    parallel: dict[int, list[int]] = {}
    for group, edge in zip(groups[repeated].tolist(), repeated.tolist(), strict=True):
        parallel.setdefault(group, []).append(edge)
    for edges in parallel.values():
        joined = PARALLEL.join(sorted({texts[edge] for edge in edges}))
        for edge in edges:
            texts[edge] = joined
    return tuple(texts)


def adjacency_edges(matrix: SparseMatrix) -> tuple[Indices, Vector]:
    """The row and column of each entry that is not zero, and those entries."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InvalidValueError(f"an adjacency matrix must be square, not {matrix.shape}")
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return np.column_stack([entries.row, entries.col]), entries.data


def molecule_parts(molecule: Any) -> tuple[tuple[str, ...], Indices, tuple[str, ...]]:
    """The symbols of an RDKit molecule's atoms, and the ends and the types of its bonds, which may repeat."""
    # Its own iterators are written in Python, and take twice as long.
    atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
    if (n_bonds := molecule.GetNumBonds()) <= _MOST_BONDS_BY_INDEX:
        bonds = list(map(molecule.GetBondWithIdx, range(n_bonds)))
    else:
        bonds = list(itertools.chain.from_iterable(_each("GetBonds", atoms)))
    ends = np.array([_each("GetBeginAtomIdx", bonds), _each("GetEndAtomIdx", bonds)], np.int64).T
    symbols = tuple(map(sys.intern, _each("GetSymbol", atoms)))
    return symbols, ends, tuple(map(_bond_name, _each("GetBondType", bonds)))


def _each(method: str, items: list[Any]) -> list[Any]:
    """Call it on each of RDKit's atoms or bonds. It is looked up only once."""
    return list(map(getattr(type(items[0]), method), items)) if items else []


_bond_name = functools.cache(str)


def attribute_values(
    items: Sequence[Mapping[str, Any]], name: str | None, what: str, default: object
) -> list[Any] | None:
    """One attribute of networkx's nodes or edges. Only the default, "label", may be absent from them all."""
    if name is not None and any(name in attributes for attributes in items):
        return [attributes.get(name, default) for attributes in items]
    if items and name not in (None, "label"):
        raise InvalidValueError(f"no {what} has the attribute {name!r}")
    return None


def warn_of_unread_attributes(items: Iterable[Mapping[str, Any]], what: str, read: str | None = None) -> None:
    """networkx's nodes or edges have no "label", but may have their labels under another name."""
    if names := sorted({str(name) for attributes in items for name in attributes} - {"weight", read}):
        warnings.warn(
            f"the {what}s have no attribute 'label', so they are unlabelled. They have {names}: use "
            f"Graph.from_networkx(graph, {what}_label={names[0]!r}), or {what}_label=None for no labels",
            stacklevel=3,
        )
