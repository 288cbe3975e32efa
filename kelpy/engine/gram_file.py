"""The Gram matrix as a .npy file of any size, which an interrupted call resumes.

The values go to "K.npy.partial", which has no .npy header until it is complete, so nothing can load it.
"K.npy.progress" lists the rectangles that are safely on the disk. docs/large.md gives its format.
"""

import contextlib
import errno
import io
import json
import os
import shutil
import threading
import time
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import FormatError, InvalidValueError
from kelpy._files.atomic import replacing
from kelpy._memory import format_bytes
from kelpy._types import Matrix, PathLike
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import stream
from kelpy.engine.tiles import Tile, TileMaker, all_tiles

RECORD_FORMAT, RECORD_VERSION = "kelpy gram progress", 1
SECONDS_BETWEEN_RECORDS = 0.5


def checked_path(out: PathLike) -> str:
    if not os.fspath(out).lower().endswith(".npy"):
        raise InvalidValueError(f"out must be an array or the path of a .npy file, not {os.fspath(out)!r}")
    if os.path.isdir(out):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(out))
    if not os.path.isdir(folder := os.path.dirname(os.path.realpath(out))):
        raise FileNotFoundError(errno.ENOENT, "No such folder", folder)
    return os.path.realpath(out)


def require_space(path: str, shape: tuple[int, int], dtype: np.dtype[Any]) -> None:
    needed = shape[0] * shape[1] * dtype.itemsize
    with contextlib.suppress(FileNotFoundError):
        partial = os.stat(f"{path}.partial")
        needed -= 512 * partial.st_blocks if hasattr(partial, "st_blocks") else partial.st_size
    if needed > (free := shutil.disk_usage(os.path.dirname(path)).free):
        cause = f"The matrix needs {format_bytes(needed)} more disk space, and {format_bytes(free)} is free"
        raise OSError(errno.ENOSPC, cause, path)


def fill_file(
    rows: Encoding,
    columns: Encoding,
    path: str,
    dtype: np.dtype[Any],
    fingerprint: str,
    progress: bool | None,
) -> NDArray[Any]:
    """Write the matrix, and return it mapped read-only. `fingerprint` stands for the kernel and the data."""
    with _locked(f"{path}.partial") as file:
        partial = _PartialFile(file, path, (len(rows), len(columns)), dtype, fingerprint)
        if not (partial.resume() and _still_agrees(partial, rows, columns)):
            partial.restart()
        try:
            single = dtype.itemsize == 4
            stream(rows, columns, partial.write, single=single, progress=progress, is_done=partial.has)
        except OverflowError:
            partial.discard()  # the same call would fail again
            raise
        except BaseException:
            with contextlib.suppress(OSError):  # on a full disk, the last record stands
                partial.record()
            raise
        partial.finish()
    return np.load(path, mmap_mode="r" if len(rows) and len(columns) else None)


def _still_agrees(partial: "_PartialFile", rows: Encoding, columns: Encoding) -> bool:
    """Compute one finished tile again: a user's function may depend on what no fingerprint can see."""
    for tile in all_tiles(rows, columns):
        if partial.has(tile):
            return np.array_equal(TileMaker(rows)(tile).astype(partial.dtype), partial.read(tile))
    return False


@contextlib.contextmanager
def _locked(path: str) -> Iterator[io.FileIO]:
    with io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666), "r+") as file:
        if os.name == "posix":
            import fcntl

            busy = BlockingIOError(errno.EAGAIN, "Another call is writing this matrix", path)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise busy from None
            except OSError:
                pass  # some network file systems have no locks
            if not (os.path.exists(path) and os.path.samestat(os.fstat(file.fileno()), os.stat(path))):
                raise busy  # it finished, and renamed the file, between our open and our lock
        try:
            yield file
        finally:
            if not file.closed and os.fstat(file.fileno()).st_size == 0:
                with contextlib.suppress(OSError):
                    os.remove(path)


