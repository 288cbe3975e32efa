"""Packs a file as its name says. Each compressor is imported when it is needed, as in `archives`."""

import contextlib
import pathlib
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from kelpy._files.atomic import replacing
from kelpy._types import PathLike

_GZIP_LEVEL = 6  # the gzip program's default; Python's is much slower, and saves little


@contextlib.contextmanager
def replacing_packed(path: PathLike) -> Iterator[IO[bytes]]:
    """As `replacing`, through the compressor for a suffix of .gz, .bz2, .xz or .zip."""
    with replacing(path) as file, contextlib.ExitStack() as stack:
        yield stack.enter_context(_packer(file, pathlib.PurePath(path), stack))


def _packer(file: IO[bytes], path: pathlib.PurePath, stack: contextlib.ExitStack) -> Any:
    match path.suffix.lower():
        case ".gz":
            import gzip

            # Without the draft's name and the time, equal contents make equal files.
            return gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
        case ".bz2":
            import bz2

            return bz2.open(file, "wb")
        case ".xz":
            import lzma

            return lzma.open(file, "wb")
        case ".zip":
            archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
            return archive.open(path.stem, "w", force_zip64=True)
        case _:
            return contextlib.nullcontext(file)
