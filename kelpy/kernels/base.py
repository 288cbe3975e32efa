"""What every kernel can do."""

from __future__ import annotations

import itertools
import math
import os
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kelpy._core.support.runtime import checkpoint
from kelpy._errors import InvalidTypeError, InvalidValueError, SampleError
from kelpy._types import Indices, Matrix, PathLike, Samples, Vector
from kelpy.engine.encoding import Encoding, encode_both
from kelpy.engine.gram import checked_dtype, fill_array, paired_values, result_array
from kelpy.engine.index import Index
from kelpy.engine.threads import job
from kelpy.kernels.parameters import Parameterized
from kelpy.storage.content import fingerprint
from kelpy.structures.collection import as_list, as_samples, count

if TYPE_CHECKING:
    from kelpy.kernels.explanation import Explanation


class Kernel(Parameterized):
    """The base of all kernels. To write your own, subclass it and define `value`."""

    __array_ufunc__ = None  # so that a NumPy number times a kernel reaches __rmul__

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.value is not Kernel.value and cls._encode is not Kernel._encode:
            raise InvalidTypeError(
                f"{cls.__name__} cannot override value, which a built-in kernel's gram never calls: "
                "subclass kelpy.Kernel, and hold the other kernel as a parameter"
            )

    def gram(
        self,
        X: Any,
        Y: Any = None,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike = np.float64,
        out: NDArray[Any] | PathLike | None = None,
        progress: bool | None = None,
    ) -> NDArray[Any]:
        """The matrix of K(X[i], Y[j]). Without Y, it is X against itself, and exactly symmetric.

        `n_jobs` threads (by default, one for each usable core) give the same bytes as one. `out` is an
        array to fill, or the path of a .npy file, which the same call resumes after an interruption.
        By default, a progress bar appears on a terminal for work that lasts.
        """
        rows, columns = as_samples(X), None if Y is None or Y is X else as_samples(Y, "Y")
        shape = count(rows), count(rows if columns is None else columns)
        with job(n_jobs):
            if isinstance(out, str | os.PathLike):
                return self._gram_file(rows, columns, shape, checked_dtype(dtype), out, progress)
            result = result_array(shape, dtype, out)
            return fill_array(*encode_both(self, rows, columns), result, progress)

    def _gram_file(
        self,
        X: Samples,
        Y: Samples | None,
        shape: tuple[int, int],
        dtype: np.dtype[Any],
        out: PathLike,
        progress: bool | None,
    ) -> NDArray[Any]:
        from kelpy.engine import gram_file  # its imports would slow down `import kelpy`

        path = gram_file.checked_path(out)
        gram_file.require_space(path, shape, dtype)
        sides = (side if isinstance(side, list) else [side] for side in (X, Y))
        digest = fingerprint(itertools.chain([self], *sides))
        return gram_file.fill_file(*encode_both(self, X, Y), path, dtype, digest, progress)

    def __call__(self, X: Any, Y: Any = None) -> Matrix:
        """`gram(X, Y)`, so that ``SVC(kernel=kernel)`` works."""
        return self.gram(X, Y)

    def value(self, x: Any, y: Any) -> float:
        """K(x, y), for two samples."""
        return float(self.paired([x], [y])[0])

    def diag(self, X: Any, *, n_jobs: int | None = None) -> Vector:
        """K(X[i], X[i]) for each i."""
        return self.paired(X, X, n_jobs=n_jobs)

    def paired(self, X: Any, Y: Any, *, n_jobs: int | None = None) -> Vector:
        """K(X[i], Y[i]) for each i."""
        rows, columns = as_samples(X), None if Y is X else as_samples(Y, "Y")
        if columns is not None and count(rows) != count(columns):
            raise InvalidValueError(
                f"X and Y must be equally long, but have {count(rows)} and {count(columns)} samples"
            )
        with job(n_jobs):
            return paired_values(*encode_both(self, rows, columns))

    def index(self, Y: Any, *, n_jobs: int | None = None) -> Index:
        """Prepare Y once, for cheap queries with `gram`, `nearest` and `dot`."""
        return Index(self, Y, n_jobs)

    def explain(self, x: Any, y: Any) -> Explanation:
        """Split K(x, y) into what each pair of nodes, or each shared feature, contributes."""
        with job(None):
            paired_values(*encode_both(self, [x], [y]))  # refuses bad samples, and an overflow
            return self._explain(x, y)

    def _explain(self, x: Any, y: Any) -> Explanation:
        raise InvalidTypeError(
            f"{type(self).__name__} cannot explain its values; the tree, graph and linear kernels can, "
            "normalized or summed too"
        )

    def _encode(self, samples: Samples, reference: Any) -> Encoding:
        """Check the parameters and the samples, and encode them: see `kelpy.engine.encoding`."""
        if type(self).value is Kernel.value:
            raise InvalidTypeError(f"{type(self).__name__} must define value(self, x, y)")
        return _ValueEncoding(self, as_list(samples))

    def _fit_latent(self, samples: Samples) -> None:
        """Fit every latent kernel in this one, innermost first, on the samples that reach it."""
        for value in self.get_params(deep=False).values():
            for part in value if isinstance(value, list | tuple) else [value]:
                if isinstance(part, Kernel):
                    part._fit_latent(samples)

    def normalized(self) -> Kernel:
        """This kernel divided by √(K(x, x) K(y, y))."""
        return _algebra().NormalizationKernel(self)

    def __add__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, Real):
            return self if other == 0 else _algebra().PolynomialKernel(self, degree=1, b=other)
        return _algebra().weighted_sum((self, 1), (other, 1)) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: float) -> Kernel:
        return self + other

    def __mul__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, Real):
            return _algebra().weighted_sum((self, other))
        return _algebra().product(self, other) if isinstance(other, Kernel) else NotImplemented

    def __rmul__(self, other: float) -> Kernel:
        return self * other

    def __truediv__(self, other: float) -> Kernel:
        return self * (1 / other)

    def __pow__(self, degree: float) -> Kernel:
        return _algebra().PolynomialKernel(self, degree=degree)

    def _repr_html_(self) -> str:
        from kelpy.kernels.display import kernel_html

        return kernel_html(self)


def _algebra() -> Any:
    from kelpy.kernels import algebra  # it subclasses Kernel, so it cannot be imported first

    return algebra


def checked_kernel(name: str, kernel: Any) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise InvalidTypeError(f"{name} must be a kernel, such as kelpy.LinearKernel(), not {kernel!r}")
    return kernel


class _ValueEncoding(Encoding):
    """A user's kernel, whose `value` is called for each pair."""

    def __init__(self, kernel: Kernel, samples: list[Any]) -> None:
        self.kernel, self.samples, self.loads = kernel, samples, np.full(len(samples), 1 / 64)

    def prepare(self, columns: Indices) -> list[tuple[int, Any]]:
        return [(column, self.samples[column]) for column in columns.tolist()]

    def fill(self, rows: Indices, block: list[tuple[int, Any]], out: Matrix) -> None:
        for line, row in zip(out, rows.tolist(), strict=True):
            line[:] = [self._value(row, column, y) for column, y in block]

    def paired(self, rows: Indices, other: _ValueEncoding, columns: Indices) -> Vector:
        pairs = zip(rows.tolist(), other.prepare(columns), strict=True)
        return np.array([self._value(row, column, y) for row, (column, y) in pairs], np.float64)

    def _value(self, row: int, column: int, y: Any) -> float:
        checkpoint()
        value = float(self.kernel.value(self.samples[row], y))
        if math.isnan(value):
            raise SampleError(row, f"{type(self.kernel).__name__}.value gave NaN against sample {column}")
        return value
