"""What a sample's labels mean. Each is a class, a number, or a regression target written ``name:number``."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number

LEARNERS_NOTES = ("qid:", "sid:", "cost:")  # what SVM-light lets follow a label

_LARGEST_EXACT_WHOLE = 2**53  # in a float
_SMALL_ARRAY = 1 << 22  # characters
_MOST_PADDING = 16  # characters in a larger array, for each of the texts' own
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class LabelParts(NamedTuple):
    name: str  # empty for a label without a colon
    value: str


def whole_text(label: object) -> str:
    """Any object as a label. Unlike `str`, this leaves out no item and no digit of an array."""
    if hasattr(label, "toarray"):
        label = label.toarray()
    if getattr(label, "ndim", 0) and hasattr(label, "__array__"):
        return np.array2string(np.asarray(label), threshold=sys.maxsize, floatmode="unique")
    return str(label)


def text_array(texts: Sequence[str]) -> NDArray[Any]:
    """An array of str; or of objects, where padding all to the longest would take far too much memory."""
    lengths = list(map(len, texts))
    padded_size = len(lengths) * max(lengths, default=0)
    is_wasteful = padded_size > max(_SMALL_ARRAY, _MOST_PADDING * (sum(lengths) + len(lengths)))
    return np.array(texts, object if is_wasteful else np.str_)


def split_label(label: str) -> LabelParts:
    name, _, value = label.rpartition(":")
    return LabelParts(name, value)


def is_number(text: str) -> bool:
    """Whether this is a number as LIBSVM and spreadsheets write one."""
    return _NUMBER.fullmatch(text) is not None


def target_of(labels: Sequence[str]) -> float | None:
    """The first ``name:number`` label's number, or else the first label that is a number."""
    own = [label for label in labels if not _is_note(label)]
    named = [label for label in own if ":" in label]
    costs = [label for label in labels if label.startswith("cost:")]  # KeLP lets a target have that name
    for label in [*named, *own, *costs]:
        try:
            return parse_number(split_label(label).value)
        except InvalidValueError:
            continue
    return None


def _is_note(label: str) -> bool:
    return label.lower().startswith(LEARNERS_NOTES)


def has_several_classes(labels: Sequence[str]) -> bool:
    """Whether a class follows the first label. A target, or a note such as qid:3, is none."""
    return any(not _is_note(label) and not _is_named_number(label) for label in labels[1:])


def _is_named_number(label: str) -> bool:
    name, value = split_label(label)
    return bool(name) and is_number(value)


def class_names(labels: Iterable[str]) -> dict[str, str]:
    """Each label's class. A whole number is one class, under its first spelling; 1.1 and 1.10 may be two."""
    first_spellings: dict[float | str, str] = {}
    names = {}
    for label in dict.fromkeys(labels):
        is_whole = is_number(label) and float(label).is_integer() and abs(float(label)) < _LARGEST_EXACT_WHOLE
        names[label] = first_spellings.setdefault(float(label) if is_whole else label, label)
    return names
