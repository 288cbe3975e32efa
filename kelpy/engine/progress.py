"""The progress bar, which counts pairs unless it is given another unit."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from kelpy import _checks

PATIENCE = 1.0  # seconds of work before a bar appears unasked


class _Bar:
    def __init__(self, total: int, wanted: bool | None, unit: str) -> None:
        self._unit = unit
        self._total = total
        self._wanted = None if wanted is None else _checks.flag("progress", wanted)
        self._due = time.monotonic() + PATIENCE
        self._lock = threading.Lock()
        self._done = 0
        self._shown: Any = None

    def advance(self, n_pairs: int) -> None:
        with self._lock:
            self._done += n_pairs
            if self._shown is not None:
                self._shown.update(n_pairs)
            elif self._should_appear():
                from tqdm import tqdm

                self._shown = tqdm(
                    total=self._total,
                    initial=self._done,
                    unit=f" {self._unit}",
                    unit_scale=True,
                    leave=bool(self._wanted),
                )

    def _should_appear(self) -> bool:
        if self._wanted is not None:
            return self._wanted
        return time.monotonic() >= self._due and sys.stderr is not None and sys.stderr.isatty()

    def close(self) -> None:
        if self._shown is not None:
            self._shown.close()


@contextlib.contextmanager
def progress_bar(total: int, wanted: bool | None, unit: str = "pairs") -> Iterator[Callable[[int], None]]:
    """Yield a function that any thread may call with the number of pairs that it has just done."""
    with contextlib.closing(_Bar(total, wanted, unit)) as bar:
        if wanted:
            bar.advance(0)
        yield bar.advance
