"""Finds the files of a TU graph collection, in a folder or a zip."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from kelpy._errors import FormatError
from kelpy._files.archives import open_member, open_zip, zip_members
from kelpy._files.text import read_text, whole_text
from kelpy._types import PathLike
from kelpy.io.source import Source, is_true_comment

_FILE_NAME = re.compile(
    r"""(?P<collection>.*) _
    (?P<part> A | graph_indicator | graph_labels | graph_attributes
        | node_labels | node_attributes | edge_labels )
    \.txt (?: \.gz | \.bz2 | \.xz )?""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED_NUMBER = re.compile(r'" *([-+.0-9][-+.0-9eE]*) *"')
_GLOB_SYMBOL = re.compile(r"[][*?]")
_NEEDED_PARTS = ("A", "graph_indicator")


class _Part(Source):
    """One of the files, which a spreadsheet may have saved."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(name, _QUOTED_NUMBER.sub(r"\1", text) if '"' in text else text)

    def lines(self, is_comment: Callable[[str], bool] | None = is_true_comment) -> Iterator[tuple[int, str]]:
        return super().lines(is_comment)


def is_collection(path: PathLike) -> bool:
    """Whether this is a folder, a zip that has a collection's files, or one of those files."""
    if os.path.isdir(path):
        return True
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    if found := _FILE_NAME.fullmatch(os.path.basename(path)):
        collection = _GLOB_SYMBOL.sub("?", found["collection"])
        return any(Path(path).parent.glob(f"{collection}_graph_indicator.txt*"))
    if not zipfile.is_zipfile(path):
        return False
    with open_zip(path, path) as archive:
        return any(_FILE_NAME.fullmatch(member) for member in zip_members(archive))


def read_parts(path: PathLike, encoding: str | None) -> dict[str, Source]:
    """Each file's text, under its part's name in lower case: "a", "graph_indicator" and so on."""
    path = Path(path)
    if path.is_dir():
        files = [*path.glob("*"), *path.glob("*/*")]
    elif found := _FILE_NAME.fullmatch(path.name):
        files = [file for file in path.parent.iterdir() if _collection_of(file) == found["collection"]]
    else:
        return _read_zip(path, encoding)
    names = [str(file) for file in files if not file.name.startswith("._")]  # macOS adds those
    return {part: _Part(name, read_text(name, encoding)) for part, name in _by_part(path, names).items()}


def _collection_of(file: Path) -> str | None:
    found = _FILE_NAME.fullmatch(file.name)
    return found["collection"] if found else None


def _read_zip(path: Path, encoding: str | None) -> dict[str, Source]:
    parts: dict[str, Source] = {}
    with open_zip(path, path) as archive:
        for part, member in _by_part(path, zip_members(archive)).items():
            name = f"{path}/{member}"
            with open_member(archive, member, name, path.stat().st_size) as stream:
                parts[part] = _Part(name, whole_text(stream, name, encoding))
    return parts


def _by_part(path: Path, names: list[str]) -> dict[str, str]:
    """The names of the one collection's files, by their parts in it."""
    collections = set()
    chosen: dict[str, str] = {}
    for name in sorted(names):  # so that a plain file comes before its packed twin
        if found := _FILE_NAME.fullmatch(name):
            collections.add(found["collection"])
            chosen.setdefault(found["part"].lower(), name)
    if len(collections) > 1:
        listed = ", ".join(sorted(collections))
        raise FormatError(path, None, f"it holds several graph collections, so name one: {listed}")
    for part in _NEEDED_PARTS:
        if part.lower() not in chosen:
            raise FormatError(path, None, f"expected a TU graph collection, but there is no NAME_{part}.txt")
    return chosen
