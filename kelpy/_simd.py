"""Chooses, at import, between the two builds of the hot loops. Both give the same bytes."""

import importlib
import os
from typing import TYPE_CHECKING

from kelpy._core.cpu import has_avx2

SUFFIX = "_avx2" if has_avx2() and os.environ.get("KELPY_AVX2") != "0" else ""

if TYPE_CHECKING:
    from kelpy._core import sequence_lanes as sequence_lanes
else:
    sequence_lanes = importlib.import_module(f"kelpy._core.sequence_lanes{SUFFIX}")
