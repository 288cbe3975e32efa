"""Holds every BLAS library to one thread during a call, since the tiles already use the cores.

That also keeps results from depending on how BLAS would split a product.
"""

import os
import sys
import threading

from threadpoolctl import LibController, ThreadpoolController


class _OneThread:
    """A context that concurrent calls share: the first one in sets the limit, and the last lifts it.

    A library that is loaded during a call is held from the next entry on. So import SciPy's solvers first.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_users = 0
        self._n_modules = 0
        self._libraries: dict[str, LibController] = {}  # by path
        self._own_threads: dict[str, int] = {}  # of each library that is being held

    def __enter__(self) -> None:
        with self._lock:
            self._find_libraries()
            self._n_users += 1
            for path, library in self._libraries.items():
                if path not in self._own_threads and library.num_threads > 1:
                    self._own_threads[path] = library.num_threads
                    library.set_num_threads(1)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._n_users = max(0, self._n_users - 1)  # a fork inside the call has reset it
            if self._n_users == 0:
                self._lift()

    def _find_libraries(self) -> None:
        """The search takes milliseconds, and only an import can bring another library."""
        if self._n_modules != len(sys.modules):
            found = ThreadpoolController().select(user_api="blas").lib_controllers
            self._libraries |= {library.filepath: library for library in found}
            self._n_modules = len(sys.modules)

    def _lift(self) -> None:
        for path, n_threads in self._own_threads.items():
            self._libraries[path].set_num_threads(n_threads)
        self._own_threads.clear()

    def forget_other_threads(self) -> None:
        """A forked child has none of the threads that held the lock or the limit."""
        self._lock = threading.Lock()
        self._n_users = 0
        self._lift()


one_blas_thread = _OneThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.forget_other_threads)
