"""Lets Ctrl-C stop scikit-learn's SVMs, whose compiled loops never look for it.

The caller waits while another thread fits, for a bounded number of iterations. Nearly every fit ends within
them. One that does not starts again in a process of its own, which can be killed.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, SVR

from kelpy._core.support import runtime
from kelpy._memory import available_memory
from kelpy._types import Matrix, Vector
from kelpy.engine.threads import SECONDS_BETWEEN_LOOKS, usable_cores

Result = TypeVar("Result")

NORMALIZE = "normalize the kernel (kernel.normalized(), or --normalize on the command line)"
SLOW_FIT = (
    f"the SVM may take very long, as it does where the kernel's values or C are large: {NORMALIZE}, "
    "scale a vector's features, or lower C"
)

# A fit's iterations grow with C K(x, x), and each one visits every sample.
_SLOW_SIZE = 3e7  # of C Σ K(x, x)
_LARGE_VALUE = 10  # of the mean K(x, x), which a sum of a few normalized kernels stays below
_FEW_SAMPLES = 500  # with which the bounded fit soon tells whether the whole is slow
_ITERATIONS_A_SAMPLE = 100  # a normalized kernel takes about one
_VISITS = 4e8  # that a small problem may make, which are a few seconds' work
_MOST_SMALL_ITERATIONS = 2e6

# The end of its input tells it that the parent is gone.
_CHILD = """
import os, pickle, sys, threading
svm, gram, y, weights = pickle.load(sys.stdin.buffer)
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
sys.stdout.buffer.write(pickle.dumps(svm.fit(gram, y, sample_weight=weights)))
"""


class _Bounded:
    def _warn_from_fit_status(self) -> None:
        """scikit-learn's warning that `max_iter` was reached. A filter would reach the other threads too."""


class _BoundedSVC(_Bounded, SVC):
    pass


class _BoundedSVR(_Bounded, SVR):
    pass


def warn_if_slow(n_samples: int, trace: float, cost: float) -> None:
    """`trace` is Σ K(x, x)."""
    if _looks_slow(n_samples, trace, cost):
        warnings.warn(SLOW_FIT, stacklevel=2)


def _looks_slow(n_samples: int, trace: float, cost: float) -> bool:
    return n_samples > _FEW_SAMPLES and trace > _LARGE_VALUE * n_samples and cost * trace > _SLOW_SIZE


def fitted_on_gram(svm: SVC | SVR, gram: Matrix, y: NDArray[Any], weights: Vector) -> SVC | SVR:
    """What `svm.fit` gives, but Ctrl-C ends it."""
    bounded = (_BoundedSVC if isinstance(svm, SVC) else _BoundedSVR)(**svm.get_params())
    bounded.max_iter = _most_iterations(len(gram))
    abandonable(lambda: bounded.fit(gram, y, sample_weight=weights))
    if bounded.fit_status_ == 0:
        return bounded
    if not _looks_slow(len(gram), gram.trace(), svm.C):  # or the user has been told already
        warnings.warn(SLOW_FIT, stacklevel=2)
    has_room = gram.nbytes * usable_cores() < available_memory()  # for a copy on each thread
    if has_room and (fitted := _fitted_in_a_process(svm, gram, y, weights)) is not None:
        return fitted
    return abandonable(lambda: svm.fit(gram, y, sample_weight=weights))


def _most_iterations(n_samples: int) -> int:
    return int(max(_ITERATIONS_A_SAMPLE * n_samples, min(_VISITS / n_samples, _MOST_SMALL_ITERATIONS)))


def _fitted_in_a_process(*problem: object) -> Any:
    """None if the process cannot start or fails. A fit in this one then shows any error."""
    if getattr(sys, "frozen", False) or not sys.executable:  # there is no Python to run
        return None
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return None
    try:
        fitted = abandonable(lambda: _exchange(child, problem))
    finally:
        child.kill()
        child.wait()
    runtime.checkpoint()  # a terminal's Ctrl-C reaches the child too, which is no failure
    return fitted


def _exchange(child: subprocess.Popen[bytes], problem: object) -> Any:
    assert child.stdin is not None and child.stdout is not None
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), child.stdin, child.stdout:
        pickle.dump(problem, child.stdin, protocol=5)  # which sends the matrix without copying it
        child.stdin.flush()
        return pickle.load(child.stdout)
    return None


def abandonable(work: Callable[[], Result]) -> Result:
    """Do the work on a thread that Ctrl-C leaves behind, and that Python does not wait for as it exits."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            with np.errstate(all="ignore"):
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="kelpy-svm", daemon=True).start()
    except RuntimeError:  # the system has no more threads to give
        return work()
    while not wait([outcome], SECONDS_BETWEEN_LOOKS).done:
        runtime.checkpoint()
    return outcome.result()
