"""The file of a fitted latent model: a zip of JSON and raw bytes. docs/formats.md describes it."""

import json
import zipfile
from typing import Any

import numpy as np

from kelpy._errors import FormatError, InvalidValueError
from kelpy._files.atomic import replacing
from kelpy._memory import require_memory
from kelpy._types import PathLike
from kelpy.kernels.latent.kernel import LatentSemanticKernel, Projection
from kelpy.kernels.parameters import Parameterized, built_in_classes, is_built_in
from kelpy.storage.content import Frozen, freeze, thaw

FORMAT, VERSION = "kelpy latent model", 1


def save(model: LatentSemanticKernel, path: PathLike) -> None:
    data = bytearray()

    def to_json(frozen: Any) -> Any:
        if isinstance(frozen, bytes):
            data.extend(frozen)
            return {"start": len(data) - len(frozen), "stop": len(data)}
        return [to_json(part) for part in frozen] if isinstance(frozen, tuple) else frozen

    text = json.dumps({"format": FORMAT, "version": VERSION, "model": to_json(_freeze_object(model))})
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.json", text)
        archive.writestr("data.bin", data)


def _freeze_object(value: Any) -> Frozen:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None  # the fit no longer needs it
    if not (isinstance(value, Parameterized) and is_built_in(type(value))):
        what = (
            "function" if callable(value) and not isinstance(value, Parameterized) else type(value).__name__
        )
        raise InvalidValueError(f"this model holds a {what}, which cannot be saved without pickle")
    fit = value._fit.parts() if isinstance(value, LatentSemanticKernel) and value._fit else None
    return "object", type(value).__name__, freeze([value.get_params(deep=False), fit], _freeze_object)


def load(path: PathLike) -> LatentSemanticKernel:
    with open(path, "rb") as file:
        try:
            return _read(file, path)
        except (FormatError, MemoryError):
            raise
        except Exception as error:  # whatever a damaged file makes the checks raise
            cause = (
                f"this is not a kelpy model, or it is corrupt ({type(error).__name__}: {str(error)[:200]})"
            )
            raise FormatError(path, None, cause) from error


def _read(file: Any, path: PathLike) -> LatentSemanticKernel:
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_memory(4 * size, f"loading {path}", "fit with fewer landmarks")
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
    model._fitted()
    return model


def _thaw_object(frozen: Any) -> Any:
    _, name, content = frozen
    parameters, fit = thaw(content, _thaw_object)
    made = {cls.__name__: cls for cls in built_in_classes()}[name](**parameters)
    if isinstance(made, LatentSemanticKernel) and fit is not None:
        made._fit = Projection.from_parts(*fit)
        landmarks, weights, eigenvalues = made._fit.basis
        fitting = weights.shape == (len(made._fit.index), len(eigenvalues)) and len(landmarks) == len(weights)
        if not (fitting and np.isfinite(weights).all() and np.isfinite(eigenvalues + made._fit.trace).all()):
            raise InvalidValueError("the weights do not fit the landmarks")
    return made
