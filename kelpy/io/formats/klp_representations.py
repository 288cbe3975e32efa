"""Parses what KeLP's format has between a representation's tags."""

import functools
import re
import sys
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number, quoted
from kelpy._types import Vector
from kelpy.io.fields import parse_features, parse_tagged_tree
from kelpy.io.source import Source
from kelpy.structures.examples import Text
from kelpy.structures.graph import UNLABELLED, Graph
from kelpy.structures.tree import from_flat

_ASCII_SPACES = re.compile(r"\s+", re.ASCII)
_OTHER_SPACE_AFTER_A_VALUE = re.compile(r":[-+.0-9eE]+[^\S\0-\x7f]+\S")

_COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")
_OTHER_SEPARATOR = re.compile(r";|\d\s+[-+.\d]")
_ANY_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")

_BETWEEN_TOKENS = re.compile(r"\)\s*\(")
_UNMATCHED_BRACKET = re.compile(r"\)\s|\s\(")

UNTYPED = "NOTYPE##"
_KELPS_TYPED_LABEL = re.compile(
    r"(POS|SYNT|NOTYPE)##.*|LEX##.*::.*|COMP##[^<,>]*<[^,>]*::[^,>]*,[^>]*::[^>]*>"
)


class Context(NamedTuple):
    """What the representations of one file share."""

    source: Source
    label_of: Callable[[str], str]  # `one_spelling`, with a memory

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(source, functools.cache(one_spelling))


def has_foreign_type(label: str) -> bool:
    """Whether KeLP would fail on this label, such as REL-POS##NN, unless NOTYPE## came before it."""
    return "##" in label and not _KELPS_TYPED_LABEL.fullmatch(label)


def one_spelling(label: str) -> str:
    """To KeLP, A is NOTYPE##A and a::n is LEX##a::n, and it writes each with its prefix."""
    content = label.removeprefix(UNTYPED)
    if has_foreign_type(content):
        return sys.intern(content)
    if not content or "##" in content:
        return sys.intern(label)
    if "::" in content[1:-1]:
        return sys.intern(f"LEX##{label}" if content == label else label)
    return sys.intern(content)


def parse_representation(type_name: str, body: str, context: Context) -> object:
    """`type_name` is as in the tags: "T" for ``|BT|``."""
    match type_name:
        case "T":
            labels, arities = parse_tagged_tree(body, context.source)
            return from_flat(tuple(map(context.label_of, labels)), arities)
        case "V":
            return _sparse_vector(body, context.source)
        case "DV":
            return _dense_vector(body.strip())
        case "SQ":
            return tuple(map(context.label_of, _tokens(body.strip())))
        case "G":
            return _graph(body, context.label_of)
        case _:
            return Text(body.strip())


def _sparse_vector(body: str, source: Source) -> dict[str, float]:
    if body.isascii():
        return parse_features(body.split())
    if _OTHER_SPACE_AFTER_A_VALUE.search(body):
        source.note("a space outside ASCII, such as U+00A0, joins two features into one name, as in KeLP")
    return parse_features([item for item in _ASCII_SPACES.split(body) if item.strip()])


def _dense_vector(body: str) -> Vector:
    if _COMMA_BETWEEN_DIGITS.search(body) and _OTHER_SEPARATOR.search(body):
        raise InvalidValueError("commas are mixed with another separator: write decimals with a point")
    values = _ANY_SEPARATOR.split(body.rstrip(",; ")) if body else []
    vector = np.array([parse_number(value) for value in values], np.float64)
    vector.flags.writeable = False
    return vector


def _tokens(body: str) -> list[str]:
    if not body:
        return []
    if not (body.startswith("(") and body.endswith(")")):
        raise InvalidValueError("each token of a sequence must be in brackets, as in (a) (b)")
    tokens = [token.strip() for token in _BETWEEN_TOKENS.split(body[1:-1])]
    for token in tokens:
        if not token or _UNMATCHED_BRACKET.search(token):
            raise InvalidValueError(f"the token {quoted(token)} is empty, or lacks a bracket")
    return tokens


def _graph(body: str, label_of: Callable[[str], str]) -> Graph:
    """``1 C&&2 O%%1 2&&2 1``: the nodes' ids and labels, then the arcs."""
    nodes, _, arcs = body.partition("%%")
    places: dict[str, int] = {}
    labels = []
    for node in _items(nodes):
        node_id, *rest = node.split(maxsplit=1)
        if node_id in places:
            raise InvalidValueError(f"two nodes have the id {quoted(node_id)}")
        places[node_id] = len(places)
        labels.append(UNLABELLED if rest in ([], [UNTYPED]) else label_of(rest[0]))
    ends = []
    for arc in _items(arcs):
        node_ids = arc.split()
        if len(node_ids) != 2 or not all(node_id in places for node_id in node_ids):
            raise InvalidValueError(f"the arc {quoted(arc)} must name two nodes that exist")
        ends.append([places[node_id] for node_id in node_ids])
    return Graph(ends, labels, directed=True)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split("&&") if item.strip()]
