"""Pages of other sizes than 4 KB, which many Arm machines have. QEMU can pretend to them."""

import os
import re
import sys

import pytest
from helpers import run_python

LARGE_ARRAYS = """
    import mmap
    import numpy as np
    from kelpy._core.support.interner import Interner

    assert mmap.PAGESIZE == int(sys.argv[1])
    n = 1 << 19
    Interner().add_all(np.arange(n, dtype=np.int32), np.arange(n + 1))
"""


@pytest.mark.skipif(not sys.executable.endswith("emulated"), reason="it needs the QEMU of make test-arm")
@pytest.mark.parametrize("page", [16 << 10, 64 << 10])
def test_huge_pages_are_asked_for_from_the_start_of_a_page(page):
    """Linux refuses any other address."""
    settings = {
        "QEMU_PAGESIZE": str(page),
        "QEMU_STRACE": "1",
        "NUMPY_MADVISE_HUGEPAGE": "0",  # leaves only the core's calls
        "MALLOC_MMAP_MAX_": "0",  # an array with a mapping of its own would start a page anyway
    }
    calls = run_python(LARGE_ARRAYS, page, env=os.environ | settings)
    starts = re.findall(r"madvise\((\w+),\w+,MADV_HUGEPAGE", calls)
    assert starts
    assert {int(start, 0) % page for start in starts} == {0}
