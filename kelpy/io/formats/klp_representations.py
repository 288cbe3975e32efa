"""Parses what KeLP's format has between a representation's tags."""

import re
import sys
from collections.abc import Callable

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number, quoted
from kelpy._types import Vector
from kelpy.io.fields import parse_features, parse_tree
from kelpy.structures.examples import Text
from kelpy.structures.graph import UNLABELLED, Graph

_COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")
_OTHER_SEPARATOR = re.compile(r";|\d\s+[-+.\d]")
_ANY_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")

_BETWEEN_TOKENS = re.compile(r"\)\s*\(")
_UNMATCHED_BRACKET = re.compile(r"\)\s|\s\(")


def parse_representation(type_name: str, body: str, shared_labels: dict[str, str]) -> object:
    """`type_name` is as in the tags: "T" for ``|BT|``."""
    if type_name == "T":
        return parse_tree(body, shared_labels)
    return _PARSERS[type_name](body)


def _sparse_vector(body: str) -> dict[str, float]:
    return parse_features(body.split())


def _dense_vector(body: str) -> Vector:
    if _COMMA_BETWEEN_DIGITS.search(body) and _OTHER_SEPARATOR.search(body):
        raise InvalidValueError("commas are mixed with another separator: write decimals with a point")
    values = _ANY_SEPARATOR.split(body.rstrip(",; ")) if body else []
    vector = np.array([parse_number(value) for value in values], np.float64)
    vector.flags.writeable = False
    return vector


def _sequence(body: str) -> tuple[str, ...]:
    if not body:
        return ()
    if not (body.startswith("(") and body.endswith(")")):
        raise InvalidValueError("each token of a sequence must be in brackets, as in (a) (b)")
    tokens = [token.strip() for token in _BETWEEN_TOKENS.split(body[1:-1])]
    for token in tokens:
        if not token or _UNMATCHED_BRACKET.search(token):
            raise InvalidValueError(f"the token {quoted(token)} is empty, or lacks a bracket")
    return tuple(map(sys.intern, tokens))


def _graph(body: str) -> Graph:
    """``1 C&&2 O%%1 2&&2 1``: the nodes' ids and labels, then the arcs."""
    nodes, _, arcs = body.partition("%%")
    places: dict[str, int] = {}
    labels = []
    for node in _items(nodes):
        node_id, *rest = node.split(maxsplit=1)
        if node_id in places:
            raise InvalidValueError(f"two nodes have the id {quoted(node_id)}")
        places[node_id] = len(places)
        labels.append(sys.intern(rest[0]) if rest else UNLABELLED)
    ends = []
    for arc in _items(arcs):
        node_ids = arc.split()
        if len(node_ids) != 2 or not all(node_id in places for node_id in node_ids):
            raise InvalidValueError(f"the arc {quoted(arc)} must name two nodes that exist")
        ends.append([places[node_id] for node_id in node_ids])
    return Graph(ends, labels, directed=True)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split("&&") if item.strip()]


_PARSERS: dict[str, Callable[[str], object]] = {
    "V": _sparse_vector,
    "DV": _dense_vector,
    "SQ": _sequence,
    "G": _graph,
    "S": Text,
}
