"""A file's text, and the pieces that several formats share."""

import contextlib
import math
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kelpy._core.parsers import brackets
from kelpy._errors import FormatError
from kelpy._files.text import parse_number
from kelpy.structures.tree import Tree, from_flat

_LINE = re.compile(r"^.*$", re.MULTILINE)


def starts_with_hash(line: str) -> bool:
    return line[0] == "#"


class Source(NamedTuple):
    name: str
    text: str

    def lines(self, is_comment: Callable[[str], bool] | None = starts_with_hash) -> Iterator[tuple[int, str]]:
        """The lines that are neither blank nor comments, stripped, with their numbers."""
        for number, found in enumerate(_LINE.finditer(self.text), 1):
            if (line := found[0].strip()) and not (is_comment and is_comment(line)):
                yield number, line

    def error(self, line: int | None, cause: str) -> FormatError:
        return FormatError(self.name, line, cause)

    @contextlib.contextmanager
    def at(self, line: int | None) -> Iterator[None]:
        """Blame this line for any ValueError."""
        try:
            yield
        except FormatError:
            raise
        except ValueError as error:
            raise self.error(line, str(error)) from None


def parse_tree(text: str, shared_labels: dict[str, str]) -> Tree:
    """The one tree of a representation."""
    try:
        found = brackets.parse(text, shared_labels)
    except brackets.BracketError as error:
        raise ValueError(f"in a tree, {error.args[0]}") from None
    if len(found) != 1:
        raise ValueError(f"expected one tree between the tags, but there are {len(found)}")
    return from_flat(*found[0])


def parse_features(items: list[str]) -> dict[str, float]:
    """A sparse vector, from ``name:value`` items. A name may hold colons."""
    features: dict[str, float] = {}
    for item in items:
        name, _, value = item.rpartition(":")
        if not name:
            raise ValueError(f"expected a feature, such as 7:0.5, but found {item[:40]!r}")
        if name in features:
            raise ValueError(f"the feature {name[:40]!r} comes twice in one vector")
        features[sys.intern(name)] = parse_number(value)
    return features


def parse_whole(text: str, what: str) -> int:
    """A whole number, which a spreadsheet may have written as 7.0."""
    try:
        value = parse_number(text)
    except ValueError:
        value = math.nan
    if not value.is_integer() or abs(value) > 2**53:
        raise ValueError(f"{what} must be a whole number, not {text[:40]!r}")
    return int(value)
