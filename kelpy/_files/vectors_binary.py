"""word2vec's binary format: a line with the sizes, then each word, a space, and its float32 values."""

import io
import re

import numpy as np

from kelpy._errors import FormatError
from kelpy._files.text import checked_encoding
from kelpy._files.vector_table import VectorTable

_HEADER = re.compile(rb"\s*[0-9]{1,18}\s+[0-9]{1,18}\s*")
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
_NUMBER_AT_THE_END = re.compile(rb"[ \t,][-+.0-9eE]*\s*$")
_DECIMAL_AT_THE_START = re.compile(rb"([-+]|\xe2\x88\x92)?[0-9]+[.,][0-9]")  # its sign may be U+2212
_MORE_OF_A_WORD = re.compile(rb"[^\0- ]{0,100} ")
_VALUE = np.dtype("<f4")

_BYTES_INSPECTED = 4096  # to tell binary from text
_BYTES_AFTER_THE_END = 64  # that are checked to be blank
_LONGEST_WORD = 1 << 16  # bytes
_MOST_DIMENSIONS = 1 << 20

# Trained values lie in this range, or are 0. Text and misaligned floats, read as floats, seldom do.
_SMALLEST_USUAL = 1e-15
_LARGEST_USUAL = 1e9


def is_binary(stream: io.BufferedReader) -> bool:
    start = stream.peek(_BYTES_INSPECTED)[:_BYTES_INSPECTED]
    header, _, rest = start.partition(b"\n")
    if not _HEADER.fullmatch(header):
        return False
    if _CONTROL_BYTE.search(rest):
        return True
    # Floats may happen to have no control bytes. But a text file's first row ends or starts with a number.
    rows = [row for row in rest.splitlines() if row.strip() and not row.startswith(b"#")]
    if not rows or _NUMBER_AT_THE_END.search(rows[0]):
        return False
    _word, _, values = rows[0].partition(b" ")
    return not (values.isascii() or _DECIMAL_AT_THE_START.match(values))


def read_into(table: VectorTable, stream: io.BufferedReader, encoding: str | None) -> None:
    path = table.path
    encoding = checked_encoding(encoding)
    count, width = map(int, stream.readline().split())
    if not 0 < width <= _MOST_DIMENSIONS:
        raise FormatError(path, 1, f"the header gives {width} dimensions")
    table.width = width
    row_size = width * _VALUE.itemsize
    longest_record = _LONGEST_WORD + row_size

    buffer = b""
    start = 0  # of the next record, in the buffer
    for record in range(1, count + 1):
        if len(buffer) - start < longest_record:
            buffer = buffer[start:] + stream.read(2 * longest_record)
            start = 0
        space = buffer.find(b" ", start, start + _LONGEST_WORD)
        end = space + 1 + row_size
        if space < 0 or end > len(buffer):
            raise FormatError(path, None, f"record {record} of {count} is cut short, or the header is wrong")
        if _MORE_OF_A_WORD.match(buffer, space + 1):
            space = _end_of_word(buffer, space, width)
            end = space + 1 + row_size
        try:
            word = _decoded(buffer[start:space].lstrip(b"\r\n"), encoding, table)
        except UnicodeError:
            cause = f"the word of record {record} is not {encoding}: pass the file's encoding"
            raise FormatError(path, None, cause, option="encoding", example="latin-1") from None
        if table.wants(word):
            row = np.frombuffer(buffer, _VALUE, width, space + 1)
            if not np.isfinite(row).all():
                raise FormatError(path, None, f"record {record} ({word!r}) has a value that is not finite")
            table.add(word, row.astype(np.float32))
        table.n_records += 1
        start = end

    rest = buffer[start:] + stream.read(_BYTES_AFTER_THE_END)
    if rest.strip():
        raise FormatError(path, None, f"there is more after the {count} records that the header gives")


def _end_of_word(buffer: bytes, first_space: int, width: int) -> int:
    """A word may hold spaces, and so may its floats' bytes. It ends where usual values follow."""
    space = first_space
    last_space = min(first_space + _LONGEST_WORD, len(buffer) - 1 - width * _VALUE.itemsize)
    while space <= last_space:
        sizes = np.abs(np.frombuffer(buffer, _VALUE, width, space + 1))
        if ((sizes == 0) | ((sizes > _SMALLEST_USUAL) & (sizes < _LARGEST_USUAL))).all():
            return space
        more = _MORE_OF_A_WORD.match(buffer, space + 1)
        if more is None:
            break
        space = more.end() - 1
    return first_space


def _decoded(word: bytes, encoding: str, table: VectorTable) -> str:
    if _CONTROL_BYTE.search(word):
        table.oddities.note("a word has control bytes, so the vector before it may be misread", None)
    try:
        return word.decode(encoding)
    except UnicodeError:
        mended = table.mended(word.decode(encoding, "surrogateescape"), None)
        mended.encode("utf-8")  # which refuses any bad byte that is left
        return mended
