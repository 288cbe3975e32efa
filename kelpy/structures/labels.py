"""What a sample's labels mean. Each is a class, a number, or a regression target written ``name:number``."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class LabelParts(NamedTuple):
    name: str  # empty for a label without a colon
    value: str


def split_label(label: str) -> LabelParts:
    name, _, value = label.rpartition(":")
    return LabelParts(name, value)


def is_number(text: str) -> bool:
    """Whether this is a number as LIBSVM and spreadsheets write one."""
    return _NUMBER.fullmatch(text) is not None


def target_of(labels: Sequence[str]) -> float | None:
    """The first ``name:number`` label's number, or else the first label that is a number."""
    named = [split_label(label).value for label in labels if ":" in label and not label.startswith("qid:")]
    for text in [*named, *labels]:
        try:
            return parse_number(text)
        except InvalidValueError:
            continue
    return None
