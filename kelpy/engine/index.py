"""A collection prepared once, for many queries."""

import copy
import operator
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from kelpy import _checks
from kelpy._core.matrix import nearest
from kelpy._errors import OVERFLOW_REMEDY, InvalidValueError, SampleOverflow
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Samples
from kelpy.engine.encoding import Encoder, Encoding
from kelpy.engine.gram import fill_array, result_array, stream
from kelpy.engine.progress import progress_bar
from kelpy.engine.threads import for_each, job, parallel_map
from kelpy.engine.tiles import Tile, TileMaker, block_of, cut, rectangle, threads_worth_starting, triangle
from kelpy.structures.collection import as_samples, count


class Index:
    """The samples Y, prepared for one kernel: what `kernel.index(Y)` returns.

    It never changes, even if the kernel's parameters do, so threads may share it. It pickles as the
    kernel and the samples, and is prepared again on loading; so leave the samples themselves unchanged.
    """

    def __init__(self, kernel: Encoder, Y: Any, n_jobs: int | None = None) -> None:
        samples = as_samples(Y, "Y")
        self._kernel, self._samples = copy.deepcopy(kernel), samples.copy()
        with job(n_jobs):
            self._columns = self._kernel._encode(self._samples, None)
            self._load = self._columns.index_load
            self._blocks = [block_of(self._columns, part) for part in cut(self._columns.loads, self._load)]
            # An empty query makes the blocks ready whatever they would put off until their first tile.
            make = TileMaker(self._kernel._encode([], self._columns))
            parallel_map(lambda block: make(Tile(slice(0, 0), block)), self._blocks)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} samples under {self._kernel!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._kernel, self._samples)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Index":
        return self

    def gram(
        self,
        X: Any,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike = np.float64,
        out: NDArray[Any] | None = None,
        progress: bool | None = None,
    ) -> NDArray[Any]:
        """The (len(X), len(Y)) matrix, as `kernel.gram(X, Y)` gives it."""
        samples = as_samples(X)
        result = result_array((count(samples), len(self)), dtype, out)
        with job(n_jobs):
            rows = self._kernel._encode(samples, self._columns)
            return fill_array(
                rows, self._columns, result, progress, rectangle(rows, self._blocks, self._load)
            )

    def nearest(
        self, X: Any, k: int = 5, *, n_jobs: int | None = None, progress: bool | None = None
    ) -> tuple[Indices, Matrix]:
        """The positions in Y of each query's `k` highest values, and those values, with the best first.

        Equal values go by position. Where Y has fewer than `k` samples, all of them are returned.
        """
        samples, k = as_samples(X), min(_checks.whole("k", k, 1), len(self))
        require_memory(48 * count(samples) * k, "keeping the nearest", "pass a lower k, or fewer queries")
        values = np.full((count(samples), k), -np.inf)
        positions = np.full(values.shape, len(self), np.int64)
        lock = threading.Lock()

        def offer(tile: Tile, scores: Matrix) -> None:
            with lock:
                nearest.offer(scores, tile.columns.start, False, values[tile.rows], positions[tile.rows])
                if tile.mirrored:
                    nearest.offer(
                        scores, tile.rows.start, True, values[tile.columns], positions[tile.columns]
                    )

        with job(n_jobs):
            rows, plan = self._plan_nearest(samples)
            stream(rows, self._columns, offer, plan=plan, progress=progress)
        order = np.lexsort((positions, -values))
        return np.take_along_axis(positions, order, 1), np.take_along_axis(values, order, 1)

    def _plan_nearest(self, samples: Samples) -> tuple[Encoding, Iterable[Tile]]:
        """Y against itself needs one triangle only."""
        own = self._samples
        alike = isinstance(own, list) and isinstance(samples, list) and len(own) == len(samples)
        if alike and all(map(operator.is_, samples, own)):
            return self._columns, triangle(self._columns)
        rows = self._kernel._encode(samples, self._columns)
        return rows, rectangle(rows, self._blocks, self._load)

    def dot(
        self, X: Any, weights: ArrayLike, *, n_jobs: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """`gram(X) @ weights`, a tile at a time. `weights` is a vector or a matrix, with len(Y) rows."""
        samples, weights = as_samples(X), np.asarray(weights, np.float64)
        if weights.ndim not in (1, 2) or len(weights) != len(self):
            raise InvalidValueError(
                f"weights must have the shape ({len(self)},) or ({len(self)}, k): {weights.shape}"
            )
        if not np.isfinite(weights).all():
            raise InvalidValueError("weights must be finite")
        shape = (count(samples), *weights.shape[1:])
        require_memory(8 * np.prod(shape, dtype=float), "the product", "pass fewer queries at a time")
        result = np.zeros(shape)
        with job(n_jobs), progress_bar(len(result) * len(self), progress) as advance:
            rows = self._kernel._encode(samples, self._columns)
            make = TileMaker(rows)

            def add_strip(strip: slice) -> None:  # one thread adds a strip's tiles, in one order
                for block in self._blocks:
                    tile = Tile(strip, block)
                    result[strip] += make(tile) @ weights[block.columns]
                    advance(tile.n_cells)

            strips = cut(rows.loads, 0.5 / self._load)
            for_each(add_strip, strips, min(len(strips), threads_worth_starting(rows, self._columns)))
        if not np.isfinite(result).all():
            position = np.argwhere(~np.isfinite(result))[0, 0]
            raise SampleOverflow(position, f"its weighted sum does not fit float64: {OVERFLOW_REMEDY}")
        return result
