"""Reads kernel specs, in KeLP's JSON. Kernels write their own, with `to_spec`."""

import contextlib
import inspect
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kelpy._errors import FormatError, InvalidTypeError, InvalidValueError, suggestion
from kelpy._files.text import parse_number, read_text
from kelpy._types import PathLike
from kelpy.kernels.base import Kernel
from kelpy.kernels.parameters import Parameterized, built_in_classes, defaults_of, spec_key
from kelpy.structures.word_vectors import WordVectors

# KeLP refuses keys that it does not know, so version 1 is written without this one.
VERSION_KEY, VERSION = "kelpySpecVersion", 1
MAX_NESTING = 100

_IGNORED = ("kernelCache", "squaredNormCache", "kernelID", VERSION_KEY)


class _SpecError(ValueError):
    """Its arguments are the cause, and the key or name whose line to blame, or None."""


def load_kernel(spec: Mapping[str, Any] | PathLike) -> Kernel:
    """Build a kernel from KeLP's JSON: a dict or a file, bare or inside a learner's spec."""
    if isinstance(spec, Mapping):
        try:
            return _Builder(Path()).top(spec)
        except _SpecError as error:
            raise InvalidValueError(f"in the kernel spec, {error.args[0]}") from None
    if not isinstance(spec, str | os.PathLike) or str(spec).lstrip().startswith("{"):
        raise InvalidTypeError("a spec must be a dict or a path: for JSON text, pass json.loads(text)")
    text = read_text(spec)
    try:
        return _Builder(Path(spec).parent).top(json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise FormatError(spec, error.lineno, f"this is not JSON: {error.msg}") from None
    except RecursionError:
        raise FormatError(spec, None, f"it is nested deeper than the limit of {MAX_NESTING}") from None
    except _SpecError as error:
        cause, word = error.args
        at = text.find(f'"{word}"') if word else -1
        raise FormatError(spec, text.count("\n", 0, at) + 1 if at >= 0 else None, cause) from None


def spec_types(type_key: str = "kernelType") -> dict[str, type[Parameterized]]:
    """The classes that specs can name under this key."""
    named = (cls for cls in built_in_classes() if vars(cls).get("_spec_type"))
    return {str(cls._spec_type): cls for cls in named if cls._spec_type_key == type_key}


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in items:
        if found.setdefault(key, value) != value and found[key] is not value:
            raise _SpecError(f"the key {key!r} comes twice, with different values", key)
    return found


def _unquoted(value: Any) -> Any:
    """Tools that write JSON may quote a number or a flag, and write 3 as 3.0."""
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    with contextlib.suppress(ValueError):
        value = parse_number(value) if isinstance(value, str) else value
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _kernels_in(spec: Any, depth: int = 0) -> Iterator[Any]:
    if depth > MAX_NESTING:
        raise _SpecError(f"it is nested deeper than the limit of {MAX_NESTING}", None)
    if isinstance(spec, Mapping) and "kernelType" in spec:
        yield spec
    elif isinstance(spec, Mapping | list):
        for key, part in spec.items() if isinstance(spec, Mapping) else enumerate(spec):
            yield from (
                [part] if key == "kernel" and isinstance(part, Mapping) else _kernels_in(part, depth + 1)
            )


class _Builder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kernels: dict[int, Any] = {}  # by kernelID
        self.sizes: dict[int, int] = {}  # the kernels within each, counting every use of one
        self.n_built = 0
        self.word_spaces: dict[object, WordVectors] = {}

    def top(self, spec: Any) -> Kernel:
        found = list(_kernels_in(spec))
        if not found:
            raise _SpecError("there is no 'kernelType', at the top or under a 'kernel'", None)
        if any(other != found[0] for other in found):
            raise _SpecError("there are several different kernels: pass the one that you want", "kernel")
        if (version := found[0].get(VERSION_KEY, VERSION)) != VERSION:
            raise _SpecError(f"the version is {version!r}, which needs a newer kelpy", VERSION_KEY)
        return self.kernel(found[0], 0)

    def kernel(self, spec: Any, depth: int) -> Kernel:
        spec, before = _unquoted(spec), self.n_built
        self.n_built += self.sizes.get(spec, 1) if type(spec) is int else 1
        if depth > MAX_NESTING or self.n_built > 10_000:
            raise _SpecError(f"the limits are {MAX_NESTING} levels of kernels, and 10,000 in all", None)
        if type(spec) is int:
            if spec not in self.kernels:
                raise _SpecError(f"no earlier kernel has the kernelID {spec}", None)
            return self.kernels[spec]
        kernel = self.build(spec, "kernelType", depth)
        try:
            kernel._encode([], None)  # checks the parameters
        except (TypeError, ValueError) as error:
            raise _SpecError(f"in {spec['kernelType']!r}, {error}", spec["kernelType"]) from None
        if type(number := _unquoted(spec.get("kernelID"))) is int:
            self.kernels[number], self.sizes[number] = kernel, self.n_built - before
        return kernel

    def build(self, spec: Any, type_key: str, depth: int) -> Any:
        if not isinstance(spec, Mapping) or type_key not in spec:
            raise _SpecError(f"expected an object with a {type_key!r}, but found {str(spec)[:60]}", None)
        name, classes = spec[type_key], spec_types(type_key)
        if (cls := {key.lower(): cls for key, cls in classes.items()}.get(str(name).lower())) is None:
            raise _SpecError(f"there is no {type_key} {name!r}: {suggestion(name, classes)}", name)
        parameters = {spec_key(cls, parameter).lstrip("!"): parameter for parameter in defaults_of(cls)}
        arguments = dict(cls._spec_defaults)
        for key, value in spec.items():
            if key in parameters:
                value = value if key == "representation" else _unquoted(value)
                negated = spec_key(cls, parameters[key])[0] == "!" and isinstance(value, bool)
                arguments[parameters[key]] = not value if negated else self.argument(key, value, depth + 1)
            elif key not in (type_key, *_IGNORED):
                raise _SpecError(f"{name!r} has no key {key!r}: {suggestion(key, parameters)}", key)
        for key, parameter in parameters.items():
            if parameter not in arguments and defaults_of(cls)[parameter] is inspect.Parameter.empty:
                raise _SpecError(f"{name!r} needs the key {key!r}", name)
        return cls(**arguments)

    def argument(self, key: str, value: Any, depth: int) -> Any:
        if key == "baseKernel":
            return self.kernel(value, depth)
        if key == "toCombine" and isinstance(value, list | tuple):
            return [self.kernel(part, depth) for part in value]
        if key == "nodeSimilarity" and value is not None:
            return self.build(value, "type", depth)
        if key == "wordspace":
            return self.word_space(value)
        if key == "representation" and not isinstance(value, str | int | None):
            raise _SpecError(f"the representation must be a name, not {value!r}", key)
        return list(map(_unquoted, value)) if isinstance(value, list) else value

    def word_space(self, spec: Any) -> WordVectors:
        if not isinstance(spec, Mapping) or not isinstance(spec.get("matrixPath"), str):
            raise _SpecError("a wordspace needs a 'matrixPath'", "wordspace")
        known = ("type", "matrixPath", "encoding")
        for key in spec:
            if key not in known:
                raise _SpecError(f"a wordspace has no key {key!r}: {suggestion(key, known)}", key)
        written = spec["matrixPath"]
        places = [
            folder / name
            for name in (written, written.replace("\\", "/"))
            for folder in (self.folder, Path())
        ]
        if (path := next(filter(os.path.isfile, places), None)) is None:
            raise _SpecError(
                f"there is no file {written!r}, beside the spec or in the working folder", "matrixPath"
            )
        encoding = None if spec.get("encoding") is None else str(spec["encoding"])
        if (path, encoding) not in self.word_spaces:
            self.word_spaces[path, encoding] = WordVectors.read(path, encoding=encoding)
        return self.word_spaces[path, encoding]
