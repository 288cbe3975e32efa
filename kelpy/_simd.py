"""Chooses, at import, between the two builds of the hot loops. Both give the same bytes.

setup.py builds a module a second time, with AVX2, if its source has a comment that points here.
"""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from kelpy._core.support.cpu import has_avx2

# Each module, and its folder in the core.
MODULES = {
    "gaussian_sums": "graphs",
    "partial_tree": "trees",
    "projections": "kmers",
    "sequence_features": "sequences",
    "sequence_lanes": "sequences",
    "sequence_matches": "sequences",
    "sparse_product": "matrix",
    "subset_tree": "trees",
    "window_pairs": "kmers",
}
SUFFIX = "_avx2" if has_avx2() and os.environ.get("KELPY_AVX2") != "0" else ""


def load(name: str, suffix: str) -> ModuleType:
    return importlib.import_module(f"kelpy._core.{MODULES[name]}.{name}{suffix}")


if TYPE_CHECKING:
    from kelpy._core.graphs import gaussian_sums as gaussian_sums
    from kelpy._core.kmers import projections as projections
    from kelpy._core.kmers import window_pairs as window_pairs
    from kelpy._core.matrix import sparse_product as sparse_product
    from kelpy._core.sequences import sequence_features as sequence_features
    from kelpy._core.sequences import sequence_lanes as sequence_lanes
    from kelpy._core.sequences import sequence_matches as sequence_matches
    from kelpy._core.trees import partial_tree as partial_tree
    from kelpy._core.trees import subset_tree as subset_tree
else:
    globals().update({name: load(name, SUFFIX) for name in MODULES})
