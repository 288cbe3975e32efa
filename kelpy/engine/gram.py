"""The Gram matrix as an array, and values along a diagonal."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kelpy._core.matrix import tiles
from kelpy._errors import OVERFLOW_REMEDY, InvalidTypeError, InvalidValueError, SampleOverflow
from kelpy._memory import require_memory
from kelpy._types import Matrix, Vector
from kelpy.engine.encoding import Encoding, span
from kelpy.engine.plan import Plan
from kelpy.engine.progress import progress_bar
from kelpy.engine.threads import for_each, parallel_map, thread_count
from kelpy.engine.tiles import Block, Tile, TileMaker, cut

CACHE_BYTES = 1 << 24  # a larger result is written past the cache
PAIRED_LOAD = 0.5  # of the samples that one thread pairs at a time
WAYS_OUT = (
    "pass out='K.npy' to write it to a file, use kernel.index(Y).nearest or .dot, which never hold it, "
    "spread it over a cluster with kelpy.dask.gram, or halve it with dtype=float32"
)


def checked_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        if (checked := np.dtype(dtype)) in (np.float64, np.float32):
            return checked
    except TypeError:
        pass
    raise InvalidValueError(f"dtype must be float64 or float32, not {dtype!r}")


def result_array(shape: tuple[int, int], dtype: DTypeLike, out: Any) -> NDArray[Any]:
    """`out`, checked; or a new array, if it fits in memory."""
    dtype = checked_dtype(dtype)
    if out is None:
        height, width = shape
        require_memory(height * width * dtype.itemsize, f"a {height:,} x {width:,} matrix", WAYS_OUT)
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        what = type(out).__name__
        raise InvalidTypeError(f"out must be a NumPy array or the path of a .npy file, not {what}")
    if out.shape != shape:
        raise InvalidValueError(f"out must have the shape {shape}, not {out.shape}")
    if out.dtype not in (dtype, np.float32):
        allowed = "float32" if dtype == np.float32 else "float64 or float32"
        raise InvalidValueError(f"out must have the dtype {allowed}: {out.dtype}")
    if not (out.flags.writeable and out.flags.aligned):
        raise InvalidValueError("out must be writeable and aligned")
    return out


def quickest(
    rows: Encoding, columns: Encoding, blocks: Sequence[Block] | None = None
) -> tuple[Encoding, Plan]:
    """The rows and the plan by which to compute every value."""
    if (quicker := rows.shortcut(columns)) is not None:
        return quicker.rows, Plan(*quicker)  # the blocks are the slower encoding's
    return rows, Plan(rows, columns, blocks)


def stream(
    rows: Encoding,
    columns: Encoding,
    consume: Callable[[Tile, Matrix], None],
    *,
    blocks: Sequence[Block] | None = None,
    single: bool = False,
    progress: bool | None = False,
) -> None:
    """Compute each tile and hand it to `consume`, on any thread and in any order."""
    rows, plan = quickest(rows, columns, blocks)
    make = TileMaker(rows, single)
    is_quiet = progress is None or progress is False
    if is_quiet and (only := plan.only_tile()) is not None:  # the rest would add a third to a query
        consume(only, make(only))
        return
    n_threads = thread_count(plan.threads_worth_starting())
    with progress_bar(len(rows) * len(columns), progress) as advance:

        def work(tile: Tile) -> None:
            consume(tile, make(tile))
            advance(tile.n_cells)

        for_each(work, plan.tiles(n_threads), n_threads)


def fill_array(
    rows: Encoding,
    columns: Encoding,
    out: NDArray[Any],
    progress: bool | None = False,
    blocks: Sequence[Block] | None = None,
) -> NDArray[Any]:
    far = out.nbytes > CACHE_BYTES

    def store(tile: Tile, values: Matrix) -> None:
        tiles.store(values, out[tile.rows, tile.columns], False, far)
        if tile.mirrored:
            tiles.store(values, out[tile.columns, tile.rows], True, far)

    stream(rows, columns, store, blocks=blocks, single=out.dtype == np.float32, progress=progress)
    return out


def paired_values(rows: Encoding, columns: Encoding) -> Vector:
    """K(rows[k], columns[k]) for each k, all finite."""
    return require_finite(unchecked_paired_values(rows, columns), "kernel value")


def unchecked_paired_values(rows: Encoding, columns: Encoding) -> Vector:
    """As `paired_values`, but a value that overflows is infinite or NaN."""

    def evaluate(part: slice) -> Vector:
        positions = span(part.start, part.stop)
        return rows.paired(positions, columns, positions)

    if len(rows) == 1:
        return evaluate(slice(0, 1))
    parts = parallel_map(evaluate, cut(np.maximum(rows.loads, columns.loads), PAIRED_LOAD))
    return np.concatenate([np.empty(0), *parts])


def require_finite(values: NDArray[np.float64], what: str) -> NDArray[np.float64]:
    """Return the values, which have an item or a row for each sample; or name a sample that overflowed."""
    if not (finite := np.isfinite(values)).all():
        position = np.argwhere(~finite)[0, 0]
        raise SampleOverflow(position, f"its {what} does not fit float64: {OVERFLOW_REMEDY}")
    return values
