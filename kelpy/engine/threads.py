"""Runs work on threads that live for one call, so a forked child inherits no pool."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, Generic, TypeVar

import numpy as np

from kelpy import _cgroups
from kelpy._core.support import runtime
from kelpy._errors import InvalidValueError
from kelpy._memory import address_space_left
from kelpy.engine.blas import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")

# The address space that a thread takes: its stack, its heap, its BLAS buffer and its tiles. BLAS ends the
# process if it gets no buffer, so that must be known beforehand.
THREAD_BYTES = 200e6
SECONDS_BETWEEN_LOOKS = 0.1  # Windows delivers Ctrl-C only between waits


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


def thread_count(most: int) -> int:
    """The threads that `for_each` would start now, for work that can keep so many busy."""
    if most <= 1 or _this_thread.is_worker:
        return 1
    n_jobs = _this_thread.n_jobs or -1
    if n_jobs < 0:  # as in joblib: -1 is every core, and -2 all but one
        n_jobs += usable_cores() + 1
    return max(1, int(min(most, n_jobs, address_space_left() / THREAD_BYTES)))


def for_each(function: Callable[[T], object], items: Iterable[T], most_threads: int) -> None:
    """Call `function` on every item. The first error, or Ctrl-C, stops all the threads and is raised."""
    remaining = iter(items)
    n_threads = thread_count(most_threads)
    if n_threads > 1:
        _Crew(function, remaining, n_threads).run()
    for item in remaining:  # all of them, if the system gave no thread
        runtime.checkpoint()
        function(item)


class _Crew(Generic[T]):
    """Threads that take items in turn, while the caller waits for them and for Ctrl-C."""

    def __init__(self, function: Callable[[T], object], items: Iterator[T], n_threads: int) -> None:
        self._function = function
        self._items = items
        self._n_threads = n_threads
        self._lock = threading.Lock()  # for the items
        self._stop = threading.Event()
        self._errors: list[BaseException] = []

    def run(self) -> None:
        endings: list[threading.Event] = []  # `join` can lose track of a thread when Ctrl-C interrupts it
        workers = []
        try:
            for number in range(self._n_threads):
                ending = threading.Event()
                worker = threading.Thread(target=self._work, args=[ending], name=f"kelpy-{number}")
                try:
                    worker.start()
                except RuntimeError:  # the system has no more threads to give
                    break
                workers.append(worker)
                endings.append(ending)
            for ending in endings:
                while not ending.wait(SECONDS_BETWEEN_LOOKS):
                    runtime.checkpoint()
        finally:
            self._stop.set()
            for worker in workers:
                worker.join()
        if self._errors:
            raise self._errors[0]

    def _work(self, ending: threading.Event) -> None:
        try:
            _this_thread.is_worker = True
            _this_thread.n_jobs = self._n_threads
            runtime.stop_when(self._stop)
            with np.errstate(all="ignore"):
                while not self._stop.is_set():
                    with self._lock:
                        taken = list(itertools.islice(self._items, 1))
                    if not taken:
                        return
                    self._function(taken[0])
        except runtime.Cancelled:
            pass
        except BaseException as error:
            self._errors.append(error)
            self._stop.set()
        finally:
            ending.set()


def parallel_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) == 1:
        return [function(items[0])]
    results: dict[int, R] = {}

    def compute(k: int) -> None:
        results[k] = function(items[k])

    for_each(compute, range(len(items)), len(items))
    return [results[k] for k in range(len(items))]


class ProcessLock:
    """A lock that a forked child finds free, since the thread that held it is not in the child."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}  # by process

    def here(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


class UnlockedProperty(functools.cached_property[T]):
    """Before Python 3.12, a `cached_property` takes a lock, which a forked child could find held for ever.

    Threads that race here each compute the value.
    """

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))


class Once(Generic[T]):
    """A value that the first thread to ask for it computes.

    `threaded` is for one that every tile needs: as the other workers wait, it may use their cores.
    """

    def __init__(self, compute: Callable[[], T], threaded: bool = False) -> None:
        self._compute = compute
        self._threaded = threaded
        self._lock = ProcessLock()
        self._made: list[T] = []  # holds the value, which may itself be None

    def __call__(self) -> T:
        if not self._made:
            with self._lock.here():
                if not self._made:
                    was_worker = _this_thread.is_worker
                    _this_thread.is_worker = was_worker and not self._threaded
                    try:
                        self._made.append(self._compute())
                    finally:
                        _this_thread.is_worker = was_worker
        return self._made[0]
