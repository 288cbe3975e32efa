"""Lets the pickles of release 1 find the classes that have moved since.

A pickle names each class by its module. The packages that took the place of a module, such as
`kelpy.kernels.trees`, export what it had. This table covers the modules that are gone.
"""

import functools
import importlib
import sys
from types import ModuleType

# Each module of release 1, and the one that has its classes now.
MOVED = {
    "kelpy._core.interner": "kelpy._core.support.interner",
    "kelpy._core.vocabulary": "kelpy._core.support.vocabulary",
    "kelpy.kernels.graph_features": "kelpy.kernels.graphs.weisfeiler_lehman",
    "kelpy.kernels.semantic": "kelpy.kernels.vectors.semantic",
    "kelpy.kernels.sets": "kelpy.kernels.pairs.sets",
    "kelpy.kernels.similarity": "kelpy.kernels.trees.similarity",
}


def register_old_modules() -> None:
    for old, new in MOVED.items():
        stand_in = ModuleType(old)
        vars(stand_in)["__getattr__"] = functools.partial(_find, new)
        sys.modules[old] = stand_in


def _find(module: str, name: str) -> object:
    if name.startswith("__"):  # tools that search sys.modules must not take it for the real module
        raise AttributeError(name)
    return getattr(importlib.import_module(module), name)
