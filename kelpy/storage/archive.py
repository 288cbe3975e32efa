"""The container of a model file: a zip of JSON and raw bytes. docs/storage.md defines it."""

import json
import os
import zipfile
from typing import IO, Any, NamedTuple

from kelpy._errors import InvalidValueError
from kelpy._files.atomic import replacing
from kelpy._memory import require_memory
from kelpy._types import PathLike
from kelpy.storage.content import Frozen

FORMAT = "kelpy model"
VERSION = 2
READABLE = [("kelpy latent model", 1), (FORMAT, VERSION)]
SHARED_TAG = "shared"

_JSON = "model.json"
_DATA = "data.bin"
_SHAREABLE_TAGS = ("array", "sparse", "word vectors")
_FEWEST_SHARED_BYTES = 1024
_MEMORY_FOR_A_BYTE = 4  # of the file: its bytes, their JSON, and the objects made from it
_MOST_DEFLATED = 1032  # the ratio that no deflate stream exceeds
_QUICKEST_LEVEL = 1


class NewerFormatError(Exception):
    """The file is sound, but of a later release."""


class Archive(NamedTuple):
    model: Frozen
    shared: list[Frozen]  # the large values, each once, to which the model refers by position


def write(model: Frozen, path: PathLike) -> None:
    writer = _Writer()
    content = {"format": FORMAT, "version": VERSION, "model": writer.value(model), "shared": writer.shared}
    text = json.dumps(content)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_JSON), text, zipfile.ZIP_DEFLATED, _QUICKEST_LEVEL)
        archive.writestr(zipfile.ZipInfo(_DATA), writer.data)


class _Writer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.shared: list[Any] = []
        self.places: dict[Frozen, int] = {}

    def value(self, frozen: Any, may_share: bool = True) -> Any:
        if isinstance(frozen, bytes):
            start = len(self.data)
            self.data.extend(frozen)
            return {"start": start, "stop": len(self.data)}
        if not isinstance(frozen, tuple):
            return frozen
        if may_share and frozen[0] in _SHAREABLE_TAGS and _n_bytes(frozen) >= _FEWEST_SHARED_BYTES:
            place = self.places.setdefault(frozen, len(self.shared))
            if place == len(self.shared):
                self.shared.append(self.value(frozen, may_share=False))
            return [SHARED_TAG, str(place)]
        return [part if type(part) is str else self.value(part, may_share) for part in frozen]


def _n_bytes(frozen: Any) -> int:
    if isinstance(frozen, tuple):
        return sum(map(_n_bytes, frozen))
    return len(frozen) if isinstance(frozen, bytes) else 0


def read(file: IO[bytes], path: PathLike) -> Archive:
    """A damaged file may make this raise any error."""
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        content = json.loads(_member(archive, _JSON, size, path))
        name = content["format"]
        version = content["version"]
        if (name, version) not in READABLE:
            if name.startswith("kelpy") and type(version) is int and version > 1:
                raise NewerFormatError(f"it is a {name} of version {version}")
            raise InvalidValueError(f"its format is {name!r}, of version {version!r}")
        reader = _Reader(_member(archive, _DATA, size, path))
    return Archive(reader.value(content["model"]), list(map(reader.value, content.get("shared", []))))


def _member(archive: zipfile.ZipFile, name: str, archive_size: int, path: PathLike) -> bytes:
    member = archive.getinfo(name)
    ratios = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: _MOST_DEFLATED}
    if member.file_size > archive_size * ratios.get(member.compress_type, 0):
        raise InvalidValueError(f"{name} has an impossible size, or an unknown compression")
    require_memory(_MEMORY_FOR_A_BYTE * member.file_size, f"loading {path}", "use a larger machine")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # which reaches the checksum, and unpacks no further


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.n_unread = len(data)  # ranges that overlap could make a small file fill the memory

    def value(self, item: Any) -> Frozen:
        if isinstance(item, list):
            return tuple([part if type(part) is str else self.value(part) for part in item])
        if isinstance(item, dict):
            start = item["start"]
            stop = item["stop"]
            self.n_unread -= stop - start
            if not 0 <= start <= stop <= len(self.data) or self.n_unread < 0:
                raise InvalidValueError(f"a range lies outside {_DATA}, or overlaps another")
            return self.data[start:stop]
        if item is None or isinstance(item, str):
            return item
        raise InvalidValueError(f"{item!r} has no tag")
