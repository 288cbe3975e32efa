"""The Gram matrix as a lazy Dask array, for work that needs more than one machine."""

from __future__ import annotations

import copy
import uuid
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kelpy import _checks
from kelpy._errors import InvalidValueError, SampleFault, ValueOverflow, import_extra
from kelpy._types import SampleCollection, Samples
from kelpy.engine.gram import checked_dtype
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.structures.collection import as_samples, count

if TYPE_CHECKING:
    from dask.array import Array

__all__ = ["gram"]

_arrays = import_extra("dask.array", "dask")


class _Parcel:
    """Hides its content from Dask, which would otherwise search every sample for tasks."""

    def __init__(self, content: Any, start: int = 0, side: str = "") -> None:
        self.content = content
        self.start = start  # of these samples in the whole collection
        self.side = side  # for messages


def gram(
    kernel: Kernel[Any],
    X: SampleCollection,
    Y: SampleCollection | None = None,
    *,
    chunks: int | tuple[int, int],
    dtype: DTypeLike = np.float64,
) -> Array:
    """Describe ``kernel.gram(X, Y)`` as a lazy Dask array, which a cluster can compute.

    The kernel and each chunk of samples are in the graph once, and each tile runs on one thread. Store a
    large result with ``.to_zarr(path)``.

    Parameters
    ----------
    kernel : Kernel
        The kernel, which is copied.
    X : collection of samples
        The rows.
    Y : collection of samples, optional
        The columns. Without Y, only the upper tiles are computed.
    chunks : int or (int, int)
        The samples on a side of a tile; with Y, the two sides may differ. Each tile encodes its own samples,
        so a few thousand is a good size.
    dtype : float64 or float32, default float64
        The result's type.

    Returns
    -------
    dask.array.Array of shape (len(X), len(Y))

    Examples
    --------
    >>> import kelpy.dask
    >>> kelpy.dask.gram(kelpy.LinearKernel(), [[1, 0], [1, 2]], chunks=1).compute(scheduler="sync")
    array([[1., 1.],
           [1., 5.]])
    """
    dtype = checked_dtype(dtype)
    is_symmetric = Y is None or Y is X
    height, width = _tile_shape(chunks, is_symmetric)
    KERNEL.checked("kernel", kernel)._encode([], None)  # a bad kernel is refused now, and not on a worker
    token = uuid.uuid4().hex
    name = f"gram-{token}"
    kernel_key = f"kernel-{token}"
    rows = _parcels(f"rows-{token}", as_samples(X), height)
    columns = rows if is_symmetric else _parcels(f"columns-{token}", as_samples(Y, "Y"), width, " of Y")
    tasks: dict[Any, Any] = {kernel_key: _Parcel(copy.deepcopy(kernel)), **rows, **columns}
    for i, row_key in enumerate(rows):
        for j, column_key in enumerate(columns):
            if is_symmetric and j < i:
                tasks[name, i, j] = (np.transpose, (name, j, i))
            else:
                other = None if column_key == row_key else column_key
                tasks[name, i, j] = (_tile, kernel_key, row_key, other, dtype)
    return _arrays.Array(tasks, name, (_sizes(rows), _sizes(columns)), meta=np.empty((0, 0), dtype))


def _tile_shape(chunks: int | tuple[int, int], is_symmetric: bool) -> list[int]:
    sides = chunks if isinstance(chunks, tuple) else (chunks, chunks)
    sizes = [_checks.whole("chunks", size, 1) for size in sides]
    if len(sizes) != 2 or (is_symmetric and sizes[0] != sizes[1]):
        raise InvalidValueError(f"chunks must be a number or, with Y, (rows, columns), not {chunks!r}")
    return sizes


def _parcels(name: str, samples: Samples, size: int, side: str = "") -> dict[tuple[str, int], _Parcel]:
    starts = range(0, max(1, count(samples)), size)  # Dask needs one chunk, even of nothing
    return {
        (name, k): _Parcel(samples[start : start + size].copy(), start, side)
        for k, start in enumerate(starts)
    }


def _sizes(parcels: dict[tuple[str, int], _Parcel]) -> tuple[int, ...]:
    return tuple(count(parcel.content) for parcel in parcels.values())


def _tile(kernel: _Parcel, rows: _Parcel, columns: _Parcel | None, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Its errors count samples from the start of the whole collection."""
    columns = columns or rows
    try:
        return kernel.content.gram(rows.content, columns.content, n_jobs=1, dtype=dtype, progress=False)
    except SampleFault as fault:
        parcel = columns if fault.side else rows
        raise type(fault)(fault.position + parcel.start, fault.cause, parcel.side) from None
    except ValueOverflow as error:
        raise ValueOverflow(error.row + rows.start, error.column + columns.start, error.value) from None
