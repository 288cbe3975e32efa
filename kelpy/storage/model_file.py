"""The file of a fitted latent model: a zip of JSON and raw bytes. docs/storage.md defines it."""

import json
import zipfile
from typing import IO, Any

import numpy as np

from kelpy._errors import FormatError, InvalidValueError
from kelpy._files.atomic import replacing
from kelpy._memory import require_memory
from kelpy._types import PathLike
from kelpy.storage import registry
from kelpy.storage.content import Frozen, freeze, thaw

FORMAT = "kelpy latent model"
VERSION = 1
MEMORY_FOR_A_BYTE = 4  # of the file: its bytes, their JSON, and the objects made from it


def save(model: object, path: PathLike) -> None:
    data = bytearray()

    def to_json(frozen: Any) -> Any:
        if isinstance(frozen, bytes):
            start = len(data)
            data.extend(frozen)
            return {"start": start, "stop": len(data)}
        return [to_json(part) for part in frozen] if isinstance(frozen, tuple) else frozen

    text = json.dumps({"format": FORMAT, "version": VERSION, "model": to_json(_freeze_object(model))})
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.json", text)
        archive.writestr("data.bin", data)


def _freeze_object(value: Any) -> Frozen:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None  # the fit no longer needs it
    if (entry := registry.entry_of(type(value))) is None:
        what = "function" if callable(value) and not hasattr(value, "get_params") else type(value).__name__
        raise InvalidValueError(f"this model holds a {what}, which cannot be saved without pickle")
    return "object", entry.name, freeze([value._stored_parameters(), value._stored_fit()], _freeze_object)


def load(path: PathLike) -> Any:
    with open(path, "rb") as file:
        try:
            return _read(file, path)
        except (FormatError, MemoryError):
            raise
        except Exception as error:  # whatever a damaged file makes the checks raise
            detail = f"{type(error).__name__}: {str(error)[:200]}"
            raise FormatError(
                path, None, f"this is not a kelpy model, or it is corrupt ({detail})"
            ) from error


def _read(file: IO[bytes], path: PathLike) -> Any:
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_memory(MEMORY_FOR_A_BYTE * size, f"loading {path}", "fit with fewer landmarks")
        content = json.loads(archive.read("model.json"))
        if content["format"] != FORMAT or content["version"] != VERSION:
            cause = f"it is a {content['format']} of version {content['version']}, which needs a newer kelpy"
            raise FormatError(path, None, cause)
        data = archive.read("data.bin")

    def from_json(item: Any) -> Any:
        if isinstance(item, dict):
            return data[item["start"] : item["stop"]]
        return tuple(map(from_json, item)) if isinstance(item, list) else item

    model = _thaw_object(from_json(content["model"]))
    if model._stored_fit() is None:
        raise InvalidValueError("it holds no fit")
    return model


def _thaw_object(frozen: Any) -> Any:
    _, name, content = frozen
    parameters, fit = thaw(content, _thaw_object)
    made = registry.entry_named(name).cls(**parameters)
    if fit is not None:
        made._restore_fit(fit)
    return made
