"""Writes results as text: CSV, and LIBSVM's format for precomputed kernels."""

import csv
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

import numpy as np

from kelpy._types import Matrix
from kelpy.structures.labels import is_number, split_label

_SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal  # svm-train refuses a line with less
_FORMULA_STARTS = ("=", "+", "-", "@")
_OTHER_SEPARATOR = re.compile(r"[;\t\r]")  # a spreadsheet may split at these too, unless they are quoted


def write_matrix_csv(file: TextIO, matrix: Matrix) -> None:
    """Every value reads back exactly."""
    csv.writer(file, lineterminator="\n").writerows(row.tolist() for row in matrix)


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """A table of numbers and of users' text, which stays text in a spreadsheet."""
    plain = csv.writer(file, lineterminator="\n")
    quoting_text = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in itertools.chain([header], rows):
        cells = [_not_a_formula(cell) if isinstance(cell, str) else cell for cell in row]
        if any(isinstance(cell, str) and _OTHER_SEPARATOR.search(cell) for cell in cells):
            quoting_text.writerow(cells)
        else:
            plain.writerow(cells)


def _not_a_formula(text: str) -> str:
    if text.lstrip().startswith(_FORMULA_STARTS) and not is_number(text):
        return f"'{text}"
    return text


def write_libsvm(file: TextIO, matrix: Matrix, targets: Iterable[str]) -> None:
    """What ``svm-train -t 4`` takes: the target, the row's serial number, then its values."""
    for serial, (target, row) in enumerate(zip(targets, matrix, strict=True), 1):
        normal = np.where(np.abs(row) < _SMALLEST_NORMAL, 0.0, row)
        values = " ".join(f"{column}:{value!r}" for column, value in enumerate(normal.tolist(), 1))
        file.write(f"{target} 0:{serial} {values}\n")


class LibsvmTargets(NamedTuple):
    targets: list[str]
    class_numbers: dict[str, int]  # empty if the labels were numbers already


def libsvm_targets(labels: Iterable[str], training_labels: Iterable[str]) -> LibsvmTargets:
    """Numbers stay as they are. Names are numbered from 1 in sorted order, and 0 is any other."""
    classes = sorted(set(training_labels) - {""})
    if _are_numbers(classes):
        values = [split_label(label).value for label in labels]
        return LibsvmTargets([value if is_number(value) else "0" for value in values], {})
    class_numbers = {name: number for number, name in enumerate(classes, 1)}
    return LibsvmTargets([str(class_numbers.get(label, 0)) for label in labels], class_numbers)


def _are_numbers(labels: Iterable[str]) -> bool:
    """Regression targets share one name, where classes such as chr1:5 and chr2:5 do not."""
    parts = [split_label(label) for label in labels]
    names = {part.name for part in parts}
    return len(names) <= 1 and all(is_number(part.value) for part in parts)
