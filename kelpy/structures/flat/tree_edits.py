"""The work of `Tree.relabel` and `Tree.prune`, on flat trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._core.parsers import tree_edits
from kelpy._errors import InputError, InvalidTypeError
from kelpy.structures.flat.node_vectors import NodeVectors
from kelpy.structures.tree_sources import label_text


def relabelled(labels: tuple[str, ...], function: Callable[[str], Any]) -> tuple[str, ...]:
    _require_function(function)
    results = tuple(map(function, labels))
    if set(map(type, results)) == {str} and all(results):
        return results
    return tuple(map(_checked_label, labels, results))


def pruned(
    labels: tuple[str, ...], arities: bytes, vectors: NodeVectors | None, function: Callable[[str], object]
) -> tuple[tuple[str, ...], bytes, NodeVectors | None]:
    _require_function(function)
    labels, arities, is_kept = tree_edits.pruned(labels, arities, function)
    return labels, arities, None if vectors is None else vectors.of_nodes(np.frombuffer(is_kept, bool))


def _require_function(function: object) -> None:
    if not callable(function):
        raise InvalidTypeError(f"expected a function of a label, not this {type(function).__name__}")


def _checked_label(old: str, new: object) -> str:
    try:
        return label_text(new)
    except InputError as error:
        raise type(error)(f"the function gave {new!r} for {old!r}, but {error}") from None
