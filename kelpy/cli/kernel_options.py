"""Builds the kernel that a command's options describe."""

from __future__ import annotations

import copy
import itertools
import json
import os
import re
import warnings
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kelpy import _checks
from kelpy._errors import InvalidValueError, suggestion
from kelpy._files.text import read_text
from kelpy._parameters import REQUIRED, camel_case
from kelpy.cli.files import naming_flags
from kelpy.kernels.algebra.intersection import IntersectionKernel
from kelpy.kernels.algebra.tanimoto import TanimotoKernel
from kelpy.kernels.base import Kernel
from kelpy.kernels.pairs.members import MemberKernel
from kelpy.kernels.trees.smoothed.kernel import SmoothedPartialTreeKernel
from kelpy.kernels.trees.smoothed.similarity import LexicalSimilarity
from kelpy.storage.registry import KERNEL_TYPE_KEY, Entry, entry_of, spec_entries
from kelpy.storage.spec_reading import load_kernel
from kelpy.structures.word_vectors import WordVectors

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


class Choice(NamedTuple):
    """One of the values that an option lists."""

    description: str  # empty if it is the only one
    value: Any

    @classmethod
    def each(cls, name: str, values: list[Any]) -> list[Choice]:
        if len(values) == 1:
            return [cls("", values[0])]
        return [cls(f"{name}={str(value).removesuffix('.0')}", value) for value in values]

    @staticmethod
    def described(choices: Iterable[Choice]) -> str:
        return " ".join(choice.description for choice in choices if choice.description)


def kernel_from(options: Namespace) -> Kernel:
    settings = [(name, _value(text, name)) for name, text in _settings(options)]
    return _finished(_before_settings(options), settings, options)


def kernel_choices(options: Namespace) -> list[Choice]:
    """A kernel for each combination of the values that --set lists."""
    kernel = _before_settings(options)
    settings = _settings(options)
    axes = [Choice.each(name, values_in(text, name)) for name, text in settings]
    choices = []
    for row in itertools.product(*axes):
        own = [(name, choice.value) for (name, _), choice in zip(settings, row, strict=True)]
        choices.append(Choice(Choice.described(row), _finished(copy.deepcopy(kernel), own, options)))
    return choices


def _before_settings(options: Namespace) -> Kernel:
    kernel = _named(options.kernel)
    if options.representation is not None:
        _set_everywhere(kernel, "representation", options.representation)
    if options.vectors is not None:
        if not _paths(kernel, "similarity"):
            raise InvalidValueError("--vectors is for the kernels that take a similarity: sptk and seqk")
        with naming_flags(encoding="--vectors-encoding"):
            vectors = WordVectors.read(options.vectors, encoding=options.vectors_encoding)
        _set_vectors(kernel, vectors)
    return kernel


def _settings(options: Namespace) -> list[tuple[str, str]]:
    """Each name that --set gives, with its text, in the order in which they take effect."""
    texts: dict[str, list[str]] = {}
    for setting in options.set:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InvalidValueError(f"--set takes NAME=VALUE, such as lam=0.5, not {setting!r}")
        texts[name] = [*texts.pop(name, []), text]
    return [(name, last_of(f"--set {name}", own)) for name, own in texts.items()]


def _finished(kernel: Kernel, settings: list[tuple[str, Any]], options: Namespace) -> Kernel:
    for name, value in settings:
        _set_everywhere(kernel, name, value)
    if options.intersection:
        kernel = IntersectionKernel(kernel)
    if options.tanimoto:
        kernel = TanimotoKernel(kernel)
    kernel._checked()  # a bad parameter is refused before any file is read
    return kernel.normalized() if options.normalize else kernel


def last_of(flag: str, texts: list[str]) -> str:
    if len(set(texts)) > 1:
        remedy = f"train and evaluate try several if commas join them, as in {','.join(texts)}"
        warnings.warn(f"only the last {flag} counts: {remedy}", stacklevel=2)
    return texts[-1]


def values_in(text: str, name: str = "") -> list[Any]:
    """The values between commas. A list in brackets is one value."""
    return [_value(part.strip(), name) for part in _COMMA_OUTSIDE_BRACKETS.split(text)]


def spec_cost(kernel_option: str) -> float | None:
    """The cost of an error in a learner's spec, if --kernel names one that has it."""
    if kernel_option.lower() in map(str.lower, named_kernels()) or not os.path.isfile(kernel_option):
        return None
    try:
        found = list(_costs_in(json.loads(read_text(kernel_option))))
    except (ValueError, RecursionError):
        return None  # the spec's reader will name the fault
    costs = {_checks.positive("the spec's c", _value(str(cost))) for cost in found}
    if len(costs) > 1:
        raise InvalidValueError(f"{kernel_option} has several costs, {sorted(costs)}: pass one as -C")
    return costs.pop() if costs else None


def _costs_in(spec: Any) -> Iterator[Any]:
    """KeLP writes c as cp and cn, for the two classes. A kernel may have a c of its own, which is no cost."""
    if isinstance(spec, dict) and KERNEL_TYPE_KEY not in spec:
        for key, part in spec.items():
            yield from [part] if key in ("c", "cp", "cn") else _costs_in(part)
    elif isinstance(spec, list):
        for part in spec:
            yield from _costs_in(part)


def named_kernels() -> dict[str, str]:
    """The spec names that --kernel takes alone, with their classes' names."""
    return {key: entry.name for key, entry in spec_entries().items() if _needs_no_argument(entry)}


def _named(name: str) -> Any:
    entries = spec_entries()
    direct = named_kernels()
    for key in direct:
        if key.lower() == name.lower():
            return entries[key].cls()
    if name in ("intersection", "tanimoto"):
        raise InvalidValueError(f"{name} is built on another kernel: name that as --kernel, and add --{name}")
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


def _set_vectors(kernel: Kernel, vectors: WordVectors) -> None:
    """Sequence kernels get them only where no tree kernel does, so that a sum of both keeps its values."""
    parts = [kernel, *kernel.get_params().values()]
    if smoothed := [part for part in parts if isinstance(part, SmoothedPartialTreeKernel)]:
        for part in smoothed:
            part.set_params(similarity=LexicalSimilarity(vectors))
    else:
        _set_everywhere(kernel, "similarity", vectors)


def _value(text: str, name: str = "") -> Any:
    if name.endswith(("representation", "alphabet")):
        return text
    for parse in int, float, lambda text: json.loads(text.lower().replace("none", "null")):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            continue
    return text
