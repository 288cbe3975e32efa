"""SVM-light-TK's format: ``label |BT| tree |BT| tree |ET| 1:0.5 7:1 |BV| 2:1 |EV|``."""

import functools
import re
from typing import Any, NamedTuple, TypeAlias

from kelpy._core.parsers.lines import SvmlightTkReader
from kelpy._errors import InvalidValueError
from kelpy._memory import require_memory
from kelpy.io.fields import parse_indexed_features, parse_tagged_tree, split_labels
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.examples import Text
from kelpy.structures.labels import is_number
from kelpy.structures.tree import EMPTY_TREE, Tree, deferred, from_flat

_BYTES_A_PART = 150  # of an example, if it is an empty one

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
# What KeLP's format forbids. A search is far quicker for a pattern that starts with one character.
_OWN_MARKS = re.compile(
    r"""\| (?:
        BT\| [^|\n]*+ \|BT\|                        # trees that share one |ET|
        | E[TS]\| [ \t]* (?: [0-9]+: | \|EV\| | \# )  # features with no |BV|, or a comment
        | BV\| [^|\n]*+ \|BV\|                      # vectors that share one |EV|
        | EV\| [ \t]* \#                            # a comment after the vectors
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# Features with no |BV|, on a line without trees.
_BARE_FEATURES = re.compile(r"\n(?=[^|\n]*+\|EV\|)(?:[^|\n]*\s)?[0-9]+:", re.IGNORECASE)
_BEGIN_TREE = re.compile(r"\|BT\|", re.IGNORECASE)
_BEGIN_VECTOR = re.compile(r"\|BV\|", re.IGNORECASE)
_END_OF_VECTORS = re.compile(r"\|EV\|\s*$", re.IGNORECASE)


class _Line(NamedTuple):
    number: int
    labels: tuple[str, ...]
    trees: list[Tree]
    vectors: list[dict[str, float]]
    text: str | None
    opens_with_tag: bool  # whether nothing comes before its first |BV|


# A line's fields after its number.
_Content: TypeAlias = tuple[tuple[str, ...], list[Tree], list[dict[str, float]], str | None, bool]


def has_own_mark(text: str, end: int) -> bool:
    """Whether the text before `end` has something that KeLP's format forbids."""
    return bool(_OWN_MARKS.search(text, 0, end) or _BARE_FEATURES.search("\n" + text[:end]))


def read(source: Source) -> Dataset[dict[str, Any]]:
    quick = SvmlightTkReader(split_labels, make_tree=deferred, make_text=Text)
    parsed = source.parsed_lines(quick.read, functools.partial(_parse_line, source))
    lines = [_Line(number, *content) for number, content in parsed]
    # Where every line's vectors start with |BV|, it opens the first one, as in KeLP, and ends no empty one.
    if all(line.opens_with_tag or not any(line.vectors) for line in lines):
        lines = [line._replace(vectors=line.vectors[1:]) if line.opens_with_tag else line for line in lines]
    n_trees = max((len(line.trees) for line in lines), default=0)
    n_vectors = max((len(line.vectors) for line in lines), default=0)
    require_memory(_BYTES_A_PART * len(lines) * (n_trees + n_vectors), f"reading {source.name}", "split it")
    names = [str(number) for number in range(n_trees + n_vectors)]
    samples = [_example(line, n_trees, names, source) for line in lines]
    return as_read(samples, [line.labels for line in lines])


def _parse_line(source: Source, line: str) -> _Content:
    sections = _sections(line)
    trees = _trees(sections["trees"], source)
    vectors = _vectors(sections["vectors"])
    if not trees and not vectors and sections["text"] is None and not is_number(sections["labels"].strip()):
        raise InvalidValueError("the line has no tree and no vector")
    opens_with_tag = _BEGIN_VECTOR.match(sections["vectors"].lstrip()) is not None
    text = None if sections["text"] is None else Text(sections["text"].strip())
    return split_labels(sections["labels"]), trees, vectors, text, opens_with_tag


def _sections(line: str) -> re.Match[str]:
    if found := _LINE.fullmatch(line):
        return found
    if _BEGIN_TREE.search(line):
        raise InvalidValueError("|BT| is not closed with |ET|")
    raise InvalidValueError("expected a label, then |BT|")


def _example(line: _Line, n_trees: int, names: list[str], source: Source) -> dict[str, Any]:
    """Every line gets as many parts as the fullest has, so that a name means one thing in the whole file."""
    parts: list[Any] = list(line.trees)
    if len(parts) < n_trees:
        source.note("the line has fewer trees than others, so it gets an empty one", line.number)
        parts += [EMPTY_TREE] * (n_trees - len(parts))
    parts += line.vectors
    if len(parts) < len(names):
        source.note("the line has fewer vectors than others, so it gets an empty one", line.number)
        parts += [{} for _ in names[len(parts) :]]
    example = dict(zip(names, parts, strict=True))
    if line.text is not None:
        example["text"] = line.text
    return example


def _trees(section: str | None, source: Source) -> list[Tree]:
    if section is None:
        return []
    return [from_flat(*parse_tagged_tree(text, source)) for text in _BEGIN_TREE.split(section)]


def _vectors(section: str) -> list[dict[str, float]]:
    content, _, _comment = section.partition("#")
    content = _END_OF_VECTORS.sub("", content)
    if not content.strip() and "|EV|" not in section.upper():
        return []
    return [parse_indexed_features(text.split()) for text in _BEGIN_VECTOR.split(content)]