class _PartialFile:
    def __init__(
        self, file: io.FileIO, path: str, shape: tuple[int, int], dtype: np.dtype[Any], fingerprint: str
    ) -> None:
        self._file, self._path, self._shape, self.dtype = file, path, shape, dtype
        self._job = {"fingerprint": fingerprint, "shape": list(shape), "dtype": dtype.str}
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(
            header, {"descr": dtype.str, "fortran_order": False, "shape": shape}
        )
        self._header = header.getvalue()
        self._size = len(self._header) + shape[0] * shape[1] * dtype.itemsize
        self._lock, self._recording, self._recorded = threading.Lock(), threading.Lock(), time.monotonic()
        self._token = ""  # stands in the file too, and ties the record to it
        self._done: dict[tuple[int, int], list[tuple[int, int]]] = {}  # columns -> ranges of rows

    def resume(self) -> bool:
        record = _read_record(f"{self._path}.progress")
        if (
            record is None
            or record["job"] != self._job
            or os.fstat(self._file.fileno()).st_size != self._size
        ):
            return False
        self._token = record["token"]
        for top, bottom, left, right in record["done"]:
            self._done.setdefault((left, right), []).append((top, bottom))
        return self._file.read(len(self._placeholder())) == self._placeholder()

    def restart(self) -> None:
        self._token, self._done = os.urandom(16).hex(), {}
        self._file.truncate(0)
        self._write_at(0, self._placeholder())
        self._file.truncate(self._size)
        self.record()

    def _placeholder(self) -> bytes:
        return f"kelpy: unfinished matrix {self._token}\n".encode()

    def has(self, tile: Tile) -> bool:
        ranges = self._done.get((tile.columns.start, tile.columns.stop), ())
        return any(top <= tile.rows.start and tile.rows.stop <= bottom for top, bottom in ranges)

    def _offset(self, row: int, column: int) -> int:
        return len(self._header) + (row * self._shape[1] + column) * self.dtype.itemsize

    def _write_at(self, offset: int, data: Any) -> None:
        # Plain writes report a full disk as an error, where a memory map would raise SIGBUS.
        view = memoryview(data).cast("B")
        while view:
            if hasattr(os, "pwrite"):
                written = os.pwrite(self._file.fileno(), view, offset)
            else:
                with self._lock:
                    self._file.seek(offset)
                    written = self._file.write(view)
            view, offset = view[written:], offset + written

    def read(self, tile: Tile) -> NDArray[Any]:
        values = np.zeros(tile.shape, self.dtype)
        for row, line in enumerate(values, tile.rows.start):
            self._file.seek(self._offset(row, tile.columns.start))
            self._file.readinto(line.data)
        return values

    def write(self, tile: Tile, values: Matrix) -> None:
        pieces = [(values, tile.rows.start, tile.columns.start)]
        if tile.mirrored:
            pieces.append((values.T, tile.columns.start, tile.rows.start))
        for piece, top, left in pieces:
            for row, line in enumerate(np.ascontiguousarray(piece, self.dtype), top):
                self._write_at(self._offset(row, left), line)
        with self._lock:
            key = tile.columns.start, tile.columns.stop
            self._done[key] = _merged([*self._done.get(key, ()), (tile.rows.start, tile.rows.stop)])
        if time.monotonic() > self._recorded + SECONDS_BETWEEN_RECORDS and self._recording.acquire(False):
            try:
                self.record()
            finally:
                self._recording.release()

    def record(self) -> None:
        with self._lock:
            done = [[*rows, *columns] for columns, ranges in self._done.items() for rows in ranges]
        os.fsync(self._file.fileno())  # the values must reach the disk before the claim that they have
        record = {"format": RECORD_FORMAT, "version": RECORD_VERSION}
        record |= {"job": self._job, "token": self._token, "done": done}
        with replacing(f"{self._path}.progress") as file:
            file.write(json.dumps(record | {"checksum": _checksum(record)}).encode())
        self._recorded = time.monotonic()

    def finish(self) -> None:
        os.fsync(self._file.fileno())
        self._write_at(0, self._header)
        os.fsync(self._file.fileno())
        self._release()
        os.replace(f"{self._path}.partial", self._path)
        with contextlib.suppress(FileNotFoundError):
            os.remove(f"{self._path}.progress")

    def discard(self) -> None:
        self._release()
        os.remove(f"{self._path}.progress")
        os.remove(f"{self._path}.partial")

    def _release(self) -> None:
        if os.name != "posix":  # Windows cannot rename an open file; elsewhere, keep the lock to the end
            self._file.close()


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged


def _checksum(record: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(record, sort_keys=True).encode())


def _read_record(path: str) -> dict[str, Any] | None:
    cause = "the progress record is corrupt"
    try:
        with open(path, "rb") as file:
            record = json.load(file)
        if record["format"] == RECORD_FORMAT and record["version"] > RECORD_VERSION:
            cause = f"the progress record has version {record['version']}, which needs a newer kelpy"
        elif record.pop("checksum") == _checksum(record):
            return record
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise FormatError(path, None, f"{cause}: delete it to start afresh")
