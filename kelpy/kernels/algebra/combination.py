"""What sums and products of kernels share."""

from __future__ import annotations

import copy
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._parameters import Domain, SpecForm
from kelpy._types import Indices, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, Sides
from kelpy.kernels.base import KERNEL, Kernel


class _SomeKernels(Domain):
    spec_form = SpecForm.KERNELS

    def checked(self, name: str, value: object) -> list[Kernel[Any]]:
        if not isinstance(value, list | tuple) or not value:
            raise InvalidValueError(f"{name} must be a list of one or more kernels, not {value!r}")
        return [KERNEL.checked(f"each of the {name}", kernel) for kernel in value]


KERNELS = _SomeKernels()


def encode_each(
    kernels: Sequence[Kernel[Any]], samples: Samples, codebooks: list[Any] | None
) -> list[Encoding[Any]]:
    codebooks = codebooks or [None] * len(kernels)
    return [kernel._encode(samples, own) for kernel, own in zip(kernels, codebooks, strict=True)]


class Combination(Encoding[list[Any]]):
    """Its codebook and its blocks are lists of its parts'."""

    def __init__(self, parts: list[Encoding[Any]]) -> None:
        self.parts = parts
        self.codebook = [part.codebook for part in parts]
        self.loads = functools.reduce(np.maximum, [part.loads for part in parts])
        self.index_load = min(part.index_load for part in parts)
        self.least_tile_load = min(part.least_tile_load for part in parts)
        self.most_tile_load = max(part.most_tile_load for part in parts)
        # The neediest part fills `out` before the spare tile exists, so depth alone costs no memory.
        self.order = sorted(range(len(parts)), key=lambda k: -parts[k].temporaries)
        first, *rest = (parts[k].temporaries for k in self.order)
        self.temporaries = max([first, *(own + 1 for own in rest)])

    def prepare(self, columns: Indices) -> list[Any]:
        return [part.prepare(columns) for part in self.parts]

    def each_paired(self, rows: Indices, other: Self, columns: Indices) -> list[Vector]:
        both = zip(self.parts, other.parts, strict=True)
        return [ours.paired(rows, theirs, columns) for ours, theirs in both]

    def each_wide(self, rows: Indices, other: Self, columns: Indices) -> list[Wide]:
        both = zip(self.parts, other.parts, strict=True)
        return [ours.wide(rows, theirs, columns) for ours, theirs in both]

    def shortcut(self, columns: Self) -> Sides | None:
        both = [Sides(*pair) for pair in zip(self.parts, columns.parts, strict=True)]
        quicker = [sides.rows.shortcut(sides.columns) or sides for sides in both]
        if quicker == both:
            return None
        rows = self._over([sides.rows for sides in quicker])
        return Sides(rows, rows if columns is self else columns._over([sides.columns for sides in quicker]))

    def _over(self, parts: list[Encoding[Any]]) -> Self:
        twin = copy.copy(self)
        Combination.__init__(twin, parts)
        return twin
