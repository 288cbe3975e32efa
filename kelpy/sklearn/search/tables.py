"""Kernels whose values are looked up in a matrix of all the samples. Their samples are positions in it."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding
from kelpy.engine.threads import Once, for_each
from kelpy.kernels.base import Kernel
from kelpy.kernels.features import MOST_SAMPLES, MOST_TILE_LOAD
from kelpy.kernels.parameters import nested_parts
from kelpy.sklearn.identity import key_of, latent_parts
from kelpy.sklearn.search.spares import Spares
from kelpy.structures.collection import count

STRIP_ROWS = 256  # that one thread copies at a time


def as_positions(positions: Indices) -> Samples:
    """The form in which a table takes its samples: a row for each."""
    return np.asarray(positions, np.int64)[:, None]


class Table(Kernel[None]):
    """Another kernel's values among all the samples."""

    def __init__(self, kernel: Kernel[Any], samples: Samples, spares: Spares) -> None:
        n_samples = count(samples)
        self.matrix = kernel.gram(samples, out=spares.matrix(n_samples, n_samples))
        self.encoding = Once(lambda: kernel._checked()._encode(samples, None))

    def copy_part(self, rows: Indices, columns: Indices, out: Matrix) -> None:
        """As `gram` would, but by whole rows, which memory serves faster than square tiles."""
        strips = [slice(start, start + STRIP_ROWS) for start in range(0, len(rows), STRIP_ROWS)]
        for_each(
            lambda strip: tiles.gather(self.matrix, rows[strip], columns, out[strip]), strips, len(strips)
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def __repr__(self) -> str:
        return f"<a table of {len(self.matrix):,} samples>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _encode(self, samples: Samples, codebook: None) -> _Positions:
        return _Positions(self, np.ascontiguousarray(samples, np.int64).reshape(-1))


class _Positions(Encoding[None]):
    codebook = None
    most_tile_load = MOST_TILE_LOAD

    def __init__(self, table: Table, positions: Indices) -> None:
        self.table = table
        self.positions = positions
        self.loads = np.full(len(positions), 1 / MOST_SAMPLES)

    def prepare(self, columns: Indices) -> Indices:
        return self.positions[columns]

    def fill(self, rows: Indices, block: Indices, out: Matrix) -> None:
        tiles.gather(self.table.matrix, self.positions[rows], block, out)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        return self.table.matrix[self.positions[rows], other.positions[columns]]

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        """The table has lost any value that underflows, so the kernel itself is asked."""
        whole = self.table.encoding()
        return whole.wide(self.positions[rows], whole, other.positions[columns])


class Recipe:
    """A kernel as a function of the values of its *leaves*, each of which can be a table."""

    def __init__(self, kernel: Kernel[Any]) -> None:
        self.kernel = kernel
        self.leaves: dict[str, Kernel[Any]] = {}  # by their keys
        self._assemble = self._taken_apart(kernel)

    def over(self, tables: dict[str, Table]) -> Kernel[Any]:
        """A kernel with the same values, whose samples are positions."""
        return self._assemble(tables)

    def _taken_apart(self, kernel: Kernel[Any]) -> Callable[[dict[str, Table]], Kernel[Any]]:
        if _is_leaf(kernel):
            key = key_of(kernel)
            self.leaves[key] = kernel
            return lambda tables: tables[key]
        parts = {path: self._taken_apart(part) for path, part in _kernels_in(kernel).items()}
        return lambda tables: copy.copy(kernel).set_params(
            **{path: make(tables) for path, make in parts.items()}
        )


def _kernels_in(kernel: Kernel[Any]) -> dict[str, Kernel[Any]]:
    parts = nested_parts(kernel.get_params(deep=False))
    return {path: part for path, part in parts if isinstance(part, Kernel)}


def _is_leaf(kernel: Kernel[Any]) -> bool:
    if not kernel._is_pointwise:
        return True
    # Without parameters, there is nothing to share. And normalized values always fit float64.
    parts = _kernels_in(kernel)
    has_parameters = kernel.get_params(deep=False).keys() != parts.keys()
    return not has_parameters and all(not part._is_pointwise for part in parts.values())


class Tables:
    """The tables of some recipes, which are asked for in order. It holds at most `capacity` at a time."""

    def __init__(self, recipes: Sequence[Recipe], samples: Samples, capacity: int, spares: Spares) -> None:
        self._recipes = recipes
        self._samples = samples
        self._capacity = capacity
        self._spares = spares
        self._held: dict[str, Table] = {}

    def kernel(self, step: int) -> Kernel[Any] | None:
        """That recipe's kernel over positions; or None, if it must be computed from each fold's samples."""
        recipe = self._recipes[step]
        needs_a_fit = any(any(latent_parts(leaf)) for leaf in recipe.leaves.values())
        if needs_a_fit or len(recipe.leaves) > self._capacity:
            return None
        self._make_room(step)
        try:
            for key, leaf in recipe.leaves.items():
                if key not in self._held:
                    self._held[key] = Table(leaf, self._samples, self._spares)
        except OverflowError:  # a leaf's raw values, which the whole kernel may normalize
            return None
        return self._as_one_table(recipe.over(self._held))

    def _as_one_table(self, kernel: Kernel[Any]) -> Kernel[Any]:
        """Where there is room, the leaves are combined once, and not again in each fold."""
        if isinstance(kernel, Table) or any(latent_parts(kernel)) or len(self._held) >= self._capacity:
            return kernel
        try:
            return Table(kernel, as_positions(np.arange(count(self._samples))), self._spares)
        except OverflowError:  # perhaps of a pair that no fold needs
            return kernel

    def _make_room(self, step: int) -> None:
        """Drop the tables that are not needed again, and then those that are needed last."""
        next_use = functools.partial(self._next_use, step)
        missing = self._recipes[step].leaves.keys() - self._held.keys()
        kept = sorted((key for key in self._held if next_use(key) < len(self._recipes)), key=next_use)
        self._held = {key: self._held[key] for key in kept[: self._capacity - len(missing)]}

    def _next_use(self, step: int, key: str) -> int:
        later = range(step, len(self._recipes))
        return next((k for k in later if key in self._recipes[k].leaves), len(self._recipes))
