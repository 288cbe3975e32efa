"""Writes matrices and rankings as text: CSV, and LIBSVM's format for precomputed kernels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from kelpy.structures.dataset import Dataset

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?")


def csv_lines(matrix: NDArray[Any]) -> Iterator[str]:
    """Every value reads back exactly."""
    return (",".join(map(repr, row.tolist())) + "\n" for row in matrix)


def libsvm_lines(matrix: NDArray[Any], targets: Iterable[str]) -> Iterator[str]:
    """What ``svm-train -t 4`` takes: the target, the row's serial number, then its values."""
    for serial, (target, row) in enumerate(zip(targets, matrix, strict=True), 1):
        values = " ".join(f"{column}:{value!r}" for column, value in enumerate(row.tolist(), 1))
        yield f"{target} 0:{serial} {values}\n"


def libsvm_targets(rows: Dataset, training: Dataset) -> tuple[list[str], dict[str, int]]:
    """Numbers stay as they are. Names are numbered from 1 in the training set's order, and 0 is any other."""
    names = sorted(set(training.labels.tolist()) - {""})
    if all(_NUMBER.fullmatch(name.rpartition(":")[2]) for name in names) and not _named_with_colons(names):
        texts = [label.rpartition(":")[2] for label in rows.labels.tolist()]
        return [text if _NUMBER.fullmatch(text) else "0" for text in texts], {}
    numbers = {name: number for number, name in enumerate(names, 1)}
    return [str(numbers.get(label, 0)) for label in rows.labels.tolist()], numbers


def _named_with_colons(names: Sequence[str]) -> bool:
    """Regression targets share one name, where classes such as chr1:5 and chr2:5 do not."""
    return len({name.rpartition(":")[0] for name in names}) > 1


def text_cell(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula."""
    if text.lstrip()[:1] in ("=", "+", "-", "@") and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",;\t\r\n]', text) else text
