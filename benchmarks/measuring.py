"""Time, memory, and a check of what was computed."""

import ctypes
import math
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

N_CHECKED_CELLS = 200


def timed(function):
    begun = time.perf_counter()
    return function(), time.perf_counter() - begun


def median_seconds(benchmark):
    """It is NaN under --benchmark-disable, which runs each benchmark once for its assertions."""
    return math.nan if benchmark.disabled else benchmark.stats["median"]


def format_seconds(seconds):
    scale, unit = next(
        pair
        for pair in [(1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")]
        if seconds * pair[0] >= 1 or pair[0] == 1e9
    )
    return f"{seconds * scale:.3g} {unit}"


def triangle(n):
    return n * (n + 1) // 2


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def peak_bytes(function):
    """Its result, and how far it raises the resident memory; or NaN, as only Linux lets the peak be reset."""
    try:
        ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse what earlier ones freed
        Path("/proc/self/clear_refs").write_text("5")
    except (OSError, AttributeError):
        return function(), math.nan
    before = _megabytes("VmRSS")
    result = function()
    return result, 1e6 * (_megabytes("VmHWM") - before)


def peak_memory(function):
    """How far one more call raises the resident memory, as text."""
    _, peak = peak_bytes(function)
    return "not measured" if math.isnan(peak) else f"+{peak / 1e6:,.0f} MB"


def in_new_process(function, *arguments):
    """The function's result, its seconds, and the whole process's peak memory as text."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, function, arguments).result()


def _measure(function, arguments):
    return *timed(lambda: function(*arguments)), process_peak()


def process_peak():
    return f"{_megabytes('VmHWM'):,.0f} MB" if Path("/proc/self").exists() else "not measured"


def assert_has_single_values(gram, kernel, X, Y=None):
    """Check cells all over the matrix against `paired`, which uses no tiles."""
    Y = X if Y is None else Y
    rng = np.random.default_rng(0)
    rows = rng.integers(len(X), size=N_CHECKED_CELLS)
    columns = rng.integers(len(Y), size=N_CHECKED_CELLS)
    expected = kernel.paired([X[k] for k in rows], [Y[k] for k in columns])
    assert expected.any()
    np.testing.assert_allclose(gram[rows, columns], expected, rtol=1e-6)
