"""A collection prepared once, for many queries."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, PathLike, SampleCollection, Samples
from kelpy.engine.columns import Columns
from kelpy.engine.encoding import Encoder
from kelpy.engine.gram import fill_array, require_finite, result_array, stream
from kelpy.engine.neighbours import Neighbours
from kelpy.engine.threads import job
from kelpy.structures.collection import apart_from, as_samples, count


class Index:
    """A collection that is prepared for one kernel, so that queries are cheap. `Kernel.index` makes one.

    It never changes, even if the kernel's parameters do, so threads may share it. It pickles as the kernel
    and the samples, and is prepared again on loading. So leave the samples themselves unchanged.

    Parameters
    ----------
    kernel : Kernel
        The kernel, which is copied.
    Y : collection of samples
        The samples to search, which are the columns of every result.
    n_jobs : int, optional
        The threads that prepare it. By default, there is one for each usable core.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SubTreeKernel().index(["(a b)", "(a c)"])
    <Index of 2 samples under SubTreeKernel()>
    """

    def __init__(self, kernel: Encoder, Y: SampleCollection, n_jobs: int | None = None) -> None:
        samples = as_samples(Y, "Y")
        with job(n_jobs):
            self._columns = Columns(kernel, samples)
            self._columns.prepare_now()

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} samples under {self._columns.kernel!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._columns.kernel, self._columns.samples)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _contents(self) -> tuple[Any, Samples]:
        """Its own kernel and samples, which must be left unchanged."""
        return self._columns.kernel, self._columns.samples

    def _prepared(self) -> Columns:
        return self._columns

    def _stored_parameters(self) -> dict[str, Any]:
        kernel, samples = self._contents()
        return {"kernel": kernel, "Y": kernel._stored_samples(samples)}

    def _stored_fit(self) -> None:
        return None

    def gram(
        self,
        X: SampleCollection,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike = np.float64,
        out: NDArray[np.floating[Any]] | PathLike | None = None,
        progress: bool | None = None,
    ) -> NDArray[Any]:
        """Compute the matrix of K(X[i], Y[j]), as ``kernel.gram(X, Y)`` does.

        Parameters
        ----------
        X : collection of samples
            The queries.
        n_jobs, dtype, out, progress
            As in `Kernel.gram`.

        Returns
        -------
        ndarray of shape (len(X), len(Y))

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().index([[1, 0], [1, 1]]).gram([[2, 3]])
        array([[2., 5.]])
        """
        samples = as_samples(X)
        if isinstance(out, str | os.PathLike):  # beside the disk, encoding the columns again costs little
            kernel: Any = self._columns.kernel
            return kernel.gram(
                samples, self._columns.samples, n_jobs=n_jobs, dtype=dtype, out=out, progress=progress
            )
        result = result_array((count(samples), len(self)), dtype, out)
        with job(n_jobs):
            rows = self._columns.encode(apart_from(result, samples))
            return fill_array(rows, self._columns.encoding, result, progress, self._columns.blocks_for(rows))

    def nearest(
        self, X: SampleCollection, k: int = 5, *, n_jobs: int | None = None, progress: bool | None = None
    ) -> tuple[Indices, Matrix]:
        """Find each query's `k` highest values, without ever holding the matrix.

        Parameters
        ----------
        X : collection of samples
            The queries. If they are the very samples of Y, only one triangle is computed.
        k : int, default 5
            The number of neighbours. Where Y has fewer samples, all of them are returned.
        n_jobs, progress
            As in `Kernel.gram`.

        Returns
        -------
        positions : ndarray of shape (len(X), k)
            The neighbours' positions in Y, with the best first. Equal values go by position.
        values : ndarray of shape (len(X), k)
            Their kernel values.

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().index([[1, 0], [1, 1], [0, 1]]).nearest([[2, 3]], k=2)
        (array([[1, 2]]), array([[5., 3.]]))
        """
        samples = as_samples(X)
        k = min(_checks.whole("k", k, 1), len(self))
        found = Neighbours(count(samples), k, len(self))
        with job(n_jobs):
            queries = self._columns.rows(samples)
            blocks = self._columns.blocks_for(queries)
            stream(queries, self._columns.encoding, found.offer, blocks=blocks, progress=progress)
        return found.best_first()

    def dot(
        self,
        X: SampleCollection,
        weights: ArrayLike,
        *,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> NDArray[np.float64]:
        """Compute ``gram(X) @ weights``, without ever holding the matrix.

        Where the kernel has explicit features that cost less than its values, the time is about linear in
        the number of samples.

        Parameters
        ----------
        X : collection of samples
            The queries.
        weights : array of shape (len(Y),) or (len(Y), k)
            Each indexed sample's weight, or its k weights.
        n_jobs, progress
            As in `Kernel.gram`.

        Returns
        -------
        ndarray of shape (len(X),) or (len(X), k)

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().index([[1, 0], [1, 1]]).dot([[2, 3]], [10, 1])
        array([25.])
        """
        samples = as_samples(X)
        weights = np.asarray(weights, np.float64)
        if weights.ndim not in (1, 2) or len(weights) != len(self):
            raise InvalidValueError(
                f"weights must have the shape ({len(self)},) or ({len(self)}, k): {weights.shape}"
            )
        if not np.isfinite(weights).all():
            raise InvalidValueError("weights must be finite")
        size = count(samples) * weights[:1].nbytes
        require_memory(size, "the product", "pass fewer queries at a time")
        with job(n_jobs):
            result = self._columns.dot(samples, weights, progress)
        return require_finite(result, "weighted sum")
