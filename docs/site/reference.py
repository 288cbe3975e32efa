"""Writes the reference: a page for each public module, and one for each name in its `__all__`."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from types import ModuleType

import kelpy


def public_modules() -> list[ModuleType]:
    """The package, and the modules directly in it that declare `__all__`."""
    names = [found.name for found in pkgutil.iter_modules(kelpy.__path__) if not found.name.startswith("_")]
    modules = [importlib.import_module(f"kelpy.{name}") for name in names]
    return [kelpy, *(module for module in modules if hasattr(module, "__all__"))]


def pages() -> Iterator[tuple[str, str]]:
    """The name and the reStructuredText of each page."""
    for module in public_modules():
        yield module.__name__, module_page(module)
        for name in module.__all__:
            yield f"{module.__name__}.{name}", name_page(module, name)


def module_page(module: ModuleType) -> str:
    groups: dict[str, list[str]] = {"Kernels": [], "Classes": [], "Functions": []}
    for name in module.__all__:
        groups[group_of(getattr(module, name))].append(name)
    blocks = [heading(module.__name__, "="), f".. automodule:: {module.__name__}"]
    for title, names in groups.items():
        if names:
            blocks += [heading(title, "-"), directive("autosummary::", [":signatures: none", "", *names])]
    entries = [f"{module.__name__}.{name}" for names in groups.values() for name in names]
    blocks.append(directive("toctree::", [":hidden:", "", *entries]))
    return "\n\n".join(blocks)


def group_of(thing: object) -> str:
    if not inspect.isclass(thing):
        return "Functions"
    return "Kernels" if issubclass(thing, kelpy.Kernel) else "Classes"


def name_page(module: ModuleType, name: str) -> str:
    thing = getattr(module, name)
    blocks = [heading(name, "="), f".. currentmodule:: {module.__name__}"]
    if not inspect.isclass(thing):
        return "\n\n".join([*blocks, f".. autofunction:: {name}"])
    members = own_members(thing)
    options = [f":members: {', '.join(members)}"] if members else []
    blocks.append(directive(f"autoclass:: {name}", options))
    if is_derived_kernel(thing):
        blocks.append("It also has the methods of `kelpy.Kernel`, such as `~kelpy.Kernel.gram`.")
    if bases := scikit_learn_bases(thing):
        blocks.append(f"It also has the methods of scikit-learn's {' and '.join(bases)}.")
    return "\n\n".join(blocks)


def is_derived_kernel(cls: type) -> bool:
    return issubclass(cls, kelpy.Kernel) and cls is not kelpy.Kernel


def scikit_learn_bases(cls: type) -> list[str]:
    """The nearest public ones, as literals."""
    theirs = [base for base in cls.__mro__ if base.__module__.startswith("sklearn.")]
    public = [base for base in theirs if not base.__name__.startswith("_")]
    nearest = [base for base in public if not any(base in other.__mro__[1:] for other in public)]
    return [f"``{base.__name__}``" for base in nearest]


def own_members(cls: type) -> list[str]:
    """The public methods and properties that kelpy defines, apart from those on the page of `Kernel`."""
    names = []
    for name, member in inspect.getmembers(cls):
        function = member.fget if isinstance(member, property) else member
        is_ours = inspect.isroutine(function) and str(getattr(function, "__module__", "")).startswith("kelpy")
        is_shared = is_derived_kernel(cls) and member is getattr(kelpy.Kernel, name, None)
        if is_ours and not is_shared and not name.startswith("_"):
            names.append(name)
    return names


def heading(title: str, rule: str) -> str:
    return f"{title}\n{rule * len(title)}"


def directive(opening: str, lines: list[str]) -> str:
    return "\n   ".join([f".. {opening}", *lines])
