"""Runs work on threads that live for one call, so a forked child inherits no pool."""

import contextlib
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Generic, TypeVar

import numpy as np

from kelpy import _cgroups
from kelpy._core.support import runtime
from kelpy._errors import InvalidValueError
from kelpy.engine.blas import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")


class _ThisThread(threading.local):
    n_jobs: int | None = None
    is_worker = False


_this_thread = _ThisThread()


@contextlib.contextmanager
def job(n_jobs: int | None) -> Iterator[None]:
    """The setting of one public call: `for_each` inside it uses `n_jobs` threads, and BLAS one.

    None keeps the setting of an enclosing call. Overflow is checked on results, so NumPy need not warn.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0):
        raise InvalidValueError(
            f"n_jobs must be None, a positive whole number, or -1 for every core, not {n_jobs!r}"
        )
    enclosing = _this_thread.n_jobs
    _this_thread.n_jobs = enclosing if n_jobs is None else int(n_jobs)
    try:
        with one_blas_thread, np.errstate(all="ignore"):
            yield
    finally:
        _this_thread.n_jobs = enclosing


def usable_cores() -> int:
    """The cores that this process may use, within its groups' quota and OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = math.ceil(min(cores, _cgroups.cores_allowed()))
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        cores = min(cores, int(outermost))
    return cores


def _thread_count(most: int) -> int:
    if most <= 1 or _this_thread.is_worker:
        return 1
    n_jobs = _this_thread.n_jobs or -1
    if n_jobs < 0:  # as in joblib: -1 is every core, and -2 all but one
        n_jobs += usable_cores() + 1
    return max(1, min(most, n_jobs))


def for_each(function: Callable[[T], object], items: Iterable[T], most_threads: int) -> None:
    """Call `function` on every item. The first error, or Ctrl-C, stops all the threads and is raised."""
    n_threads = _thread_count(most_threads)
    if n_threads == 1:
        for item in items:
            runtime.checkpoint()
            function(item)
        return

    from concurrent.futures import ThreadPoolExecutor, wait

    remaining = iter(items)
    lock = threading.Lock()
    stop = threading.Event()

    def work() -> None:
        _this_thread.is_worker = True
        _this_thread.n_jobs = n_threads
        runtime.stop_when(stop)
        try:
            with np.errstate(all="ignore"):
                while not stop.is_set():
                    with lock:
                        taken = list(itertools.islice(remaining, 1))
                    if not taken:
                        return
                    function(taken[0])
        except runtime.Cancelled:
            return
        except BaseException:
            stop.set()
            raise

    with ThreadPoolExecutor(n_threads, "kelpy") as pool:
        try:
            workers = [pool.submit(work) for _ in range(n_threads)]
            while wait(workers, timeout=0.1).not_done:  # Windows delivers Ctrl-C only between waits
                runtime.checkpoint()
        finally:
            stop.set()
    for worker in workers:
        worker.result()


def parallel_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    results: dict[int, R] = {}

    def compute(k: int) -> None:
        results[k] = function(items[k])

    for_each(compute, range(len(items)), len(items))
    return [results[k] for k in range(len(items))]


class Once(Generic[T]):
    """A value that the first thread to ask for it computes.

    `threaded` is for one that every tile needs: as the other workers wait, it may use their cores.
    """

    def __init__(self, compute: Callable[[], T], threaded: bool = False) -> None:
        self._compute = compute
        self._threaded = threaded
        self._lock = threading.Lock()
        self._made: list[T] = []  # holds the value, which may itself be None

    def __call__(self) -> T:
        if not self._made:
            with self._lock:
                if not self._made:
                    was_worker = _this_thread.is_worker
                    _this_thread.is_worker = was_worker and not self._threaded
                    try:
                        self._made.append(self._compute())
                    finally:
                        _this_thread.is_worker = was_worker
        return self._made[0]
