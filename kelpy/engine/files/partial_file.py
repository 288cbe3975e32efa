"""An unfinished Gram file.

The values go to "K.npy.partial", which has no .npy header until it is complete, so nothing can load it.
"K.npy.progress" lists the ones that are safely on the disk.
"""

import contextlib
import io
import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._core.matrix import tiles
from kelpy._files.in_use import open_replaceable, replace
from kelpy._types import Matrix
from kelpy.engine.files.progress_record import Area, Record, Rectangle, read_record, stacked, write_record
from kelpy.engine.tiles import Tile

SECONDS_BETWEEN_RECORDS = 3  # a shorter job then needs no record, nor the fingerprint for one
LINES_AT_A_TIME = 64  # that are converted or transposed, so that they stay in the cache
TOKEN_BYTES = 16
GROWTH_STEP = 1 << 26  # bytes. Windows writes zeros to grow a file, and sees Ctrl-C only between steps


class GramJob(NamedTuple):
    fingerprint: Callable[[], str]  # of the kernel and the samples
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    is_symmetric: bool
    former_fingerprint: Callable[[], str] | None = None  # that an earlier release took of the same job

    def as_recorded(self) -> dict[str, Any]:
        """The fingerprint already tells a symmetric job from another."""
        return {"fingerprint": self.fingerprint(), "shape": list(self.shape), "dtype": self.dtype.str}

    def matches(self, recorded: dict[str, Any]) -> bool:
        own = self.as_recorded()
        if recorded == own:
            return True
        return self.former_fingerprint is not None and recorded == own | {
            "fingerprint": self.former_fingerprint()
        }


def partial_path(path: str) -> str:
    return f"{path}.partial"


