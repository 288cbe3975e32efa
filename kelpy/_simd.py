"""Chooses, at import, between the two builds of the hot loops. Both give the same bytes."""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from kelpy._core.cpu import has_avx2

MODULES = ("partial_tree", "sequence_lanes", "subset_tree")
SUFFIX = "_avx2" if has_avx2() and os.environ.get("KELPY_AVX2") != "0" else ""


def load(name: str, suffix: str) -> ModuleType:
    return importlib.import_module(f"kelpy._core.{name}{suffix}")


if TYPE_CHECKING:
    from kelpy._core import partial_tree as partial_tree
    from kelpy._core import sequence_lanes as sequence_lanes
    from kelpy._core import subset_tree as subset_tree
else:
    globals().update({name: load(name, SUFFIX) for name in MODULES})
