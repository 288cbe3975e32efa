"""KeLP's format. Each line has labels, then representations between tags, or a pair of examples."""

import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._files.text import parse_number
from kelpy._types import Vector
from kelpy.io.source import Source, parse_features, parse_tree
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import Text
from kelpy.structures.graph import Graph
from kelpy.structures.pair import Pair

MAX_PAIR_NESTING = 32

_KINDS = "T|V|DV|SQ|G|S"
TAG = re.compile(rf"\|(?:B({_KINDS})(?::([^|]*))?|E({_KINDS})|([<,>]))\|", re.IGNORECASE)
_OPENING = re.compile(rf"\|B(?:{_KINDS})(?::[^|]*)?\|")


def is_comment(line: str) -> bool:
    """KeLP has no comments, and "#" or a hashtag can be a label: so look at what follows."""
    if line[0] != "#":
        return False
    first_tag = TAG.search(line)
    return first_tag is None or bool(re.match(r"#+\s+\S", line[: first_tag.start()]))


def read(source: Source) -> Dataset:
    samples, labels, shared_labels = [], [], dict[str, str]()
    for number, line in source.lines(is_comment):
        with source.at(number):
            parser = _LineParser(line, shared_labels)
            labels.append(parser.labels())
            samples.append(parser.example(0))
            parser.expect(None)
    return Dataset(samples, labels)


class _LineParser:
    def __init__(self, line: str, shared_labels: dict[str, str]) -> None:
        self.line, self.shared_labels = line, shared_labels
        self.move_to(0)

    def move_to(self, position: int) -> None:
        """Find the next tag, and the text before it."""
        self.tag = TAG.search(self.line, position)
        self.before = self.line[position : self.tag.start() if self.tag else None]

    def labels(self) -> tuple[str, ...]:
        labels, self.before = tuple(self.before.split()), ""
        if any(re.fullmatch(r"\|[BE]\w*(:.*)?\|.*", label) for label in labels) or self.tag is None:
            raise ValueError("expected labels and then a tag: |BT|, |BV|, |BDV|, |BSQ|, |BG|, |BS| or |<|")
        return labels

    def expect(self, mark: str | None) -> None:
        """Step over one of a pair's marks; None is the end of the line."""
        wanted = f"|{mark}|" if mark else "the end of the line"
        if self.before.strip():
            raise ValueError(f"{self.before.strip()[:40]!r} is outside any representation")
        if (self.tag[0] if self.tag else "the end of the line") != wanted:
            raise ValueError(f"expected {wanted}, but found {self.tag[0] if self.tag else 'the end'}")
        if self.tag:
            self.move_to(self.tag.end())

    def example(self, depth: int) -> Any:
        if not (self.tag and self.tag[4] == "<"):
            if parts := self.representations():
                return parts
            raise ValueError(f"expected a representation, but found {self.tag[0] if self.tag else 'none'}")
        if depth == MAX_PAIR_NESTING:
            raise ValueError(f"pairs are nested deeper than the limit of {MAX_PAIR_NESTING}")
        members = []
        for mark in "<,":
            self.expect(mark)
            self.labels()  # no kernel looks at a member's own
            members.append(self.example(depth + 1))
        self.expect(">")
        return Pair(members[0], members[1], self.representations())

    def representations(self) -> dict[str, Any]:
        parts: dict[str, Any] = {}
        n_unnamed = 0
        while (tag := self.tag) and tag[1] and not self.before.strip():
            name = (tag[2] or "").strip() or str(n_unnamed)
            n_unnamed += not (tag[2] or "").strip()
            if name in parts:
                raise ValueError(f"two representations are named {name!r}")
            closing = f"|{'E' if tag[0][1] == 'B' else 'e'}{tag[1]}|"
            end = self.line.find(closing, tag.end())
            if end < 0 or _OPENING.search(self.line, tag.end(), end):
                raise ValueError(f"{tag[0]} is not closed with {closing}")
            body, kind = self.line[tag.end() : end].strip(), tag[1].upper()
            try:
                part = parse_tree(body, self.shared_labels) if kind == "T" else _PARSERS[kind](body)
            except ValueError as error:
                raise ValueError(f"in {tag[0]}: {error}") from None
            parts[sys.intern(name)] = part
            self.move_to(end + len(closing))
        return parts


def _dense_vector(body: str) -> Vector:
    if re.search(r"\d,\d", body) and re.search(r";|\d\s+[-+.\d]", body):
        raise ValueError("commas are mixed with another separator: write decimals with a point")
    values = re.split(r"\s*[,;]\s*|\s+", body.rstrip(",; ")) if body else []
    vector = np.array([parse_number(value) for value in values], np.float64)
    vector.flags.writeable = False
    return vector


def _sequence(body: str) -> tuple[str, ...]:
    if not body:
        return ()
    if len(body) < 2 or body[0] != "(" or body[-1] != ")":
        raise ValueError("each token of a sequence must be in brackets, as in (a) (b)")
    tokens = [token.strip() for token in re.split(r"\)\s*\(", body[1:-1])]
    for token in tokens:
        if not token or re.search(r"\)\s|\s\(", token):
            raise ValueError(f"the token {token[:40]!r} is empty, or lacks a bracket")
    return tuple(map(sys.intern, tokens))


def _graph(body: str) -> Graph:
    nodes, _, arcs = body.partition("%%")
    places: dict[str, int] = {}
    labels, ends = [], []
    for node in filter(str.strip, nodes.split("&&")):
        name, *label = node.split(None, 1)
        if name in places:
            raise ValueError(f"two nodes have the id {name[:40]!r}")
        places[name] = len(places)
        labels.append(sys.intern("".join(label).strip()))
    for arc in filter(str.strip, arcs.split("&&")):
        names = arc.split()
        if len(names) != 2 or not all(name in places for name in names):
            raise ValueError(f"the arc {arc.strip()[:40]!r} must name two nodes that exist")
        ends.append([places[name] for name in names])
    return Graph(ends, labels, directed=True)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "V": lambda body: parse_features(body.split()),
    "DV": _dense_vector,
    "SQ": _sequence,
    "G": _graph,
    "S": Text,
}
