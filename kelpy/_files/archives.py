"""Opens files that may be packed: with gzip, bzip2 or xz, or in a zip.

Each decompressor is imported when it is needed, since a Python may be built without bz2 or lzma.
"""

import contextlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any, cast

from kelpy._errors import FormatError
from kelpy._types import PathLike

UNPACKED_ALLOWANCE = 1 << 28  # bytes that any file may unpack to
MAX_PACKING_RATIO = 100  # beyond that allowance
WORKBOOK = "this is a workbook or another office document: save its sheet as CSV"

_BUFFER_SIZE = 1 << 16
_LONGEST_SIGNATURE = 10  # bytes, which is bzip2's
_ADDED_BY_MACOS = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store)")

# What the decompressors raise for damaged data.
_DAMAGE: list[type[Exception]] = [OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile]
with contextlib.suppress(ImportError):
    from lzma import LZMAError

    _DAMAGE.append(LZMAError)


@contextlib.contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a file, and unpack it if its content is gzip, bzip2, xz or a zip of one file."""
    with open(path, "rb", _BUFFER_SIZE) as opened, contextlib.ExitStack() as stack:
        file = cast(io.BufferedReader, opened)
        packed = _open_packed(file, path, stack)
        if packed is None:
            yield file
        else:
            yield _unpacked(packed, path, os.fstat(file.fileno()).st_size)


def open_zip(file: PathLike | IO[bytes], name: object) -> zipfile.ZipFile:
    with _damage_reported(name):
        return zipfile.ZipFile(file)


def zip_members(archive: zipfile.ZipFile) -> list[str]:
    """The names of the files in a zip, less the ones that macOS adds."""
    return [
        name for name in archive.namelist() if not name.endswith("/") and not _ADDED_BY_MACOS.search(name)
    ]


@contextlib.contextmanager
def open_member(
    archive: zipfile.ZipFile, member: str, name: object, packed_size: int
) -> Iterator[io.BufferedReader]:
    with _damage_reported(name):
        packed = archive.open(member)
    with packed:
        yield _unpacked(packed, name, packed_size)


def _open_packed(file: io.BufferedReader, path: PathLike, stack: contextlib.ExitStack) -> Any:
    """The decompressor's stream, or None for a file that is not packed."""
    start = file.peek(_LONGEST_SIGNATURE)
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
        archive = stack.enter_context(open_zip(file, path))
        members = zip_members(archive)
        if "xl/workbook.xml" in members or {"mimetype", "content.xml"} <= set(members):
            raise FormatError(path, None, WORKBOOK)
        if len(members) != 1:
            raise FormatError(path, None, f"the zip holds {len(members)} files: unpack the one to read")
        with _damage_reported(path):
            return stack.enter_context(archive.open(members[0]))
    return None


def _unpacked(packed: Any, name: object, packed_size: int) -> io.BufferedReader:
    return io.BufferedReader(_Unpacker(packed, name, packed_size), _BUFFER_SIZE)


class _Unpacker(io.RawIOBase):
    """Reads a packed stream, and turns damage or an implausible size into a FormatError."""

    def __init__(self, packed: Any, name: object, packed_size: int) -> None:
        self._packed = packed
        self._name = name
        self._limit = max(UNPACKED_ALLOWANCE, MAX_PACKING_RATIO * packed_size)
        self._unpacked_size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _damage_reported(self._name):
            size = self._packed.readinto(buffer)
        self._unpacked_size += size
        if self._unpacked_size > self._limit:
            cause = f"it unpacks to over {self._limit >> 20} MiB, the limit for its size: unpack it first"
            raise FormatError(self._name, None, cause)
        return size


@contextlib.contextmanager
def _damage_reported(name: object) -> Iterator[None]:
    """Turn a decompressor's error into a FormatError. The block must hold no code of ours."""
    try:
        yield
    except tuple(_DAMAGE) as error:
        if isinstance(error, OSError) and error.filename:  # the file cannot be opened at all
            raise
        raise FormatError(name, None, f"the archive is damaged or cut short ({error})") from error
