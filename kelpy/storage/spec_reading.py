"""Reads kernel specs, in KeLP's JSON."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kelpy._errors import FormatError, InputError, InvalidTypeError, InvalidValueError, suggestion
from kelpy._files.text import parse_number, read_text
from kelpy._parameters import REQUIRED, Parameter, SpecForm
from kelpy._types import PathLike
from kelpy.storage.registry import KERNEL_TYPE_KEY, SIMILARITY_TYPE_KEY, Entry, spec_entries
from kelpy.storage.spec_dialect import in_our_spelling
from kelpy.structures.word_vectors import WordVectors

if TYPE_CHECKING:
    from kelpy.kernels.base import Kernel

# KeLP refuses keys that it does not know, so version 1 is written without this one.
VERSION_KEY = "kelpySpecVersion"
VERSION = 1
MAX_NESTING = 100
MAX_KERNELS = 10_000  # counting every use of one

_IGNORED = ("kernelCache", "squaredNormCache", "kernelID", VERSION_KEY)
_LARGEST_EXACT_WHOLE = 2**53


class _SpecError(Exception):
    """`word` is the key or name on whose line the fault lies."""

    def __init__(self, cause: str, word: object = None) -> None:
        super().__init__(cause, word)
        self.cause = cause
        self.word = word


def load_kernel(spec: Mapping[str, Any] | PathLike) -> Kernel:
    """Build a kernel from KeLP's JSON.

    Parameters
    ----------
    spec : dict or path
        A kernel's spec, or a learner's spec that has one under the key "kernel".

    Returns
    -------
    Kernel

    Raises
    ------
    ValueError
        If the spec is malformed. For a file, it is a `FormatError`, which names the line.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.load_kernel({"kernelType": "norm", "baseKernel": {"kernelType": "sstk", "lambda": 0.2}})
    NormalizationKernel(SubSetTreeKernel(lam=0.2))
    """
    if isinstance(spec, Mapping):
        try:
            return _Builder(Path()).top(spec)
        except _SpecError as error:
            raise InvalidValueError(f"in the kernel spec, {error.cause}") from None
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
        at = text.find(f'"{error.word}"') if error.word else -1
        line = text.count("\n", 0, at) + 1 if at >= 0 else None
        raise FormatError(spec, line, error.cause) from None


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in items:
        if key in found and found[key] != value:
            raise _SpecError(f"the key {key!r} comes twice, with different values", key)
        found.setdefault(key, value)
    return found


def _unquoted(value: Any) -> Any:
    """Tools that write JSON may quote a number or a flag, and write 3 as 3.0."""
    if isinstance(value, str):
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
        with contextlib.suppress(ValueError):
            value = parse_number(value)
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_WHOLE
    return int(value) if is_whole else value


def _kernels_in(spec: Any, depth: int = 0) -> Iterator[Any]:
    if depth > MAX_NESTING:
        raise _SpecError(f"it is nested deeper than the limit of {MAX_NESTING}")
    if isinstance(spec, list):
        for part in spec:
            yield from _kernels_in(part, depth + 1)
    elif isinstance(spec, Mapping) and KERNEL_TYPE_KEY in spec:
        yield spec
    elif isinstance(spec, Mapping):
        for key, part in spec.items():
            if key == "kernel" and isinstance(part, Mapping):
                yield part
            else:
                yield from _kernels_in(part, depth + 1)


def _entry_for(spec: Any, type_key: str) -> Entry:
    if not isinstance(spec, Mapping) or type_key not in spec:
        raise _SpecError(f"expected an object with a {type_key!r}, but found {str(spec)[:60]}")
    name = spec[type_key]
    entries = spec_entries(type_key)
    for known, entry in entries.items():
        if known.lower() == str(name).lower():
            return entry
    raise _SpecError(f"there is no {type_key} {name!r}: {suggestion(name, entries)}", name)


class _Builder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kernels: dict[int, Kernel] = {}  # by kernelID
        self.sizes: dict[int, int] = {}  # the kernels within each, counting every use of one
        self.n_built = 0
        self.word_spaces: dict[object, WordVectors] = {}

    def top(self, spec: Any) -> Kernel:
        found = list(_kernels_in(spec))
        if not found:
            raise _SpecError(f"there is no {KERNEL_TYPE_KEY!r}, at the top or under a 'kernel'")
        if any(other != found[0] for other in found):
            raise _SpecError("there are several different kernels: pass the one that you want", "kernel")
        if (version := found[0].get(VERSION_KEY, VERSION)) != VERSION:
            raise _SpecError(f"the version is {version!r}, which needs a newer kelpy", VERSION_KEY)
        return self.kernel(found[0], 0)

    def kernel(self, spec: Any, depth: int) -> Kernel:
        spec = _unquoted(spec)
        is_id = type(spec) is int
        n_before = self.n_built
        self.n_built += self.sizes.get(spec, 1) if is_id else 1
        if depth > MAX_NESTING or self.n_built > MAX_KERNELS:
            raise _SpecError(f"the limits are {MAX_NESTING} levels of kernels, and {MAX_KERNELS:,} in all")
        if is_id:
            if spec not in self.kernels:
                raise _SpecError(f"no earlier kernel has the kernelID {spec}")
            return self.kernels[spec]
        kernel = self.build(spec, KERNEL_TYPE_KEY, depth)
        try:
            kernel._checked()
        except InputError as error:
            raise _SpecError(f"in {spec[KERNEL_TYPE_KEY]!r}, {error}", spec[KERNEL_TYPE_KEY]) from None
        if type(own_id := _unquoted(spec.get("kernelID"))) is int:
            self.kernels[own_id] = kernel
            self.sizes[own_id] = self.n_built - n_before
        return kernel

    def build(self, spec: Any, type_key: str, depth: int) -> Any:
        spec = in_our_spelling(spec)
        entry = _entry_for(spec, type_key)
        type_name = spec[type_key]
        names = {declared.spec_key(name): name for name, declared in entry.parameters.items()}
        arguments = {name: declared.spec_default for name, declared in entry.parameters.items()}
        for key, value in spec.items():
            if key in names:
                arguments[names[key]] = self.argument(entry.parameters[names[key]], key, value, depth + 1)
            elif key not in (type_key, *_IGNORED):
                raise _SpecError(f"{type_name!r} has no key {key!r}: {suggestion(key, names)}", key)
        for key, name in names.items():
            if arguments[name] is REQUIRED:
                raise _SpecError(f"{type_name!r} needs the key {key!r}", type_name)
        return entry.cls(**arguments)

    def argument(self, declared: Parameter, key: str, value: Any, depth: int) -> Any:
        """A value of a wrong type is passed on as it is, for the parameter's own check to refuse."""
        match declared.domain.spec_form:
            case SpecForm.KERNEL:
                return self.kernel(value, depth)
            case SpecForm.KERNELS if isinstance(value, list | tuple):
                return [self.kernel(part, depth) for part in value]
            case SpecForm.SIMILARITY if isinstance(value, Mapping) and "matrixPath" in value:
                return self.word_space(value)
            case SpecForm.SIMILARITY if value is not None:
                return self.build(value, SIMILARITY_TYPE_KEY, depth)
            case SpecForm.WORD_SPACE:
                return self.word_space(value)
            case SpecForm.NAME:
                if not isinstance(value, str | int | None):
                    raise _SpecError(f"the {key} must be a name, not {value!r}", key)
                return value
        if isinstance(value, list):
            return list(map(_unquoted, value))
        value = _unquoted(value)
        return not value if declared.negated and isinstance(value, bool) else value

    def word_space(self, spec: Any) -> WordVectors:
        if not isinstance(spec, Mapping) or not isinstance(spec.get("matrixPath"), str):
            raise _SpecError("a wordspace needs a 'matrixPath'", "wordspace")
        known = ("type", "matrixPath", "encoding")
        for key in spec:
            if key not in known:
                raise _SpecError(f"a wordspace has no key {key!r}: {suggestion(key, known)}", key)
        path = self.find_file(spec["matrixPath"])
        encoding = None if spec.get("encoding") is None else str(spec["encoding"])
        if (path, encoding) not in self.word_spaces:
            self.word_spaces[path, encoding] = WordVectors.read(path, encoding=encoding)
        return self.word_spaces[path, encoding]

    def find_file(self, written: str) -> Path:
        for name in written, written.replace("\\", "/"):
            for folder in self.folder, Path():
                if os.path.isfile(folder / name):
                    return folder / name
        cause = f"there is no file {written!r}, beside the spec or in the working folder"
        raise _SpecError(cause, "matrixPath")
