"""Reads text as people save it: in any encoding, with any line ends, and with numbers spelled their way."""

import codecs
import io
import math
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kelpy._errors import FormatError, InvalidValueError
from kelpy._files.archives import WORKBOOK, open_bytes
from kelpy._memory import require_memory
from kelpy._types import PathLike

MAX_LINE = 1 << 26  # characters

_CHUNK = 1 << 22  # characters
_PIECE = 1 << 16  # bytes, which the cache holds while they are checked
_MOST_BYTES_A_CHARACTER = 4
_LONGEST_QUOTE = 40  # characters of a file, in a message

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}

# How some files start that are no text in any encoding.
_NOT_TEXT = {
    (b"\xd0\xcf\x11\xe0",): WORKBOOK,
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "this is a pickle, which kelpy never loads. For a gensim model, load it with gensim, "
        "and use WordVectors.from_gensim"
    ),
    (b"\xba\x16O/",): "this is a fastText model: use its .vec file",
    (b"\x93NUMPY",): "this is a NumPy array: load it with NumPy",
    (b"PAR1\x15", b"ARROW1\0"): "this is a Parquet or Arrow file: load it with pandas, Polars or PyArrow",
}


class Chunk(NamedTuple):
    """A run of whole lines, which end in "\\n" alone."""

    first_line: int
    text: str

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count("\n", 0, offset)


def read_text(path: PathLike, encoding: str | None = None) -> str:
    with open_bytes(path) as stream:
        return whole_text(stream, path, encoding)


def read_utf8(path: PathLike, encoding: str | None = None) -> bytes:
    """The UTF-8 of what `read_text` gives. Most files are just that, and need no decoding."""
    can_be_read_again = os.path.isfile(path)
    if can_be_read_again and encoding is None:
        with open_bytes(path) as stream:
            if (data := _clean_bytes(stream, path)) is not None:
                return data
    return read_text(path, encoding).encode()


def _clean_bytes(stream: io.BufferedReader, name: object) -> bytes | None:
    """The stream's bytes, or None as soon as `text_chunks` might change or refuse them."""
    if any(map(stream.peek().startswith, _NOT_TEXT)):
        return None
    whole = io.BytesIO()
    checked_size = 0
    while piece := stream.read(_PIECE):
        piece += stream.readline(MAX_LINE)
        if len(piece) > MAX_LINE or not _is_clean(piece):
            return None
        whole.write(piece)
        if whole.tell() > checked_size + _CHUNK:
            checked_size = whole.tell()
            _require_room(checked_size, name)
    return whole.getvalue()


def _is_clean(lines: bytes) -> bool:
    if b"\0" in lines or b"\r" in lines:
        return False
    try:
        return lines.isascii() or "\ufeff" not in lines.decode()
    except UnicodeDecodeError:
        return False


def _require_room(size: int, name: object) -> None:
    require_memory(_MOST_BYTES_A_CHARACTER * size, f"reading {name}", "split the file")


def whole_text(stream: io.BufferedReader, name: object, encoding: str | None) -> str:
    texts = []
    size = 0
    for chunk in text_chunks(stream, name, encoding):
        texts.append(chunk.text)
        size += len(chunk.text)
        _require_room(size, name)
    return "".join(texts)


def text_chunks(
    stream: io.BufferedReader, name: object, encoding: str | None, mend: Callable[[Chunk], str] | None = None
) -> Iterator[Chunk]:
    """The text, a few megabytes at a time. A byte order mark overrules `encoding`.

    `mend` gets each chunk that has bad bytes, as lone surrogates, and may replace those that it expects.
    """
    for signatures, cause in _NOT_TEXT.items():
        if stream.peek().startswith(signatures):
            raise FormatError(name, None, cause)
    encoding = checked_encoding(_marked_encoding(stream) or encoding)
    reader = io.TextIOWrapper(stream, encoding, _surrogate_handler(encoding))
    first_line = 1
    try:
        while text := reader.read(_CHUNK):
            last_line_start = text.rfind("\n") + 1
            if last_line_start < len(text):
                room = MAX_LINE - (len(text) - last_line_start)
                text += reader.readline(room + 1)
            if mend is not None and _first_bad_byte(text) is not None:
                text = mend(Chunk(first_line, text))
            chunk = Chunk(first_line, text)
            _check_decoded(chunk, name, encoding)
            if len(text[last_line_start:].rstrip("\n")) > MAX_LINE:
                cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
                raise FormatError(name, chunk.line_at(last_line_start), cause)
            if "\ufeff" in text:  # joining files leaves their byte order marks at the starts of lines
                text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
            yield Chunk(first_line, text)
            first_line += text.count("\n")
    except UnicodeError as error:  # bytes that have no surrogate, such as half a character of UTF-16
        cause = f"the bytes are not {encoding}, or are cut short ({error})"
        raise FormatError(name, None, f"{cause}: pass the file's encoding") from None
    finally:
        if not stream.closed:
            reader.detach()


def checked_encoding(encoding: str | None) -> str:
    if not encoding:
        return "utf-8"
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        cause = f"encoding must name a text encoding, such as 'latin-1', not {encoding!r}"
        raise InvalidValueError(cause) from None
    return encoding


def _marked_encoding(stream: io.BufferedReader) -> str | None:
    start = stream.peek(len(codecs.BOM_UTF32))
    for mark, encoding in _MARKED_ENCODINGS.items():
        if start.startswith(mark):
            return encoding
    return None


def _surrogate_handler(encoding: str) -> str:
    """The handler that decodes bad bytes to lone surrogates, so that their line can be named."""
    # "surrogateescape" takes no byte below 128, and a bad character of UTF-16 or UTF-32 may have those.
    is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
    return "surrogatepass" if is_wide else "surrogateescape"


def _first_bad_byte(text: str) -> int | None:
    try:
        text.encode("utf-8")  # the quickest way to find a lone surrogate, which no good text has
    except UnicodeEncodeError as error:
        return error.start
    return None


def _check_decoded(chunk: Chunk, name: object, encoding: str) -> None:
    try:
        data = chunk.text.encode("utf-8")
    except UnicodeEncodeError as error:
        cause = f"the bytes are not {encoding}: pass the file's encoding"
        line = chunk.line_at(error.start)
        raise FormatError(name, line, cause, option="encoding", example="latin-1") from None
    if b"\0" in data:  # far quicker than in wide text
        offset = chunk.text.index("\0")
        cause = "a NUL byte: the file is not text, or needs an encoding"
        raise FormatError(name, chunk.line_at(offset), cause, option="encoding", example="utf-16-le")


def quoted(text: str) -> str:
    """The start of some text from a file, for a message."""
    return repr(text[:_LONGEST_QUOTE])


def parse_number(text: str) -> float:
    """A finite number. Unlike `float`, this takes no "nan", "inf" or "1_0"."""
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in text:
        hint = " (write decimals with a point, and no thousands separator)" if "," in text else ""
        raise InvalidValueError(f"{quoted(text)} is not a finite number{hint}")
    return value
