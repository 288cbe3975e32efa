"""Word vectors as text: a word and its values on each line, perhaps under a line with the sizes."""

import functools
import io
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kelpy._core.parsers.cells import float32_values
from kelpy._errors import FormatError, InputError, InvalidValueError
from kelpy._files.text import Chunk, parse_number, quoted, text_chunks
from kelpy._files.vector_table import VectorTable

# KeLP may write two zeros after the sizes; other lines of four integers are GloVe rows.
_HEADER = re.compile(r"\s*(?P<count>[0-9]{1,18})\s+(?P<width>[0-9]{1,18})(?:\s+0\s+0)?\s*")
_KELP_ROW = re.compile(r"(?P<word>[^\t]+)\t[^\t,]+\t[^\t,]+\t(?P<values>[^\t]*,[^\t]*)")
_KELP_START = re.compile(r"(?P<word>[^\t ][^\t]*)\t[^\t,]+\t[^\t,]+\t")


def read_into(table: VectorTable, stream: io.BufferedReader, encoding: str | None) -> None:
    count = None  # that the header gives
    for number, line in _lines(stream, table, encoding):
        if not table.width and (header := _HEADER.fullmatch(line)) and int(header["width"]):
            count = int(header["count"])
            table.width = int(header["width"])
            continue
        if table.n_records and _add_usual_row(table, line):
            continue
        try:
            _add_row(table, line, number, has_header=count is not None)
        except InputError as error:
            raise FormatError(table.path, number, str(error)) from None
    if count is not None and count != table.n_records:
        raise FormatError(
            table.path, 1, f"the header gives {count} words, but the file has {table.n_records}"
        )


def _lines(stream: io.BufferedReader, table: VectorTable, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    for chunk in text_chunks(stream, table.path, encoding, functools.partial(_mended, table)):
        for number, line in enumerate(chunk.text.split("\n"), chunk.first_line):
            line = line.rstrip(" \t")
            if line and not _is_comment(line.lstrip(" \t")):
                yield number, line


def _mended(table: VectorTable, chunk: Chunk) -> str:
    lines = enumerate(chunk.text.split("\n"), chunk.first_line)
    return "\n".join([line if line.isascii() else table.mended(line, number) for number, line in lines])


def _is_comment(line: str) -> bool:
    """The word "#" and hashtags have vectors too, so a comment is a "#" line with no numbers after it."""
    if not line.startswith("#"):
        return False
    _word, *fields = line.replace(",", " ").split()
    return not fields or not all(map(_is_number, fields[-2:]))


def _add_usual_row(table: VectorTable, line: str) -> bool:
    """Whether the line is just a word and its values, which are then added as `_add_row` would."""
    if "\t" not in line:
        separator = " "
        word, _, values = line.partition(" ")
    elif table.width > 1 and (kelp_start := _KELP_START.match(line)):
        separator = ","
        word = kelp_start["word"]
        values = line[kelp_start.end() :]
    else:
        return False
    if not word or (row := float32_values(values, table.width, separator)) is None:
        return False
    table.n_records += 1
    if table.wants(word):
        table.add(word, row)
    return True


def _add_row(table: VectorTable, line: str, number: int, has_header: bool) -> None:
    word, values = _split_row(line, table.width)
    n_extra = len(values) - table.width
    if has_header and n_extra > 0 and values[n_extra - 1].isdigit():  # as in "apollo 11"
        table.oddities.note("a row is too long, so its first numbers are taken for part of its word", number)
        word = " ".join([word, *values[:n_extra]])
        values = values[n_extra:]
    if not values or (table.width and len(values) != table.width):
        expected = table.width or "some"
        raise InvalidValueError(f"{quoted(word)} has {len(values)} values, where {expected} are expected")
    table.width = len(values)
    table.n_records += 1
    if table.wants(word):
        table.add(word, _parse_values(values))
    elif table.n_records == 1:
        _parse_values(values)  # a file of something else is refused, even if it has no wanted word


def _split_row(line: str, width: int) -> tuple[str, list[str]]:
    """The word and its values. `width` is 0 while it is not known."""
    if kelp_row := _KELP_ROW.fullmatch(line.lstrip(" \t")):
        word = kelp_row["word"]
        values = kelp_row["values"].rstrip(", ").split(",")
    else:
        # Only ASCII spaces separate: fastText has words that are, or hold, U+00A0.
        word, *values = filter(None, line.replace("\t", " ").split(" "))
        n_extra = len(values) - width
        if n_extra == -1 and line.startswith((" ", "\t")) and _is_number(word):  # the word is a space
            return line[0], [word, *values]
        if width and n_extra > 0 and not _is_number(values[n_extra - 1]):  # GloVe has words with spaces
            word = " ".join([word, *values[:n_extra]])
            values = values[n_extra:]
    return word, values


def _parse_values(values: list[str]) -> NDArray[np.float32]:
    try:
        row = np.array(values, np.float32)
        if np.isfinite(row).all() and "_" not in "".join(values):
            return row
    except ValueError:
        pass  # the slow way reads other spellings, and names the value at fault
    row = np.array([parse_number(value) for value in values], np.float32)
    if not np.isfinite(row).all():
        raise InvalidValueError("a value is too large for float32")
    return row


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
