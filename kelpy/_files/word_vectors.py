"""Word-vector files: word2vec text and binary, GloVe, fastText .vec, and KeLP's wordspace.

They are read as a stream, so that keeping a few words of a huge file takes little memory.
"""

import io
import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import FormatError
from kelpy._files.text import open_bytes, parse_number, text_chunks
from kelpy._memory import require_memory
from kelpy._types import PathLike

Row = NDArray[np.float32]
Wanted = Callable[[str], bool]

_HEADER = re.compile(r"\s*([0-9]{1,18})\s+([0-9]{1,18})\s*", re.ASCII)
_KELP_HEADER = re.compile(r"\s*([0-9]{1,18})\s+([0-9]{1,18})(?:\s+[0-9]+\s+[0-9]+)?\s*")
_KELP_ROW = re.compile(r"([^\t]+)\t[^\t]+\t[^\t]+\t([^\t]*,[^\t]*)")
_LONGEST_WORD = 1 << 16
_MOST_DIMENSIONS = 1 << 20


def read_word_vectors(path: PathLike, wanted: Wanted, encoding: str | None) -> tuple[list[str], Row]:
    """Return the wanted words and their vectors."""
    words, data, width = [], bytearray(), 0
    with open_bytes(path) as stream, np.errstate(over="ignore"):
        read = _binary_rows if _is_binary(stream.peek(4096)[:4096]) else _text_rows
        for word, row in read(stream, path, wanted, encoding):
            width = len(row)
            if word is not None:
                words.append(word)
                data += row.data
                if len(words) % 50_000 == 0:
                    require_memory(len(data) // 4, f"reading {path}", "pass words= to keep only those needed")
    if not width:
        raise FormatError(path, None, "the file holds no vectors")
    return words, np.frombuffer(data, np.float32).reshape(len(words), width)


def _is_binary(start: bytes) -> bool:
    header, _, rest = start.partition(b"\n")
    if not _HEADER.fullmatch(header.decode("latin-1")):
        return False
    if re.search(rb"[\0-\x08\x0e-\x1f]", rest):
        return True
    # Floats may happen to have no control bytes. But a text file's first row ends in a number.
    first_row = next((row for row in rest.splitlines() if row.strip() and row[:1] != b"#"), b"0")
    ends_in_number = re.search(rb"[ \t,][-+.0-9eE]*\s*$|^0$", first_row)
    return not ends_in_number and not first_row.partition(b" ")[2].isascii()


def _binary_rows(
    stream: io.BufferedReader, path: PathLike, wanted: Wanted, encoding: str | None
) -> Iterator[tuple[str | None, Row]]:
    count, width = map(int, stream.readline().split())
    if not 0 < width <= _MOST_DIMENSIONS:
        raise FormatError(path, 1, f"the header gives {width} dimensions")
    buffer, at = b"", 0
    for record in range(1, count + 1):
        if len(buffer) - at < _LONGEST_WORD + 4 * width:
            buffer, at = buffer[at:] + stream.read(2 * _LONGEST_WORD + 8 * width), 0
        space = buffer.find(b" ", at, at + _LONGEST_WORD)
        if space < 0 or space + 1 + 4 * width > len(buffer):
            raise FormatError(path, None, f"record {record} of {count} is cut short, or the header is wrong")
        try:
            word = buffer[at:space].lstrip(b"\r\n").decode(encoding or "utf-8")
        except UnicodeDecodeError:
            cause = f"the word of record {record} is not {encoding or 'utf-8'}: pass the file's encoding"
            raise FormatError(path, None, cause) from None
        row, at = np.frombuffer(buffer, "<f4", width, space + 1), space + 1 + 4 * width
        if not wanted(word):
            yield None, row
        elif np.isfinite(row).all():
            yield word, row.astype(np.float32)
        else:
            raise FormatError(path, None, f"record {record} ({word!r}) has a value that is not finite")
    if (buffer[at:] + stream.read(64)).strip():
        raise FormatError(path, None, f"there is more after the {count} records that the header gives")


def _text_rows(
    stream: io.BufferedReader, path: PathLike, wanted: Wanted, encoding: str | None
) -> Iterator[tuple[str | None, Row]]:
    count, width, n_rows = None, 0, 0
    for first_line, chunk in text_chunks(stream, path, encoding):
        for number, line in enumerate(chunk.split("\n"), first_line):
            line = line.strip(" \t")
            if not line or _is_comment(line):
                continue
            if not width and (header := _header(line)):
                count, width = header
                continue
            try:
                word, values = _split_row(line, width)
                width, n_rows = len(values), n_rows + 1
                if wanted(word):
                    yield word, _parse_row(values)
                elif n_rows == 1:
                    yield None, _parse_row(values)
            except ValueError as error:
                raise FormatError(path, number, str(error)) from None
    if count is not None and count != n_rows:
        raise FormatError(path, 1, f"the header gives {count} words, but the file has {n_rows}")


def _header(line: str) -> tuple[int, int] | None:
    found = _KELP_HEADER.fullmatch(line)
    # KeLP may write two zeros after the sizes; other lines of four integers are GloVe rows.
    if found and int(found[2]) and line.split()[2:] in ([], ["0", "0"]):
        return int(found[1]), int(found[2])
    return None


def _is_comment(line: str) -> bool:
    """The word "#" and hashtags have vectors too, so a comment is a "#" line with no numbers after it."""
    if not line.startswith("#"):
        return False
    last_fields = line.replace(",", " ").split()[1:][-2:]
    return not last_fields or not all(map(_is_number, last_fields))


def _split_row(line: str, width: int) -> tuple[str, list[str]]:
    if kelp := _KELP_ROW.fullmatch(line):
        word, values = kelp[1], kelp[2].rstrip(", ").split(",")
    else:
        # Only ASCII spaces separate: fastText has words that are, or hold, U+00A0.
        word, *values = filter(None, line.replace("\t", " ").split(" "))
        extra = len(values) - width
        if width and extra > 0 and not _is_number(values[extra - 1]):  # GloVe has words with spaces
            word, values = " ".join([word, *values[:extra]]), values[extra:]
    if not values or (width and len(values) != width):
        raise ValueError(f"{word[:40]!r} has {len(values)} values, where {width or 'some'} are expected")
    return word, values


def _parse_row(values: list[str]) -> Row:
    try:
        row = np.array(values, np.float32)
        if np.isfinite(row).all() and "_" not in "".join(values):
            return row
    except ValueError:
        pass
    row = np.array([parse_number(value) for value in values], np.float32)
    if not np.isfinite(row).all():
        raise ValueError("a value is too large for float32")
    return row


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
