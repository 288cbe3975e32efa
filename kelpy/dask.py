"""The Gram matrix as a lazy Dask array, for work that needs more than one machine."""

import copy
import uuid
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kelpy import _checks
from kelpy._errors import InvalidValueError, SampleFault, ValueOverflow, import_extra
from kelpy._types import Samples
from kelpy.engine.gram import checked_dtype
from kelpy.kernels.base import Kernel, checked_kernel
from kelpy.structures.collection import as_samples, count

__all__ = ["gram"]

_arrays = import_extra("dask.array", "dask")


class _Parcel:
    """Hides its content from Dask, which would otherwise search every sample for tasks."""

    def __init__(self, content: Any, start: int = 0, side: str = "") -> None:
        self.content, self.start, self.side = content, start, side


def gram(
    kernel: Kernel, X: Any, Y: Any = None, *, chunks: int | tuple[int, int], dtype: DTypeLike = np.float64
) -> Any:
    """`kernel.gram(X, Y)`, in tiles of `chunks` samples a side. A few thousand is a good size.

    The kernel and each chunk of samples are in the graph once. Without Y, only the upper tiles are
    computed. Each tile runs on one thread. Store a large result with ``.to_zarr(path)``.
    """
    dtype, symmetric = checked_dtype(dtype), Y is None or Y is X
    sizes = [
        _checks.whole("chunks", size, 1) for size in (chunks if isinstance(chunks, tuple) else [chunks] * 2)
    ]
    if len(sizes) != 2 or (symmetric and sizes[0] != sizes[1]):
        raise InvalidValueError(f"chunks must be a number or, with Y, (rows, columns), not {chunks!r}")
    checked_kernel("kernel", kernel)._encode([], None)  # a bad parameter is refused now, and not on a worker
    token = uuid.uuid4().hex
    name, kernel_key = f"gram-{token}", f"kernel-{token}"
    rows = _parcels(f"rows-{token}", as_samples(X), sizes[0])
    columns = rows if symmetric else _parcels(f"columns-{token}", as_samples(Y, "Y"), sizes[1], " of Y")
    tasks: dict[Any, Any] = {kernel_key: _Parcel(copy.deepcopy(kernel)), **rows, **columns}
    for i, row_key in enumerate(rows):
        for j, column_key in enumerate(columns):
            if symmetric and j < i:
                tasks[name, i, j] = (np.transpose, (name, j, i))
            else:
                column = None if column_key == row_key else column_key
                tasks[name, i, j] = (_tile, kernel_key, row_key, column, dtype)
    shape = tuple(tuple(count(parcel.content) for parcel in side.values()) for side in (rows, columns))
    return _arrays.Array(tasks, name, shape, meta=np.empty((0, 0), dtype))


def _parcels(name: str, samples: Samples, size: int, side: str = "") -> dict[tuple[str, int], _Parcel]:
    starts = range(0, max(1, count(samples)), size)
    return {
        (name, k): _Parcel(samples[start : start + size].copy(), start, side)
        for k, start in enumerate(starts)
    }


def _tile(kernel: _Parcel, rows: _Parcel, columns: _Parcel | None, dtype: np.dtype[Any]) -> NDArray[Any]:
    try:
        theirs = None if columns is None else columns.content
        return kernel.content.gram(rows.content, theirs, n_jobs=1, dtype=dtype, progress=False)
    except SampleFault as fault:  # count from the start of the whole collection
        parcel = columns if columns and fault.side else rows
        raise type(fault)(fault.position + parcel.start, fault.cause, parcel.side) from None
    except ValueOverflow as error:
        raise ValueOverflow(
            error.row + rows.start, error.column + (columns or rows).start, error.value
        ) from None
