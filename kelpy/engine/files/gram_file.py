"""The Gram matrix as a .npy file of any size, which an interrupted call resumes."""

import contextlib
import errno
import math
import os
import shutil
from collections.abc import Callable, Iterator
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InvalidValueError
from kelpy._memory import format_bytes
from kelpy._types import PathLike
from kelpy.engine.encoding import Encoding
from kelpy.engine.files.partial_file import GramJob, PartialFile, partial_path
from kelpy.engine.files.sheets import Sheet, tiles_by_sheet
from kelpy.engine.gram import quickest
from kelpy.engine.plan import Plan
from kelpy.engine.progress import progress_bar
from kelpy.engine.threads import for_each
from kelpy.engine.tiles import Tile, TileMaker

STAT_BLOCK_BYTES = 512
ROUNDING = 1e-10  # how far another order of summation may move a value, as a share of its terms


def checked_path(out: PathLike) -> str:
    given = os.fspath(out)
    if not given.lower().endswith(".npy"):
        raise InvalidValueError(f"out must be an array or the path of a .npy file, not {given!r}")
    if os.path.isdir(given):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), given)
    path = os.path.realpath(given)
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "No such folder", folder)
    return path


def require_space(path: str, shape: tuple[int, int], dtype: np.dtype[Any]) -> None:
    needed = math.prod(shape) * dtype.itemsize - _space_taken(partial_path(path))
    free = shutil.disk_usage(os.path.dirname(path)).free
    if needed > free:
        cause = f"The matrix needs {format_bytes(needed)} more disk space, and {format_bytes(free)} is free"
        raise OSError(errno.ENOSPC, cause, path)


def _space_taken(path: str) -> int:
    """A partial file has its full size from the start, but takes space only where it is written."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return 0
    return STAT_BLOCK_BYTES * status.st_blocks if hasattr(status, "st_blocks") else status.st_size


def fill_file(
    rows: Encoding,
    columns: Encoding,
    path: str,
    dtype: np.dtype[Any],
    fingerprint: Callable[[], str],
    former_fingerprint: Callable[[], str],
    progress: bool | None,
) -> NDArray[Any]:
    """Write the matrix, and return it mapped read-only. `fingerprint` stands for the kernel and the data."""
    job = GramJob(fingerprint, (len(rows), len(columns)), dtype, rows is columns, former_fingerprint)
    with _only_writer(path), contextlib.closing(PartialFile(path, job)) as partial:
        rows, plan = quickest(rows, columns)
        make = TileMaker(rows, single=dtype == np.float32)
        if not (partial.resume() and _still_agrees(partial, plan, make)):
            partial.restart()
        try:
            with progress_bar(math.prod(job.shape), progress) as advance:
                _write_missing(partial, plan, make, advance)
        except OverflowError:
            partial.discard()  # the same call would fail again
            raise
        except BaseException:
            with contextlib.suppress(OSError):  # on a full disk, the last record stands
                partial.record()
            raise
        partial.finish()
        return partial.result()


def _write_missing(partial: PartialFile, plan: Plan, make: TileMaker, advance: Callable[[int], None]) -> None:
    begun: set[Sheet] = set()

    def work(task: tuple[Tile, Sheet]) -> None:
        tile, sheet = task
        if not partial.has(tile):
            begun.add(sheet)
            sheet.add(tile, make(tile))
        advance(tile.n_cells)

    try:
        for_each(work, tiles_by_sheet(plan, partial), plan.threads_worth_starting())
    except BaseException:
        with contextlib.suppress(OSError):  # the disk may be what failed
            for sheet in begun:
                sheet.flush()
        raise
    for sheet in begun:  # a complete one has been written already
        sheet.flush()


@contextlib.contextmanager
def _only_writer(path: str) -> Iterator[None]:
    lock_path = f"{path}.lock"
    # A soft lock would outlive a killed call, and refuse the one that comes to resume it from another host.
    lock = filelock.FileLock(lock_path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        cause = "Another call is writing this matrix"
        raise BlockingIOError(errno.EAGAIN, cause, partial_path(path)) from None
    except OSError:
        pass  # some network file systems have no locks
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.remove(lock_path)  # while it is held, or it might be the next writer's by then
        lock.release()


def _still_agrees(partial: PartialFile, plan: Plan, make: TileMaker) -> bool:
    """Compute one finished tile again: a user's function may depend on what no fingerprint can see."""
    tile = next(filter(partial.has, plan.tiles()), None)
    if tile is None:
        return False
    stored = partial.read(tile)
    fresh = make(tile)
    return _agree_to_rounding(stored, fresh)


def _agree_to_rounding(stored: NDArray[Any], fresh: NDArray[Any]) -> bool:
    """The stored values may come from a version that summed in another order."""
    precision = np.finfo(stored.dtype)
    # Where terms cancel, the error is a share of theirs. A few huge samples must not set that scale.
    typical_term = np.median(abs(fresh).max(axis=1))
    absolute = max(ROUNDING * typical_term, float(precision.smallest_subnormal))
    relative = max(ROUNDING, float(precision.eps))
    return np.allclose(stored, fresh, rtol=relative, atol=absolute)
