"""Holds NumPy's BLAS to one thread while tiles run, since the tiles already use the cores.

It also keeps results from depending on how BLAS would split a product. NumPy has no call for this, so
the library is found through NumPy's own extension module. Where it is not found, BLAS is left as it is.
"""

import ctypes
import functools
import os
import sys
import threading
from typing import Any

_CONTROLS = (
    ("scipy_openblas_get_num_threads64_", "scipy_openblas_set_num_threads64_"),
    ("scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"),
    ("openblas_get_num_threads64_", "openblas_set_num_threads64_"),
    ("openblas_get_num_threads", "openblas_set_num_threads"),
    ("MKL_Get_Max_Threads", "MKL_Set_Num_Threads"),
)


@functools.cache
def _controls() -> tuple[Any, Any] | None:
    for name in ("numpy._core._multiarray_umath", "numpy.core._multiarray_umath"):
        try:
            library = ctypes.PyDLL(sys.modules[name].__file__)
        except (KeyError, OSError):
            continue
        for getter, setter in _CONTROLS:
            if hasattr(library, getter) and hasattr(library, setter):
                return getattr(library, getter), getattr(library, setter)
    return None


class _OneThread:
    """A context that concurrent calls share: the first one in sets the limit, and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._before = threading.Lock(), 0, 1

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1 and (controls := _controls()):
                self._before = controls[0]()
                self._set(1)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users = max(0, self._users - 1)
            if self._users == 0:
                self._set(self._before)

    def _set(self, n_threads: int) -> None:
        if self._before != 1 and (controls := _controls()):
            controls[1](n_threads)

    def forget_other_threads(self) -> None:
        """A forked child has none of the threads that held the lock or the limit."""
        self._lock, self._users = threading.Lock(), 0


one_blas_thread = _OneThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.forget_other_threads)
