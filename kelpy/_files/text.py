"""Opens files as people save them: packed or not, in any encoding, with any line ends."""

import codecs
import contextlib
import io
import math
import os
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from kelpy._errors import FormatError
from kelpy._memory import require_memory
from kelpy._types import PathLike

MAX_LINE = 1 << 26  # characters
UNPACKED_ALLOWANCE = 1 << 28  # bytes that any file may unpack to
MAX_PACKING_RATIO = 100  # beyond that allowance

_CHUNK = 1 << 22
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)

# Bad bytes decode to a lone surrogate, which no good text has, so that their line can be named.
codecs.register_error("kelpy.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class _Unpacker(io.RawIOBase):
    """Reads a packed stream, and turns damage or an implausible size into a FormatError."""

    def __init__(self, stream: Any, name: object, packed_size: int) -> None:
        self._stream, self._name = stream, name
        self._limit = self._room = max(UNPACKED_ALLOWANCE, MAX_PACKING_RATIO * packed_size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with damage_reported(self._name):
            size = self._stream.readinto(buffer)
        self._room -= size
        if self._room < 0:
            cause = f"it unpacks to over {self._limit >> 20} MiB, the limit for its size: unpack it first"
            raise FormatError(self._name, None, cause)
        return size


@contextlib.contextmanager
def damage_reported(name: object) -> Iterator[None]:
    """Turn what the decompressors raise into a FormatError."""
    try:
        yield
    except (FormatError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        known = (OSError, EOFError, ValueError, RuntimeError, zlib.error)
        if isinstance(error, known) or type(error).__name__ in ("BadZipFile", "LZMAError"):
            raise FormatError(name, None, f"the archive is damaged or cut short ({error})") from error
        raise


def unpacked(stream: Any, name: object, packed_size: int) -> io.BufferedReader:
    return io.BufferedReader(_Unpacker(stream, name, packed_size), 1 << 16)


def zip_members(archive: Any) -> list[Any]:
    """The files in a zip, less the ones that macOS adds."""
    return [
        member
        for member in archive.infolist()
        if not member.is_dir() and not re.search(r"(^|/)(__MACOSX/|\._|\.DS_Store)", member.filename)
    ]


@contextlib.contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a file, and unpack it if its content is gzip, bzip2, xz or a zip of one file."""
    with open(path, "rb", 1 << 16) as file, contextlib.ExitStack() as stack:
        start = file.peek(10)[:10]  # type: ignore[attr-defined]
        with damage_reported(path):
            packed = _open_packed(file, start, path, stack)
        yield unpacked(packed, path, os.fstat(file.fileno()).st_size) if packed else file  # type: ignore[misc]


def _open_packed(file: IO[bytes], start: bytes, path: PathLike, stack: contextlib.ExitStack) -> Any:
    if start.startswith(b"\x1f\x8b"):
        import gzip

        return stack.enter_context(gzip.open(file))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", start):
        import bz2

        return stack.enter_context(bz2.open(file))
    if start.startswith(b"\xfd7zXZ\0"):
        import lzma

        return stack.enter_context(lzma.open(file))
    if start.startswith(b"PK\3\4"):
        import zipfile

        archive = stack.enter_context(zipfile.ZipFile(file))
        members = zip_members(archive)
        if len(members) != 1:
            raise FormatError(path, None, f"the zip holds {len(members)} files: unpack the one to read")
        return stack.enter_context(archive.open(members[0]))
    return None


def text_chunks(stream: io.BufferedReader, name: object, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Yield runs of whole lines, which end in "\\n" alone, each with the number of its first line."""
    start = stream.peek(4)
    encoding = next((marked for bom, marked in _BOMS if start.startswith(bom)), encoding or "utf-8")
    try:
        reader = io.TextIOWrapper(stream, encoding, "kelpy.mark")
    except LookupError:
        raise ValueError(f"encoding must name a text encoding, such as 'latin-1', not {encoding!r}") from None
    line = 1
    try:
        while chunk := reader.read(_CHUNK):
            last_line = len(chunk) - chunk.rfind("\n") - 1
            rest = reader.readline(MAX_LINE + 1 - last_line) if last_line else ""
            chunk += rest
            _check_decoded(chunk, name, line, encoding)
            if last_line + len(rest.rstrip("\n")) > MAX_LINE:
                cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
                raise FormatError(name, line + chunk.count("\n", 0, -1), cause)
            # Joining files leaves their byte order marks at the starts of lines.
            yield line, chunk.removeprefix("\ufeff").replace("\n\ufeff", "\n")
            line += chunk.count("\n")
    except UnicodeError as error:
        raise FormatError(name, line, f"{error}: pass another encoding") from None
    finally:
        if not stream.closed:
            reader.detach()


def _check_decoded(chunk: str, name: object, line: int, encoding: str) -> None:
    for mark, cause in (
        ("\udcff", f"the bytes are not {encoding}: pass the file's encoding, such as encoding='latin-1'"),
        ("\0", "a NUL byte: the file is not text, or needs an encoding such as encoding='utf-16-le'"),
    ):
        if (at := chunk.find(mark)) >= 0:
            raise FormatError(name, line + chunk.count("\n", 0, at), cause)


def whole_text(stream: io.BufferedReader, name: object, encoding: str | None) -> str:
    chunks, size = [], 0
    for _, chunk in text_chunks(stream, name, encoding):
        chunks.append(chunk)
        size += len(chunk)
        require_memory(4 * size, f"reading {name}", "split the file")
    return "".join(chunks)


def read_text(path: PathLike, encoding: str | None = None) -> str:
    with open_bytes(path) as stream:
        return whole_text(stream, path, encoding)


def parse_number(text: str) -> float:
    """A finite number. Unlike `float`, this takes no "nan", "inf" or "1_0"."""
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in text:
        hint = " (write decimals with a point, and no thousands separator)" if "," in text else ""
        raise ValueError(f"{text[:40]!r} is not a finite number{hint}")
    return value
