"""Parsers of the pieces that several formats have. Their errors name no line: `Source.at` adds it."""

import math
import re
import sys

from kelpy._core.parsers import brackets
from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number, quoted
from kelpy.structures.tree import Tree, from_flat

INDEXED_FEATURE = re.compile(r"[0-9]+:[^:]*")

_LEADING_ZEROS = re.compile(r"^0+(?=[0-9])")
_LARGEST_EXACT_WHOLE = 2**53  # in a float


def parse_tree(text: str, shared_labels: dict[str, str]) -> Tree:
    """The one tree of a representation. Trees parsed with one `shared_labels` share their labels' memory."""
    try:
        found = brackets.parse(text, shared_labels)
    except brackets.BracketError as error:
        raise InvalidValueError(f"in a tree, {error.cause}") from None
    if len(found) != 1:
        raise InvalidValueError(f"expected one tree between the tags, but there are {len(found)}")
    return from_flat(*found[0])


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
