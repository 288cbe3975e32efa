"""Writes kernel specs, in KeLP's JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._parameters import is_default
from kelpy.storage.registry import Entry
from kelpy.storage.spec_dialect import in_kelps_spelling
from kelpy.structures.word_vectors import WordVectors, source_of


def spec_of(entry: Entry, values: Mapping[str, Any]) -> dict[str, Any]:
    """The spec of an object of this class, which has these parameters."""
    spec: dict[str, Any] = {entry.spec_type_key: entry.spec_name}
    for name, declared in entry.parameters.items():
        value = values[name]
        may_be_left_out = value is None or not declared.in_kelp
        if not (may_be_left_out and is_default(value, declared.spec_default)):
            spec[declared.spec_key(name)] = not value if declared.negated else _as_json(name, value)
    return in_kelps_spelling(spec)


def _as_json(name: str, value: Any) -> Any:
    if hasattr(value, "to_spec"):
        return value.to_spec()
    if isinstance(value, WordVectors) and (source := source_of(value)):
        path, encoding = source
        space = {"type": "wordspace", "matrixPath": path}
        return space | {"encoding": encoding} if encoding else space
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_json(name, item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if callable(value):
        raise InvalidValueError(f"this kernel has no spec, because its {name} is a function")
    raise InvalidValueError(
        "this kernel has no spec, which names a file: use WordVectors.read(path), without words="
    )
