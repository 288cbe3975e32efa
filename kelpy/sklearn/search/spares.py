"""Lends a search the memory of its earlier matrices, since new memory costs as much to touch as to fill."""

import contextlib
import weakref

import numpy as np

from kelpy._types import Matrix, Vector
from kelpy.engine.gram import result_array


class Spares:
    """It never holds more buffers than were in use at one time. Any thread may ask for one."""

    def __init__(self) -> None:
        self._free: list[Vector] = []

    def matrix(self, height: int, width: int) -> Matrix:
        """An unfilled matrix, whose memory comes back when it and all its views are gone."""
        buffer = self._buffer(height, width)
        # Views of this keep it alive, where those of a plain slice would hold only `buffer`.
        lent = np.frombuffer(buffer.data, count=height * width)
        weakref.finalize(lent, self._free.append, buffer)
        return lent.reshape(height, width)

    def _buffer(self, height: int, width: int) -> Vector:
        with contextlib.suppress(IndexError):
            spare = self._free.pop()
            if len(spare) >= height * width:
                return spare
            del spare  # before its successor is made
        return result_array((height, width), np.float64, None).reshape(-1)
