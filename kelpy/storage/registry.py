"""The stable names under which kelpy's classes are stored.

Model files, fingerprints and specs hold these names, and never a module's or a class's. So a class may
move or be renamed, but its entry here never changes. An entry is for one class: a subclass has none.
"""

import importlib
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from kelpy._errors import InvalidValueError
from kelpy._parameters import Parameter

# The key of a spec that names its class, for kernels and for node similarities.
KERNEL_TYPE_KEY = "kernelType"
SIMILARITY_TYPE_KEY = "type"

# The classes that `import kelpy` leaves out, and the module whose import registers each.
_IN_EXTRAS = dict.fromkeys(["GramTransformer", "KernelClassifier", "KernelRegressor"], "kelpy.sklearn")

Class = TypeVar("Class", bound=type)


class Entry(NamedTuple):
    cls: type
    name: str  # in model files and fingerprints
    parameters: Mapping[str, Parameter]
    spec_name: str | None
    spec_type_key: str


_BY_CLASS: dict[type, Entry] = {}
_BY_NAME: dict[str, Entry] = {}


def register(entry: Entry) -> None:
    if entry.name in _BY_NAME or entry.spec_name in spec_entries(entry.spec_type_key):
        raise RuntimeError(f"{entry.cls.__name__} is registered under a name that another class has")
    _BY_CLASS[entry.cls] = entry
    _BY_NAME[entry.name] = entry


def stored_as(name: str) -> Callable[[Class], Class]:
    """Register a class that has a constructor of its own, and no spec."""

    def register_class(cls: Class) -> Class:
        register(Entry(cls, name, {}, None, KERNEL_TYPE_KEY))
        return cls

    return register_class


def entry_of(cls: type) -> Entry | None:
    return _BY_CLASS.get(cls)


def entry_named(name: str) -> Entry:
    if name in _IN_EXTRAS:
        importlib.import_module(_IN_EXTRAS[name])
    if name not in _BY_NAME:
        raise InvalidValueError(f"no class has the name {name!r}, though one of a newer kelpy may")
    return _BY_NAME[name]


def spec_entries(type_key: str = KERNEL_TYPE_KEY) -> dict[str, Entry]:
    """The classes that a spec can name under this key, by those names."""
    return {
        entry.spec_name: entry
        for entry in _BY_NAME.values()
        if entry.spec_name is not None and entry.spec_type_key == type_key
    }
