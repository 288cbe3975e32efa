"""Parsers of the pieces that several formats have. They blame the line that `Source.at` names."""

import contextlib
import math
import re
import sys

from kelpy._core.parsers import brackets
from kelpy._errors import FormatError, InvalidValueError
from kelpy._files.text import parse_number, quoted
from kelpy.io.source import Source
from kelpy.structures.relation import Relation
from kelpy.structures.tree import Flat, Tree, from_flat

INDEXED_FEATURE = re.compile(r"[0-9]+:[^:]*")

_LEADING_ZEROS = re.compile(r"^0+(?=[0-9])")
_LARGEST_EXACT_WHOLE = 2**53  # in a float


def split_labels(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def parse_tree(text: str, source: Source, *, escapes: bool) -> Tree:
    """The one tree of a cell or a line. No text is the empty tree."""
    try:
        return from_flat(*_one_tree(text, source, escapes))
    except brackets.BracketError as error:
        raise bracket_error(source, source.line, error, text if escapes else "") from None


def parse_tagged_tree(text: str, source: Source) -> Flat:
    """KeLP and SVM-light-TK have no escapes, so those count only in a tree that needs them to balance."""
    try:
        return _one_tree(text, source, escapes=False)
    except InvalidValueError as error:
        if "\\" in text:
            with contextlib.suppress(InvalidValueError):
                return _one_tree(text, source, escapes=True)
        cause = error.cause if isinstance(error, brackets.BracketError) else error
        raise InvalidValueError(f"in a tree, {cause}") from None


def _one_tree(text: str, source: Source, escapes: bool) -> Flat:
    causes: list[str] = []
    found = brackets.parse(
        text if text.strip() else "()",
        source.shared_labels,
        escapes=escapes,
        note=lambda cause, _line: causes.append(cause),
    )
    if len(found) != 1:
        raise InvalidValueError(f"expected one tree, but there are {len(found)}")
    for cause in causes:
        source.note(cause)
    return found[0]


def bracket_error(
    source: Source, line: int | None, error: brackets.BracketError, escaped: str
) -> FormatError:
    """`escaped` is the text that was read with escapes, which may be the cause."""
    if "\\)" not in escaped and "\\(" not in escaped:
        return source.error(line, error.cause)
    cause = f"{error.cause}. If a backslash is a word here, turn escapes off"
    return FormatError(source.name, line, cause, option="escapes", example=False)


def parse_marked_sentence(text: str, source: Source) -> Relation:
    relation = Relation.parse(text)
    first_start, first_stop = relation.first_span
    second_start, second_stop = relation.second_span
    if first_start == first_stop or second_start == second_stop:
        source.note("an entity is empty")
    return relation


def parse_features(items: list[str]) -> dict[str, float]:
    """A sparse vector, from ``name:value`` items. A name may hold colons."""
    features: dict[str, float] = {}
    for item in items:
        name, _, value = item.rpartition(":")
        if not name:
            raise _not_a_feature(item)
        if name in features:
            raise InvalidValueError(f"the feature {quoted(name)} comes twice in one vector")
        features[sys.intern(name)] = parse_number(value)
    return features


def parse_indexed_features(items: list[str]) -> dict[str, float]:
    """A sparse vector, from ``index:value`` items. Each is named by its index, without leading zeros."""
    plain_items = []
    for item in items:
        if not INDEXED_FEATURE.fullmatch(item):
            raise _not_a_feature(item)
        plain_items.append(_LEADING_ZEROS.sub("", item) if item[0] == "0" else item)
    return parse_features(plain_items)


def _not_a_feature(item: str) -> InvalidValueError:
    return InvalidValueError(f"expected a feature, such as 7:0.5, but found {quoted(item)}")


def parse_whole(text: str, what: str) -> int:
    """A whole number, which a spreadsheet may have written as 7.0."""
    try:
        value = parse_number(text)
    except InvalidValueError:
        value = math.nan
    if not value.is_integer() or abs(value) > _LARGEST_EXACT_WHOLE:
        raise InvalidValueError(f"{what} must be a whole number, not {quoted(text)}")
    return int(value)
