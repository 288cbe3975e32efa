"""The files that a command reads and writes."""

import contextlib
import errno
import io
import os
from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TextIO

from kelpy._errors import FormatError, InvalidValueError, place_and_cause
from kelpy._files.atomic import replacing
from kelpy.io.reading import read
from kelpy.structures.dataset import Dataset


def read_samples(path: str, options: Namespace) -> Dataset[Any]:
    with naming_flags(encoding="--encoding", format="--format"):
        samples = read(path, options.format, encoding=options.encoding)
    if len(samples) == 0:
        raise InvalidValueError(f"{path}: the file has no samples")
    return samples


@contextlib.contextmanager
def naming_flags(**flags: str) -> Iterator[None]:
    """Where a reader's option is the remedy for a bad file, name the flag that sets it."""
    try:
        yield
    except FormatError as error:
        if error.option is None or error.option not in flags:
            raise
        remedy = f"{flags[error.option]} {error.example!r}"
        raise InvalidValueError(f"{place_and_cause(error)}, such as {remedy}") from None


def output_suffix(
    flag: str, path: str | None, suffixes: Collection[str], inputs: Iterable[str]
) -> str | None:
    """The path's suffix, or None for no path. A path that cannot be written is refused before the work."""
    if path is None:
        return None
    _, suffix = os.path.splitext(path.lower())
    if suffix not in suffixes:
        raise InvalidValueError(f"{flag} takes a file that ends in {', '.join(suffixes)}, not {path!r}")
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "No such folder", folder)
    if any(_is_same_file(path, other) for other in inputs):
        raise InvalidValueError(f"{flag} would overwrite the input {path!r}")
    return suffix


def _is_same_file(path: str, other: str) -> bool:
    return os.path.exists(path) and os.path.exists(other) and os.path.samefile(path, other)


@contextlib.contextmanager
def replacing_text(path: str) -> Iterator[TextIO]:
    """Yield a new text file, which takes the place of `path` once it is whole."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        yield text
        text.detach()
