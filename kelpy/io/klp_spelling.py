"""Spells each piece of text for KeLP's format, or refuses it.

The format has no escapes. A spelling must mean the same to KeLP's parser and to ours.
"""

import re
from typing import NoReturn

from kelpy._errors import InvalidValueError
from kelpy.io.formats.klp_representations import UNTYPED, has_foreign_type, one_spelling
from kelpy.structures.graph_arguments import UNLABELLED
from kelpy.structures.labels import is_number

_LONGEST_NAMED = 200  # characters of a refused text, in its message


class _Rule:
    """What one kind of text cannot hold, beyond what none can."""

    _ANYWHERE = r"[\0-\x1f\ud800-\udfff]|^\s|\s$|\|[BE]|\|[<,>]\|"

    def __init__(self, what: str, *forbidden: str) -> None:
        self.what = what
        self.forbidden = re.compile("|".join([self._ANYWHERE, *forbidden]))

    def checked(self, text: str) -> str:
        if not text:
            self.refuse(text, "it is empty")
        if found := self.forbidden.search(text):
            self.refuse(text, f"it has {found.group()!r}, and the format has no escapes")
        return text

    def refuse(self, text: str, cause: str) -> NoReturn:
        raise InvalidValueError(f"KeLP's format cannot hold the {self.what} {_named(text)}: {cause}")


_CLASS = _Rule("label", r"[\s|\ufeff]")
_NAME = _Rule("name", r"\|")
_FEATURE = _Rule("feature", " ")
_TEXT = _Rule("text")
_TREE_LABEL = _Rule("node label", "[ ()]")
_GRAPH_LABEL = _Rule("node label", " ", "&&", "%%")
_TOKEN = _Rule("token", r"\)", r"\s\(")


def sample_label(label: str) -> str:
    _, *values = _CLASS.checked(label).split(":")
    if not all(map(is_number, values)):
        _CLASS.refuse(label, "only a number may follow a colon, as in a regression target")
    return label


def representation_name(name: str) -> str:
    return _NAME.checked(name)


def feature_name(name: str) -> str:
    return _FEATURE.checked(name)


def free_text(text: str) -> str:
    return text and _TEXT.checked(text)


def tree_label(label: str) -> str:
    return _typed(label, _TREE_LABEL)


def token(text: str) -> str:
    return _typed(text, _TOKEN)


def graph_label(label: str) -> str:
    if label == UNLABELLED:
        return UNTYPED  # KeLP needs something after a node's id
    if label == UNTYPED:
        _GRAPH_LABEL.refuse(label, "it would be read as no label")
    spelling = _typed(label, _GRAPH_LABEL)
    return f"{spelling} " if label.endswith(("&", "%")) else spelling  # apart from the && or %% that follows


def _typed(label: str, rule: _Rule) -> str:
    """KeLP takes whatever comes before ## for a type, and fails on one that it lacks."""
    rule.checked(label)
    spelling = UNTYPED + label if has_foreign_type(label) else label
    if (meaning := one_spelling(spelling)) != label:
        rule.refuse(label, f"it would be read as {_named(meaning)}, so relabel it first")
    return spelling


def _named(text: str) -> str:
    return repr(text[:_LONGEST_NAMED])
