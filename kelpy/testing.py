"""Checks for a kernel of your own."""

import copy
from typing import Any

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._types import Matrix, SampleCollection, Samples
from kelpy.engine.features import has_features
from kelpy.kernels.base import Kernel, require_kernel
from kelpy.kernels.explicit.mapper import FittedMap
from kelpy.structures.collection import as_list, as_samples, count, take

__all__ = ["check_kernel"]

_TOLERANCE = 1e-8  # of a value
_ROUNDING = 1e-11  # of the two samples' norms, for a value in which terms cancel


def check_kernel(kernel: Kernel[Any], samples: SampleCollection, *, definite: bool = True) -> None:
    """Put a kernel through what must hold of every kernel, on a few dozen typical samples.

    The kernel must be symmetric, and give the same values in every call, in any order and company, on any
    number of threads, and after it is copied or made again from its parameters. If it has explicit features,
    they must give its values too.

    Parameters
    ----------
    kernel : Kernel
        The kernel.
    samples : collection of samples
        Two samples or more.
    definite : bool, default True
        Whether the matrix must be positive semi-definite.

    Raises
    ------
    AssertionError
        At the first check that fails. The message says what does not hold, and for which samples.

    Examples
    --------
    >>> import kelpy.testing
    >>> class Lopsided(kelpy.Kernel):
    ...     def value(self, x, y):
    ...         return len(x)
    >>> kelpy.testing.check_kernel(Lopsided(), ["a", "bc"])
    Traceback (most recent call last):
    AssertionError: the kernel is not symmetric: for samples 0 and 1, 2 is not 1
    """
    require_kernel("kernel", kernel)
    X = as_samples(samples, "samples")
    if count(X) < 2:
        raise InvalidValueError(f"samples must be two or more, but there are {count(X)}")
    # A copy of the list makes it compute both triangles.
    expected = _Expected(kernel.gram(X, X.copy()))
    expected.require("the kernel gives other values on a second call", kernel.gram(X, X.copy()))
    expected.require("the kernel is not symmetric", expected.gram.T)
    _check_calls(kernel, X, expected)
    _check_copies(kernel, X, expected)
    if definite:
        _check_definite(expected.gram)
    if has_features(kernel._checked()._encode(X, None)):
        _check_features(kernel, X, expected)


class _Expected:
    def __init__(self, gram: Matrix) -> None:
        self.gram = gram
        norms = np.sqrt(abs(gram.diagonal()))
        self.slack = _TOLERANCE * abs(gram) + _ROUNDING * np.outer(norms, norms)

    def require(self, fault: str, actual: Any, rows: Any = None, columns: Any = None) -> None:
        """`actual` has the values of the samples `rows` and `columns`, which broadcast; or else of all."""
        if rows is None:
            rows, columns = np.indices(self.gram.shape)
        rows, columns = np.broadcast_arrays(rows, columns)
        actual = actual.toarray() if hasattr(actual, "toarray") else np.asarray(actual)
        expected = self.gram[rows, columns]
        is_wrong = ~(abs(actual - expected) <= self.slack[rows, columns])
        if is_wrong.any():
            pair = f"for samples {rows[is_wrong][0]} and {columns[is_wrong][0]}"
            raise AssertionError(
                f"{fault}: {pair}, {actual[is_wrong][0]:.12g} is not {expected[is_wrong][0]:.12g}"
            )


def _check_calls(kernel: Kernel[Any], X: Samples, expected: _Expected) -> None:
    every = np.arange(count(X))
    backward = every[::-1]
    first, second = np.array_split(every, 2)
    expected.require("gram(X) differs from gram(X, X)", kernel.gram(X))
    expected.require("one thread gives other values", kernel.gram(X, n_jobs=1))
    expected.require("diag differs from gram", kernel.diag(X), every, every)
    expected.require("paired differs from gram", kernel.paired(X, take(X, backward)), every, backward)
    items = as_list(X)
    values = [kernel.value(items[row], items[column]) for row, column in zip(every, backward, strict=True)]
    expected.require("value differs from gram", values, every, backward)
    reordered = kernel.gram(take(X, backward))
    expected.require("the values depend on the samples' order", reordered, backward[:, None], backward)
    apart = kernel.gram(take(X, first), take(X, second))
    expected.require("the values depend on the other samples", apart, first[:, None], second)
    expected.require("an index gives other values", kernel.index(X).gram(X))
    expected.require("the operator gives other values", kernel.operator(X) @ np.eye(len(every)))


def _check_copies(kernel: Kernel[Any], X: Samples, expected: _Expected) -> None:
    expected.require("a copy of the kernel gives other values", copy.deepcopy(kernel).gram(X))
    try:
        parameters = kernel.get_params(deep=False)
    except AttributeError as error:
        raise AssertionError(
            f"the constructor must store each argument under its own name: {error}"
        ) from error
    if not hasattr(kernel, "fit"):  # a new one would not be fitted
        again = type(kernel)(**parameters)
        expected.require("a kernel that is made from get_params() gives other values", again.gram(X))


def _check_definite(gram: Matrix) -> None:
    # With a diagonal of ones, a large sample cannot hide a fault among the small ones.
    norms = np.sqrt(abs(gram.diagonal()))
    norms[norms == 0] = 1
    lowest = np.linalg.eigvalsh(gram / norms / norms[:, None])[0]
    if lowest < -_TOLERANCE * len(gram):
        raise AssertionError(
            f"the matrix is not positive semi-definite: normalized, it has the eigenvalue {lowest:.3g}. "
            "If that is intended, pass definite=False"
        )


def _check_features(kernel: Kernel[Any], X: Samples, expected: _Expected) -> None:
    features = kernel.features(X)
    expected.require("the features give other values", features @ features.T)
    every = np.arange(count(X))
    training = every[::2]
    fitted = FittedMap(kernel, take(X, training))
    products = fitted.features(X) @ fitted.space.training.matrix.T
    expected.require("new samples' features give other values", products, every[:, None], training)