class PartialFile:
    """First `resume` or `restart` it. Any thread may then `write` tiles. Only one may be open on a path."""

    def __init__(self, path: str, job: GramJob) -> None:
        self._path = path
        self._values_path = partial_path(path)
        self._record_path = f"{path}.progress"
        self._job = job
        self._header = _npy_header(job)
        self._size = len(self._header) + math.prod(job.shape) * job.dtype.itemsize

        self.is_resumed = False
        self._token = ""
        self._done: list[Rectangle] = []
        self._done_earlier = Area([])
        self._next_record_time = 0.0
        self._state_lock = threading.Lock()  # for `_done`, and for the file's position
        self._record_lock = threading.Lock()
        self._file = _open_or_create(self._values_path)

    def resume(self) -> bool:
        """Take over an earlier call's progress, if that was on the same job and in this very file."""
        record = read_record(self._record_path)
        if record is None or not self._job.matches(record.job):
            return False
        if self._size_on_disk() != self._size:
            return False
        placeholder = _placeholder(record.token)
        if self._file.read(len(placeholder)) != placeholder:
            return False
        self._start_from(record.token, record.done)
        return True

    def restart(self) -> None:
        self._start_from(os.urandom(TOKEN_BYTES).hex(), [])
        _remove(self._record_path)
        self._file.truncate(0)
        self._write_at(0, _placeholder(self._token))
        for size in range(GROWTH_STEP, self._size, GROWTH_STEP):
            self._file.truncate(size)
        self._file.truncate(self._size)

    def _start_from(self, token: str, done: list[Rectangle]) -> None:
        self.is_resumed = bool(done)
        self._token = token
        self._done = done
        self._next_record_time = time.monotonic() + SECONDS_BETWEEN_RECORDS
        mirrored = [piece.transposed() for piece in done] if self._job.is_symmetric else []
        self._done_earlier = Area(done + mirrored)

    def has(self, tile: Tile) -> bool:
        """Whether earlier calls wrote all of the tile's values, however they cut their own tiles."""
        return self._done_earlier.covers(Rectangle.of(tile.rows, tile.columns))

    def read(self, tile: Tile) -> NDArray[Any]:
        values = np.zeros(tile.shape, self._job.dtype)
        for row, line in enumerate(values, tile.rows.start):
            self._file.seek(self._offset(row, tile.columns.start))
            self._file.readinto(line.data)
        return values

    def write(self, tile: Tile, values: Matrix) -> None:
        self._write_lines(values, tile.rows.start, tile.columns.start, transposed=False)
        if tile.mirrored:
            self._write_lines(values, tile.columns.start, tile.rows.start, transposed=True)
        with self._state_lock:
            self._done.append(Rectangle.of(tile.rows, tile.columns))
        self._record_if_due()

    def _record_if_due(self) -> None:
        """While one thread waits for the disk, the others go on computing."""
        if time.monotonic() >= self._next_record_time and self._record_lock.acquire(blocking=False):
            try:
                self.record()
            finally:
                self._record_lock.release()

    def record(self) -> None:
        with self._state_lock:
            self._done = stacked(self._done)
            done = self._done.copy()
        os.fsync(self._file.fileno())  # the values must reach the disk before the claim that they have
        write_record(self._record_path, Record(self._job.as_recorded(), self._token, done))
        self._next_record_time = time.monotonic() + SECONDS_BETWEEN_RECORDS

    def finish(self) -> None:
        """Make it the .npy file."""
        os.fsync(self._file.fileno())  # the header must not reach the disk before the values
        self._write_at(0, self._header)
        os.fsync(self._file.fileno())
        self._file.close()  # Windows cannot rename an open file
        try:
            replace(self._values_path, self._path)
        except OSError:
            with contextlib.suppress(OSError):
                self._keep_for_resuming()
            raise
        _remove(self._record_path)

    def _keep_for_resuming(self) -> None:
        self._file = _open_or_create(self._values_path)
        self._write_at(0, _placeholder(self._token))
        self.record()

    def result(self) -> NDArray[Any]:
        """The finished file, mapped read-only. A later call can replace the file under it."""
        if not all(self._job.shape):  # an empty matrix cannot be mapped
            return np.empty(self._job.shape, self._job.dtype)
        with open(self._path, "rb", opener=open_replaceable) as file:
            return np.memmap(file, self._job.dtype, "r", len(self._header), self._job.shape)

    def discard(self) -> None:
        self._file.close()
        _remove(self._record_path)
        _remove(self._values_path)

    def close(self) -> None:
        """Leave it for a later call, unless nothing was ever written."""
        if self._file.closed:
            return
        is_empty = self._size_on_disk() == 0
        self._file.close()
        if is_empty:
            _remove(self._values_path)

    def _size_on_disk(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _offset(self, row: int, column: int) -> int:
        _, width = self._job.shape
        return len(self._header) + (row * width + column) * self._job.dtype.itemsize

    def _write_lines(self, values: Matrix, top: int, left: int, transposed: bool) -> None:
        """Write the values, or their transpose, with this corner."""
        height, width = values.T.shape if transposed else values.shape
        are_consecutive = width == self._job.shape[1]
        if are_consecutive and not transposed and values.dtype == self._job.dtype:
            for first in range(0, height, LINES_AT_A_TIME):  # between which Ctrl-C is seen
                lines = np.ascontiguousarray(values[first : first + LINES_AT_A_TIME])
                self._write_at(self._offset(top + first, left), lines.data)
                self._start_writeback(self._offset(top + first, left), lines.nbytes)
            return
        room = np.empty((LINES_AT_A_TIME, width), self._job.dtype)
        for first in range(0, height, LINES_AT_A_TIME):
            some = slice(first, first + LINES_AT_A_TIME)
            lines = room[: height - first]
            tiles.store(values[:, some] if transposed else values[some], lines, transposed, False)
            for row, line in enumerate([lines] if are_consecutive else lines, top + first):
                self._write_at(self._offset(row, left), line.data)

    def _start_writeback(self, offset: int, size: int) -> None:
        """Linux then sends these bytes to the disk while the next are written, which shortens the `fsync`."""
        if hasattr(os, "posix_fadvise"):
            os.posix_fadvise(self._file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)

    def _write_at(self, offset: int, data: bytes | memoryview) -> None:
        # Plain writes report a full disk as an error, where a memory map would raise SIGBUS.
        remaining = memoryview(data).cast("B")
        while remaining:
            if hasattr(os, "pwrite"):
                n_written = os.pwrite(self._file.fileno(), remaining, offset)
            else:
                with self._state_lock:
                    self._file.seek(offset)
                    n_written = self._file.write(remaining)
            remaining = remaining[n_written:]
            offset += n_written


def _open_or_create(path: str) -> io.FileIO:
    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)  # no mode of `open` means this
    return io.FileIO(os.open(path, flags, 0o666), "r+")


def _npy_header(job: GramJob) -> bytes:
    header = io.BytesIO()
    description = {"descr": job.dtype.str, "fortran_order": False, "shape": job.shape}
    np.lib.format.write_array_header_1_0(header, description)
    return header.getvalue()


def _placeholder(token: str) -> bytes:
    """What stands where the header will be."""
    return f"kelpy: unfinished matrix {token}\n".encode()


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
