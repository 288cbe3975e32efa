"""The record of which rectangles of a Gram file are safely on the disk. docs/storage.md gives its format."""

import bisect
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import FormatError
from kelpy._files.atomic import replacing

FORMAT = "kelpy gram progress"
VERSION = 1


class Rectangle(NamedTuple):
    """`bottom` and `right` are just outside it."""

    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def of(cls, rows: slice, columns: slice) -> "Rectangle":
        return cls(rows.start, rows.stop, columns.start, columns.stop)

    def transposed(self) -> "Rectangle":
        return Rectangle(self.left, self.right, self.top, self.bottom)


class Record(NamedTuple):
    job: dict[str, Any]  # what the values are of
    token: str  # stands in the partial file too, and ties the record to it
    done: list[Rectangle]


def write_record(path: str, record: Record) -> None:
    content = {
        "format": FORMAT,
        "version": VERSION,
        "job": record.job,
        "token": record.token,
        "done": record.done,
    }
    content["checksum"] = _checksum(content)
    with replacing(path) as file:
        file.write(json.dumps(content).encode())


def read_record(path: str) -> Record | None:
    """The record, or None if there is no such file."""
    cause = "the progress record is corrupt"
    try:
        with open(path, "rb") as file:
            content = json.load(file)
        if content["format"] == FORMAT and content["version"] > VERSION:
            cause = f"the progress record has version {content['version']}, which needs a newer kelpy"
        elif content["checksum"] == _checksum(content):
            done = [Rectangle(*sides) for sides in content["done"]]
            return Record(content["job"], content["token"], done)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise FormatError(path, None, f"{cause}: delete it to start afresh")


def _checksum(content: dict[str, Any]) -> int:
    checked = {key: value for key, value in content.items() if key != "checksum"}
    return zlib.crc32(json.dumps(checked, sort_keys=True).encode())


def stacked(rectangles: Iterable[Rectangle]) -> list[Rectangle]:
    """The same area in fewer pieces: those that have the same columns, and touch, become one."""
    joined: list[Rectangle] = []
    for piece in sorted(rectangles, key=lambda piece: (piece.left, piece.right, piece.top)):
        last = joined[-1] if joined else None
        if last and (last.left, last.right) == (piece.left, piece.right) and piece.top <= last.bottom:
            joined[-1] = last._replace(bottom=max(last.bottom, piece.bottom))
        else:
            joined.append(piece)
    return joined


class Area:
    """A union of rectangles. Their sides cut the matrix into a grid, whose cells are wholly in or out."""

    def __init__(self, rectangles: Sequence[Rectangle]) -> None:
        self._row_cuts = sorted({cut for piece in rectangles for cut in (piece.top, piece.bottom)})
        self._column_cuts = sorted({cut for piece in rectangles for cut in (piece.left, piece.right)})
        # The first and the last cell each way are those beyond the outermost cuts.
        self._is_inside = np.zeros((len(self._row_cuts) + 1, len(self._column_cuts) + 1), bool)
        for piece in rectangles:
            self._is_inside[self._cells_under(piece)] = True

    def covers(self, rectangle: Rectangle) -> bool:
        return bool(self._is_inside[self._cells_under(rectangle)].all())

    def _cells_under(self, rectangle: Rectangle) -> tuple[slice, slice]:
        rows = _cells_between(self._row_cuts, rectangle.top, rectangle.bottom)
        columns = _cells_between(self._column_cuts, rectangle.left, rectangle.right)
        return rows, columns


def _cells_between(cuts: list[int], start: int, stop: int) -> slice:
    first = bisect.bisect_right(cuts, start)
    last = bisect.bisect_right(cuts, stop - 1)
    return slice(first, last + 1)
