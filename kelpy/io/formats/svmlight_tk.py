"""SVM-light-TK's format: ``label |BT| tree |BT| tree |ET| 1:0.5 7:1 |BV| 2:1 |EV|``."""

import re
from typing import Any

from kelpy._errors import InvalidValueError
from kelpy.io.fields import parse_indexed_features, parse_tree
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import Text
from kelpy.structures.tree import Tree

_LINE = re.compile(
    r"""
    (?P<labels>[^|]*?)
    (?:
        \|BT\| (?P<trees>.*?) \|ET\| \s*
        | (?= (?<!\S)[0-9]+: | \|B[SV]\| | \|EV\| | $ )  # without trees, the labels run up to the next part
    )
    (?: \|BS\| (?P<text>.*?) \|ES\| )?
    (?P<vectors>.*)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What KeLP's format forbids.
OWN_MARKS = re.compile(
    r"""
    \|BT\| [^|\n]* \|BT\|                          # trees that share one |ET|
    | \|E[TS]\| [ \t]* (?: [0-9]+: | \|EV\| | \# )  # features with no |BV|, or a comment
    | ^ [^|\n]* \s [0-9]+: [^|\n]* \|EV\|           # such features on a line without trees
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_BEGIN_TREE = re.compile(r"\|BT\|", re.IGNORECASE)
_BEGIN_VECTOR = re.compile(r"\|BV\|", re.IGNORECASE)
_END_OF_VECTORS = re.compile(r"\|EV\|\s*$", re.IGNORECASE)


def read(source: Source) -> Dataset[dict[str, Any]]:
    samples = []
    labels = []
    shared_labels: dict[str, str] = {}
    for number, line in source.lines():
        with source.at(number):
            sections = _sections(line)
            labels.append(tuple(sections["labels"].split()))
            samples.append(_example(sections, shared_labels))
    return Dataset(samples, labels)


def _sections(line: str) -> re.Match[str]:
    if found := _LINE.fullmatch(line):
        return found
    if _BEGIN_TREE.search(line):
        raise InvalidValueError("|BT| is not closed with |ET|")
    raise InvalidValueError("expected a label, then |BT|")


def _example(sections: re.Match[str], shared_labels: dict[str, str]) -> dict[str, Any]:
    parts = [*_trees(sections["trees"], shared_labels), *_vectors(sections["vectors"])]
    # A line may leave a tree out, and the later parts keep their numbers.
    example: dict[str, Any] = {str(number): part for number, part in enumerate(parts) if part is not None}
    if sections["text"] is not None:
        example["text"] = Text(sections["text"].strip())
    if not example:
        raise InvalidValueError("the line has no tree and no vector")
    return example


def _trees(section: str | None, shared_labels: dict[str, str]) -> list[Tree | None]:
    if section is None:
        return []
    return [parse_tree(text, shared_labels) if text.strip() else None for text in _BEGIN_TREE.split(section)]


def _vectors(section: str) -> list[dict[str, float]]:
    content, _, _comment = section.partition("#")
    content = _END_OF_VECTORS.sub("", content)
    if not content.strip() and "|EV|" not in section.upper():
        return []
    return [parse_indexed_features(text.split()) for text in _BEGIN_VECTOR.split(content)]
