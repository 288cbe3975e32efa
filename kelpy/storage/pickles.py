"""Keeps users' pickles loading, though a pickle names each class by its module, and classes move.

Public classes pickle under their public names. Release 1 used the modules' own. The packages that took the
place of one, such as `kelpy.kernels.trees`, export what it had, and a table covers the ones that are gone.
"""

import functools
import importlib
import sys
from types import ModuleType

# Each module of release 1, and the one that has its classes now.
MOVED = {
    "kelpy._core.interner": "kelpy._core.support.interner",
    "kelpy._core.vocabulary": "kelpy._core.support.vocabulary",
    "kelpy.kernels.graph_features": "kelpy.kernels.graphs.numbering",
    "kelpy.kernels.semantic": "kelpy.kernels.vectors.semantic",
    "kelpy.kernels.sets": "kelpy.kernels.pairs.sets",
    "kelpy.kernels.similarity": "kelpy.kernels.trees.smoothed.similarity",
}


def use_public_names(package: str) -> None:
    """Make what a package exports pickle, and print, under the package's name."""
    module = sys.modules[package]
    for name in module.__all__:
        getattr(module, name).__module__ = package


def register_old_modules() -> None:
    for old, new in MOVED.items():
        stand_in = ModuleType(old)
        vars(stand_in)["__getattr__"] = functools.partial(_find, new)
        sys.modules[old] = stand_in


def _find(module: str, name: str) -> object:
    if name.startswith("__"):  # tools that search sys.modules must not take it for the real module
        raise AttributeError(name)
    return getattr(importlib.import_module(module), name)
