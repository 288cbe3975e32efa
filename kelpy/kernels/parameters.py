"""scikit-learn's protocol for parameters, and KeLP's specs, both read off the constructor."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from kelpy._errors import InvalidValueError, suggestion
from kelpy.structures.word_vectors import WordVectors, source_of

# A parameter's key in a spec is its name in camel case, except for these.
_SPEC_KEYS = {
    "base": "baseKernel",
    "intra_pair": "intraPairSimProduct",
    "kernels": "toCombine",
    "lam": "lambda",
    "max_length": "maxSubseqLeng",
    "n_iter": "iterations",
    "same_relation": "syntacticRestriction",
    "similarity": "nodeSimilarity",
    "threshold": "similarityThreshold",
    "vectors": "wordspace",
}


class Parameterized:
    """An object that stores each constructor argument, unchanged, under the argument's name."""

    #: Its name in a spec, and the key that holds the name.
    _spec_type: ClassVar[str | None] = None
    _spec_type_key: ClassVar[str] = "kernelType"
    #: Spec keys of this class alone. A key that starts with "!" holds the opposite of the parameter.
    _own_spec_keys: ClassVar[Mapping[str, str]] = {}
    #: What a spec means by leaving a key out, where that is not the constructor's default.
    _spec_defaults: ClassVar[Mapping[str, Any]] = {}
    #: Parameters that KeLP would refuse, so specs leave them out at their defaults.
    _not_in_kelp: ClassVar[tuple[str, ...]] = ()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters. With `deep`, nested ones too, such as ``base__lam`` and ``kernels__0__lam``."""
        params = {name: getattr(self, name) for name in defaults_of(type(self))}
        for name, value in list(params.items()) if deep else ():
            for path, part in _nested(name, value):
                params[path] = part
                params |= {f"{path}__{key}": inner for key, inner in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters in place, by the names that `get_params` gives."""
        # Outer ones first, so that base=... and base__lam=... may come together.
        for key, value in sorted(params.items(), key=lambda item: item[0].count("__")):
            known = self.get_params()
            if key not in known:
                raise InvalidValueError(
                    f"{type(self).__name__} has no parameter {key!r}: {suggestion(key, known)}"
                )
            owner, _, name = key.rpartition("__")
            if name.isdigit():
                items = list(known[owner])
                items[int(name)] = value
                self.set_params(**{owner: items})
            elif owner:
                known[owner].set_params(**{name: value})
            else:
                setattr(self, name, value)
        return self

    def _identity(self) -> dict[str, Any]:
        """All that its values depend on."""
        return self.get_params(deep=False)

    def __repr__(self) -> str:
        shown = [
            brief(value) if name in ("base", "kernels", "representation") else f"{name}={brief(value)}"
            for name, default in defaults_of(type(self)).items()
            if not _is_default(value := getattr(self, name, default), default)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"

    def to_spec(self) -> dict[str, Any]:
        """KeLP's JSON for this object, as a dict, which `kelpy.load_kernel` reads."""
        if self._spec_type is None or not is_built_in(type(self)):
            raise InvalidValueError(f"{type(self).__name__} has no spec: {self._why_no_spec()}")
        spec: dict[str, Any] = {self._spec_type_key: self._spec_type}
        for name, default in defaults_of(type(self)).items():
            value, key = getattr(self, name), spec_key(type(self), name)
            implied = self._spec_defaults.get(name, default)
            if not (_is_default(value, implied) and (value is None or name in self._not_in_kelp)):
                spec[key.lstrip("!")] = not value if key.startswith("!") else _spec_value(name, value)
        return spec

    def _why_no_spec(self) -> str:
        return "a spec cannot hold your own code"


def _read_defaults(cls: type) -> dict[str, Any]:
    """The constructor's parameters, with their defaults or `inspect.Parameter.empty`."""
    parameters = inspect.signature(cls).parameters.values()
    return {p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


defaults_of: Callable[[type], dict[str, Any]] = functools.cache(_read_defaults)


def spec_key(cls: type[Parameterized], name: str) -> str:
    first, *rest = name.split("_")
    return cls._own_spec_keys.get(name) or _SPEC_KEYS.get(name) or first + "".join(map(str.title, rest))


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("kelpy.")


def built_in_classes(root: type[Parameterized] = Parameterized) -> Iterator[type[Parameterized]]:
    for cls in filter(is_built_in, root.__subclasses__()):
        yield cls
        yield from built_in_classes(cls)


def _nested(name: str, value: Any) -> list[tuple[str, Parameterized]]:
    if isinstance(value, list | tuple):
        return [(f"{name}__{k}", item) for k, item in enumerate(value) if isinstance(item, Parameterized)]
    return [(name, value)] if isinstance(value, Parameterized) else []


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, int | float | str) and value == default)


def brief(value: Any) -> str:
    if len(getattr(value, "shape", ())) == 2:
        return f"<{value.shape[0]} x {value.shape[1]} matrix>"
    if isinstance(value, list | tuple) and len(value) > 12:
        return f"<{len(value):,} items>"
    return repr(value)


def _spec_value(name: str, value: Any) -> Any:
    if isinstance(value, Parameterized):
        return value.to_spec()
    if isinstance(value, WordVectors) and (source := source_of(value)):
        path, encoding = source
        return {"type": "wordspace", "matrixPath": path} | ({"encoding": encoding} if encoding else {})
    if isinstance(value, list | tuple | np.ndarray):
        return [_spec_value(name, item) for item in value]
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    if callable(value):
        raise InvalidValueError(f"this kernel has no spec, because its {name} is a function")
    raise InvalidValueError(
        "this kernel has no spec, which names a file: use WordVectors.read(path), without words="
    )
