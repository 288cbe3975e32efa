"""The progress bar, which counts pairs."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from kelpy import _checks

PATIENCE = 1.0  # seconds of work before a bar appears unasked


@contextlib.contextmanager
def progress_bar(total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that any thread may call with the number of pairs that it has just done."""
    due = time.monotonic() + (PATIENCE if wanted is None else 0)
    allowed = wanted is None or _checks.flag("progress", wanted)
    lock, done = threading.Lock(), 0
    bar: Any = None

    def advance(n_pairs: int) -> None:
        nonlocal allowed, bar, done
        with lock:
            done += n_pairs
            if bar is not None:
                bar.update(n_pairs)
            elif allowed and time.monotonic() >= due:
                allowed = bool(wanted) or (sys.stderr is not None and sys.stderr.isatty())
                if allowed:
                    from tqdm import tqdm

                    bar = tqdm(total=total, initial=done, unit=" pairs", unit_scale=True, leave=bool(wanted))

    try:
        if wanted:
            advance(0)
        yield advance
    finally:
        if bar is not None:
            bar.close()
