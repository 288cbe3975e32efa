"""Builds the kernel that a command's options describe."""

import json
import os
from argparse import Namespace
from typing import Any

from kelpy._errors import InvalidValueError, suggestion
from kelpy._parameters import REQUIRED, camel_case
from kelpy.cli.files import naming_flags
from kelpy.kernels.base import Kernel
from kelpy.kernels.pairs.members import MemberKernel
from kelpy.kernels.trees.smoothed.similarity import LexicalSimilarity
from kelpy.storage.registry import Entry, entry_of, spec_entries
from kelpy.storage.spec_reading import load_kernel
from kelpy.structures.word_vectors import WordVectors


def kernel_from(options: Namespace) -> Kernel:
    kernel = _named(options.kernel)
    if options.representation is not None:
        _set_everywhere(kernel, "representation", options.representation)
    if options.vectors is not None:
        if not _paths(kernel, "similarity"):
            raise InvalidValueError("--vectors is for the smoothed kernel, sptk")
        with naming_flags(encoding="--vectors-encoding"):
            vectors = WordVectors.read(options.vectors, encoding=options.vectors_encoding)
        _set_everywhere(kernel, "similarity", LexicalSimilarity(vectors))
    for setting in options.set:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InvalidValueError(f"--set takes NAME=VALUE, such as lam=0.5, not {setting!r}")
        _set_everywhere(kernel, name, text if name.endswith("representation") else _value(text))
    kernel._checked()  # a bad parameter is refused before any file is read
    return kernel.normalized() if options.normalize else kernel


def named_kernels() -> dict[str, str]:
    """The spec names that --kernel takes alone, with their classes' names."""
    return {key: entry.name for key, entry in spec_entries().items() if _needs_no_argument(entry)}


def _named(name: str) -> Any:
    entries = spec_entries()
    direct = named_kernels()
    for key in direct:
        if key.lower() == name.lower():
            return entries[key].cls()
    if name in entries:
        raise InvalidValueError(f"{name} is built on other kernels, so pass a spec file as --kernel")
    if not os.path.exists(name):
        raise InvalidValueError(f"there is no kernel or spec file {name!r}: {suggestion(name, direct)}")
    return load_kernel(name)


def _needs_no_argument(entry: Entry) -> bool:
    return all(declared.default is not REQUIRED for declared in entry.parameters.values())


def _paths(kernel: Kernel, name: str) -> list[str]:
    """The parameters that a name stands for: itself, or else those of that name or spec key at any depth."""
    known = kernel.get_params()
    paths = []
    for path in known:
        owner_path, _, own_name = path.rpartition("__")
        owner = known[owner_path] if owner_path else kernel
        if name == "representation" and isinstance(owner, MemberKernel):
            continue  # it means the members' representation, and not where the pair is
        if path == name:
            return [path]
        if name in _spellings(owner, own_name):
            paths.append(path)
    return paths


def _spellings(owner: object, name: str) -> list[str]:
    spellings = [name, camel_case(name)]
    if (entry := entry_of(type(owner))) and not entry.parameters[name].negated:
        spellings.append(entry.parameters[name].spec_key(name))
    return spellings


def _set_everywhere(kernel: Kernel, name: str, value: Any) -> None:
    if not (paths := _paths(kernel, name)):
        names = dict.fromkeys(
            path.rpartition("__")[2] for path in kernel.get_params() if not path[-1].isdigit()
        )
        raise InvalidValueError(f"the kernel has no parameter {name!r}: {suggestion(name, names)}")
    kernel.set_params(**dict.fromkeys(paths, value))


def _value(text: str) -> Any:
    for parse in int, float, lambda text: json.loads(text.lower().replace("none", "null")):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            continue
    return text
