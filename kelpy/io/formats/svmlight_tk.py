"""SVM-light-TK's format: ``label |BT| tree |BT| tree |ET| 1:0.5 7:1 |BV| 2:1 |EV|``."""

import re
from typing import Any

from kelpy.io.formats.libsvm import indexed_features
from kelpy.io.source import Source, parse_tree
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import Text
from kelpy.structures.tree import Tree

_LINE = re.compile(
    r"""(?P<labels>[^|]*?)
    (?:\|BT\|(?P<trees>.*?)\|ET\|\s*|(?=(?<!\S)[0-9]+:|\|B[SV]\||\|EV\||$))
    (?:\|BS\|(?P<text>.*?)\|ES\|)?
    (?P<vectors>.*)""",
    re.VERBOSE | re.IGNORECASE,
)
# What KeLP's format forbids: trees that share one |ET|, and features before any |BV|.
OWN_MARKS = re.compile(
    r"\|BT\|[^|\n]*\|BT\||\|E[TS]\|[ \t]*(?:[0-9]+:|\|EV\||#)|^[^|\n]*\s[0-9]+:[^|\n]*\|EV\|",
    re.MULTILINE | re.IGNORECASE,
)


def read(source: Source) -> Dataset:
    samples, labels, shared_labels = [], [], dict[str, str]()
    for number, line in source.lines():
        with source.at(number):
            if not (found := _LINE.fullmatch(line)):
                unclosed = "|BT|" in line.upper()
                raise ValueError(
                    "|BT| is not closed with |ET|" if unclosed else "expected a label, then |BT|"
                )
            labels.append(tuple(found["labels"].split()))
            samples.append(_example(found, shared_labels))
    return Dataset(samples, labels)


def _example(line: re.Match[str], shared_labels: dict[str, str]) -> dict[str, Any]:
    parts: list[Tree | dict[str, float] | None] = []
    if line["trees"] is not None:
        # A line may leave a tree or a vector out, and the later ones keep their numbers.
        texts = re.split(r"(?i)\|BT\|", line["trees"])
        parts += [parse_tree(text, shared_labels) if text.strip() else None for text in texts]
    vectors = re.sub(r"(?i)\|EV\|\s*$", "", line["vectors"].partition("#")[0])
    if vectors.strip() or "|EV|" in line["vectors"].upper():
        parts += [indexed_features(text.split()) for text in re.split(r"(?i)\|BV\|", vectors)]
    example: dict[str, Any] = {str(k): part for k, part in enumerate(parts) if part is not None}
    if line["text"] is not None:
        example["text"] = Text(line["text"].strip())
    if not example:
        raise ValueError("the line has no tree and no vector")
    return example
