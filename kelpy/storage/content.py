"""The content of a sample or a parameter, as nested tuples of plain values.

Equal content freezes to equal tuples. Pair kernels find repeated members this way, Gram files tell whose
progress they hold, and saved models store their samples. So the tags and layouts here are a stored format,
which docs/storage.md defines.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from kelpy._core.trees.forest import Forest
from kelpy._errors import InvalidValueError
from kelpy._types import REAL_KINDS
from kelpy.structures.collection import NamedColumns, as_numbers
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import Text
from kelpy.structures.flat.node_vectors import NodeVectors, checked_matrix
from kelpy.structures.graph import Graph, as_graph, is_graph
from kelpy.structures.pair import Pair
from kelpy.structures.relation import Relation
from kelpy.structures.tree import Tree, as_tree, carrying, flat_form, from_flat, is_tree, vectors_of
from kelpy.structures.word_vectors import WordVectors

Frozen = Hashable  # None, a str, bytes, or a tuple that starts with a tag
_BEFORE_NODE_VECTORS = 6  # a graph's tag and its other parts
_PLAIN_TYPES = {bool, int, np.float64, tuple, list, dict, np.ndarray, Text, Tree, Graph, Relation, Pair}


def freeze(value: Any, unknown: Callable[[Any], Frozen], convert: bool = True, exact: bool = False) -> Frozen:
    """`unknown` freezes the values of any other type.

    `convert` takes subclasses as their bases, and other libraries' trees and graphs as kelpy's. That loses
    what only a user's kernel sees. `exact` keeps what fingerprints have always left out, and a model file
    needs: the names of columns, and the types of numbers.
    """

    def each(items: Iterable[Any]) -> list[Frozen]:
        return [item if type(item) is str else freeze(item, unknown, convert, exact) for item in items]

    if value is None or type(value) in (str, bytes):
        return value
    if type(value) is float:  # the commonest, ahead of the slower tests
        return "float", repr(value)
    if isinstance(value, Tree) and (vectors := vectors_of(value)) is not None:
        if not convert:  # for a key, which the tree can be without a copy of its vectors
            return "tree with vectors", value
        bare = from_flat(*flat_form(value))
        return "tree with vectors", *each([bare, vectors.words().astype("i4"), vectors.of_each_word()])
    if not (convert or type(value) in _PLAIN_TYPES or hasattr(value, "tocsr")):
        return unknown(value)
    if isinstance(value, Tree) or is_tree(value):
        labels, arities = flat_form(as_tree(value))
        return "tree", _little_endian(arities), *labels
    if isinstance(value, str):
        return ("text", str(value)) if isinstance(value, Text) else str(value)
    if isinstance(value, bool | np.bool_):
        return "bool", str(value)
    if isinstance(value, Integral):
        return "int", str(value)
    if exact and (frozen := _freeze_exactly(value, unknown)) is not None:
        return frozen
    if isinstance(value, Real):
        return "float", repr(float(value))
    if isinstance(value, Mapping):
        return "mapping", *each([part for item in value.items() for part in item])
    if isinstance(value, np.ndarray) and value.dtype.kind in REAL_KINDS:
        plain = value.astype(value.dtype.newbyteorder("<"), copy=False)
        return "array", plain.dtype.str, plain.tobytes(), *map(str, value.shape)
    if isinstance(value, tuple):
        return "tuple", *each(value)
    if isinstance(value, list | Dataset) or (isinstance(value, np.ndarray) and value.ndim):
        return "list", *each(value)
    if isinstance(value, set | frozenset):
        return "list", *sorted(each(value), key=repr)
    if hasattr(value, "tocsr"):
        rows = value.reshape(1, -1).tocsr() if len(value.shape) == 1 else value.tocsr()
        return "sparse", *each([rows.data, rows.indices.astype("i8"), rows.indptr.astype("i8"), rows.shape])
    if isinstance(value, Pair):
        return "pair", *each([value.first, value.second, value.representations])
    if isinstance(value, Relation):
        return "relation", *each([value.tokens, value.first_span, value.second_span, value.entities])
    if is_graph(value):
        graph = as_graph(value)
        parts = [graph.edges, graph.node_labels, graph.edge_labels, graph.weights, graph.directed]
        return "graph", *each(parts if graph.node_vectors is None else [*parts, graph.node_vectors])
    if isinstance(value, WordVectors):
        return "word vectors", *each([value.words, value.matrix])
    return unknown(value)


def _freeze_exactly(value: Any, unknown: Callable[[Any], Frozen]) -> Frozen | None:
    """None for a value that the usual form keeps whole."""
    if isinstance(value, Real) and not isinstance(value, float):  # as a token, it goes by its own text
        return (
            ("number", freeze(np.asarray(value), unknown))
            if isinstance(value, np.generic)
            else unknown(value)
        )
    if isinstance(value, np.generic | Dataset) or not hasattr(value, "__array__"):
        return None
    array = as_numbers(value)
    names = getattr(array, "names", None)
    if names is not None and array.dtype.kind in REAL_KINDS and array.shape[-1:] == (len(names),):
        return "columns", freeze(np.asarray(array), unknown, exact=True), *names
    return None if isinstance(value, np.ndarray) else freeze(np.asarray(array), unknown, exact=True)


def without_node_vectors(frozen: Frozen) -> Frozen:
    """The same content, if none of its graphs had vectors."""
    if not isinstance(frozen, tuple):
        return frozen
    if frozen[0] == "graph":
        return frozen[:_BEFORE_NODE_VECTORS]
    return tuple(map(without_node_vectors, frozen))


def thaw(frozen: Any, unknown: Callable[[Any], Any]) -> Any:
    """Undo `freeze`. The tuples may come from a file, so each structure is checked as it is made."""
    if not isinstance(frozen, tuple):
        return frozen
    tag, *parts = frozen
    if tag not in _MAKERS:
        return unknown(frozen)
    return _MAKERS[tag](*[part if type(part) is str else thaw(part, unknown) for part in parts])


def _little_endian(arities: bytes) -> bytes:
    return arities if np.little_endian else np.frombuffer(arities, np.int32).byteswap().tobytes()


def _make_tree(arities: bytes, *labels: str) -> Tree:
    counts = np.frombuffer(arities, "<i4").astype(np.int32)
    Forest(np.array([0, len(labels)], np.int64), counts, np.zeros(len(labels), np.int32))  # checks them
    if not all(label and isinstance(label, str) for label in labels):
        raise InvalidValueError("a tree's labels must be text")
    return from_flat(labels, counts.tobytes())


def _make_tree_with_vectors(tree: Any, words: Any, matrix: Any) -> Tree:
    if not (isinstance(tree, Tree) and isinstance(words, np.ndarray) and words.ndim == 1):
        raise InvalidValueError("vectors need a tree, and an array of its words")
    if not np.array_equal(words, np.intersect1d(words, np.arange(tree.n_nodes))):
        raise InvalidValueError("a tree's words must be some of its nodes, in order")
    matrix = checked_matrix(matrix, len(words), "word")
    return carrying(tree, NodeVectors.of_words(matrix, words, tree.n_nodes))


def _make_array(dtype: str, data: bytes, *shape: str) -> Any:
    if np.dtype(dtype).kind not in REAL_KINDS:
        raise InvalidValueError("an array must hold numbers")
    return (
        np.frombuffer(data, dtype)
        .reshape([int(size) for size in shape])
        .astype(np.dtype(dtype).newbyteorder("="))
    )


def _make_columns(values: Any, *names: str) -> Any:
    if values.shape[-1] != len(names) or not all(isinstance(name, str) for name in names):
        raise InvalidValueError("each column must have a name")
    named = values.view(NamedColumns)
    named.names = names
    return named


def _make_sparse(data: Any, indices: Any, starts: Any, shape: tuple[int, int]) -> Any:
    from scipy import sparse

    matrix = sparse.csr_matrix((data, indices, starts), shape)
    matrix.check_format(full_check=True)
    return matrix


def _make_graph(
    edges: Any, labels: Any, edge_labels: Any, weights: Any, directed: bool, vectors: Any = None
) -> Graph:
    return Graph(
        edges, labels, edge_labels=edge_labels, weights=weights, directed=directed, node_vectors=vectors
    )


_MAKERS: dict[str, Callable[..., Any]] = {
    "text": Text,
    "bool": {"True": True, "False": False}.__getitem__,
    "int": int,
    "float": float,
    "mapping": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
    "tuple": lambda *parts: parts,
    "list": lambda *parts: list(parts),
    "tree": _make_tree,
    "tree with vectors": _make_tree_with_vectors,
    "array": _make_array,
    "number": lambda array: array.reshape(())[()],
    "columns": _make_columns,
    "sparse": _make_sparse,
    "pair": Pair,
    "relation": Relation,
    "graph": _make_graph,
    "word vectors": WordVectors,
}
