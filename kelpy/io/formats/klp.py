"""KeLP's format. Each line has labels, then representations between tags, or a pair of examples."""

import functools
import re
import sys
from typing import Any

from kelpy._core.parsers.lines import KlpReader
from kelpy._errors import InputError, InvalidValueError
from kelpy._files.text import quoted
from kelpy.io.fields import split_labels
from kelpy.io.formats.klp_representations import Context, one_spelling, parse_representation
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.examples import Text
from kelpy.structures.pair import Pair
from kelpy.structures.tree import deferred

MAX_PAIR_NESTING = 32

_TYPES = "T|V|DV|SQ|G|S"
TAG = re.compile(
    rf"""\| (?:
        (?P<begin>B) (?P<type>{_TYPES}) (?: : (?P<name>[^|]*) )?  # opens a representation
        | E (?:{_TYPES})                                          # closes one
        | [<,>]                                                   # opens, divides or closes a pair
    ) \|""",
    re.IGNORECASE | re.VERBOSE,
)
# What SVM-light-TK's format lacks.
OWN_MARKS = re.compile(
    r"""\| (?:
        B[A-Z]+: | B(?:DV|SQ|G)\| | <\|     # names, three types of representation, and pairs
        | ET\| [ \t]* \|BT\|                # a second forest
        | EV\| [ \t]* \|B                   # more after the vectors
        | BV\| [ \t]* [^\s|\#0-9]           # a feature that is no index
    )""",
    re.IGNORECASE | re.VERBOSE,
)

_OPENING = re.compile(rf"\|B(?:{_TYPES})(?::[^|]*)?\|")
_UNKNOWN_TAG = re.compile(r"\|[BE]\w*(:.*)?\|")
_COMMENT_START = re.compile(r"#+\s+\S")


def is_comment(line: str) -> bool:
    """KeLP has no comments, and "#" or a hashtag can be a label: so look at what follows."""
    if not line.startswith("#"):
        return False
    first_tag = TAG.search(line)
    return first_tag is None or bool(_COMMENT_START.match(line[: first_tag.start()]))


def read(source: Source) -> Dataset[Any]:
    samples = []
    labels = []
    context = Context.of(source)
    quick = KlpReader(split_labels, one_spelling, deferred, Text, Pair)
    plain = functools.partial(_parse_line, context)
    for _, (own_labels, example) in source.parsed_lines(quick.read, plain, is_comment):
        labels.append(own_labels)
        samples.append(example)
    return as_read(samples, labels)


def _parse_line(context: Context, line: str) -> tuple[tuple[str, ...], Any]:
    parser = _LineParser(line, context)
    labels = parser.labels()
    example = parser.example(depth=0)
    parser.expect_end()
    return labels, example


class _LineParser:
    """Steps through a line from tag to tag. Each method that returns a part of it moves past that part."""

    tag: re.Match[str] | None  # the next one
    before: str  # the text that leads up to it

    def __init__(self, line: str, context: Context) -> None:
        self.line = line
        self.context = context
        self.move_to(0)

    def move_to(self, position: int) -> None:
        self.tag = TAG.search(self.line, position)
        stop = self.tag.start() if self.tag else len(self.line)
        self.before = self.line[position:stop]

    def labels(self) -> tuple[str, ...]:
        labels = split_labels(self.before)
        if self.tag is None or any(_UNKNOWN_TAG.match(label) for label in labels):
            tags = "|BT|, |BV|, |BDV|, |BSQ|, |BG|, |BS| or |<|"
            raise InvalidValueError(f"expected labels and then a tag: {tags}")
        self.before = ""
        return labels

    def example(self, depth: int) -> dict[str, Any] | Pair[Any]:
        if self.tag and self.tag.group() == "|<|":
            return self.pair(depth)
        if parts := self.representations():
            return parts
        found = self.tag.group() if self.tag else "none"
        raise InvalidValueError(f"expected a representation, but found {found}")

    def pair(self, depth: int) -> Pair[Any]:
        if depth == MAX_PAIR_NESTING:
            raise InvalidValueError(f"pairs are nested deeper than the limit of {MAX_PAIR_NESTING}")
        self.expect("|<|")
        first = self.member(depth + 1)
        self.expect("|,|")
        second = self.member(depth + 1)
        self.expect("|>|")
        return Pair(first, second, self.representations())

    def member(self, depth: int) -> dict[str, Any] | Pair[Any]:
        self.labels()  # no kernel looks at a member's own
        return self.example(depth)

    def representations(self) -> dict[str, Any]:
        parts: dict[str, Any] = {}
        while self.tag and self.tag["begin"] and not self.before.strip():
            name = (self.tag["name"] or "").strip() or str(len(parts))
            if name in parts:
                raise InvalidValueError(f"two representations are named {name!r}")
            parts[sys.intern(name)] = self.representation(self.tag)
        return parts

    def representation(self, opening: re.Match[str]) -> object:
        end_letter = "E" if opening["begin"] == "B" else "e"
        closing = f"|{end_letter}{opening['type']}|"
        end = self.line.find(closing, opening.end())
        if end < 0 or _OPENING.search(self.line, opening.end(), end):
            raise InvalidValueError(f"{opening.group()} is not closed with {closing}")
        body = self.line[opening.end() : end]
        self.move_to(end + len(closing))
        try:
            return parse_representation(opening["type"].upper(), body, self.context)
        except InputError as error:
            raise InvalidValueError(f"in {opening.group()}: {error}") from None

    def expect(self, mark: str) -> None:
        """Step over one of a pair's marks."""
        self.refuse_stray_text()
        if self.tag is None:
            raise InvalidValueError(f"expected {mark}, but found the end")
        if self.tag.group() != mark:
            raise InvalidValueError(f"expected {mark}, but found {self.tag.group()}")
        self.move_to(self.tag.end())

    def expect_end(self) -> None:
        self.refuse_stray_text()
        if self.tag is not None:
            raise InvalidValueError(f"expected the end of the line, but found {self.tag.group()}")

    def refuse_stray_text(self) -> None:
        if stray := self.before.strip():
            raise InvalidValueError(f"{quoted(stray)} is outside any representation")
