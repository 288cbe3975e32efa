"""Writes what KeLP's format has between a representation's tags."""

import functools
import math
from collections.abc import Callable, Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy.io import klp_spelling
from kelpy.structures.flat.sequences import SEQUENCE
from kelpy.structures.flat.trees import TREE
from kelpy.structures.flat.vectors import VECTOR, csr_rows
from kelpy.structures.graph import Graph, as_graph, is_graph
from kelpy.structures.tree import Tree, flat_nodes, vectors_of


class Body(NamedTuple):
    type_name: str  # as in the tags: "T" for |BT|
    text: str


class Bodies:
    """Serves one file, and checks each distinct label once."""

    def __init__(self) -> None:
        self.tree_label = functools.cache(klp_spelling.tree_label)
        self.graph_label = functools.cache(klp_spelling.graph_label)
        self.token = functools.cache(klp_spelling.token)
        self.feature_name = functools.cache(klp_spelling.feature_name)

    def of(self, part: Any) -> Body:
        if TREE.recognizes(part):
            return Body("T", _brackets(TREE.convert(part), self.tree_label))
        if isinstance(part, str):
            return Body("S", klp_spelling.free_text(part))
        if is_graph(part):
            return Body("G", self.graph(as_graph(part)))
        if isinstance(part, Number):
            return self.vector([part])
        if VECTOR.recognizes(part):
            return self.vector(part)
        if SEQUENCE.recognizes(part) or isinstance(part, np.ndarray):
            return Body("SQ", " ".join([f"({self.token(_token_text(t))})" for t in SEQUENCE.convert(part)]))
        raise InvalidTypeError(
            "KeLP's format holds trees, sequences, graphs, vectors and text, "
            f"but not this {type(part).__name__}"
        )

    def vector(self, part: Any) -> Body:
        vector = VECTOR.convert(part)
        if isinstance(vector, np.ndarray):
            if not len(vector):
                raise InvalidValueError("KeLP's format cannot hold a dense vector with no values")
            return Body("DV", ",".join(map(_number, vector.tolist())))
        if not isinstance(vector, Mapping):
            row = csr_rows(vector)
            vector = dict(zip(row.features.tolist(), row.values.tolist(), strict=True))
        names = [self.feature_name(name) for name in distinct_names(vector, "features")]
        items = [f"{name}:{_number(value)}" for name, value in zip(names, vector.values(), strict=True)]
        return Body("V", " ".join(items))

    def graph(self, graph: Graph) -> str:
        if not graph.n_nodes:
            raise InvalidValueError("KeLP's format cannot hold a graph with no nodes")
        _refuse_extras(graph)
        nodes = "&&".join([f"{k} {self.graph_label(label)}" for k, label in enumerate(graph.node_labels, 1)])
        ends = graph.edges + 1
        if not graph.directed:
            ends = np.unique(np.vstack([ends, ends[:, ::-1]]), axis=0)
        arcs = "&&".join([f"{source} {target}" for source, target in ends.tolist()])
        return f"{nodes}%%{arcs}" if arcs else nodes


def distinct_names(mapping: Mapping[Any, Any], what: str) -> list[str]:
    """The keys as text, in which 1 and "1" are one."""
    names = list(map(str, mapping))
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InvalidValueError(f"two {what} are named {repeated!r}")
    return names


def _number(value: Any) -> str:
    if not math.isfinite(value):
        raise InvalidValueError(f"KeLP's format cannot hold the value {value}")
    return repr(float(value))


def _token_text(token: object) -> str:
    if isinstance(token, str | Number | np.bool_):
        return str(token)
    raise InvalidTypeError(
        f"KeLP's format cannot hold the token {token!r}, since its tokens are single texts: "
        "convert it, or name the representations to write. For a pair, use kelpy.Pair"
    )


def _refuse_extras(graph: Graph) -> None:
    extras = {
        "edge labels": any(graph.edge_labels or ()),
        "edge weights": graph.weights is not None,
        "node vectors": getattr(graph, "node_vectors", None) is not None,
    }
    if present := [name for name, is_present in extras.items() if is_present]:
        remedy = "to drop them, write Graph(graph.edges, graph.node_labels, directed=graph.directed)"
        raise InvalidValueError(f"KeLP's format cannot hold a graph's {' or '.join(present)}: {remedy}")


def _brackets(tree: Tree, spell: Callable[[str], str]) -> str:
    """Every leaf has brackets of its own, since KeLP reads ``(A b c)`` as a chain."""
    if vectors_of(tree) is not None:
        remedy = "to drop them, write Tree.parse(str(tree))"
        raise InvalidValueError(f"KeLP's format cannot hold the vectors of a tree's words: {remedy}")
    pieces = []  # from the end, where the flat form has the root
    open_labels: list[str] = []
    n_waiting: list[int] = []  # of each open node's children
    for label, arity in reversed(list(flat_nodes(tree))):
        if n_waiting:
            n_waiting[-1] -= 1
        pieces.append(")")
        open_labels.append(spell(label))
        n_waiting.append(arity)
        while n_waiting and not n_waiting[-1]:
            n_waiting.pop()
            pieces.append(f"({open_labels.pop()}")
    return "".join(reversed(pieces)) or "()"
