"""Kernels on pairs. For the pairs a and b, kᵢⱼ is base(aᵢ, bⱼ)."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kelpy import _checks
from kelpy._errors import SampleError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.kernels.base import Kernel, checked_kernel
from kelpy.kernels.pairs.members import MemberBlock, MemberEncoding, MemberKernel
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree

# k(i, j) makes a new array of kᵢⱼ, so a formula asks only for those that it needs.
BaseValues = Callable[[int, int], Matrix]
Formula = Callable[[BaseValues], Matrix]


class PairKernel(MemberKernel):
    """With `intra_pair`, ``base(a₁, a₂) base(b₁, b₂)`` is added."""

    intra_pair = False

    def __init__(self, base: Kernel, *, intra_pair: bool = False) -> None:
        self.base, self.intra_pair = base, intra_pair

    def _formula(self) -> Formula:
        raise NotImplementedError

    def _members(self, sample: Any, position: int) -> tuple[Any, ...]:
        listed = isinstance(sample, tuple | list) and not is_tree(sample)
        listed = listed or (isinstance(sample, np.ndarray) and sample.ndim > 0)
        if isinstance(sample, Pair) or (listed and len(sample) == 2):
            return tuple(sample)
        what = f"{len(sample)} items" if listed else f"this {type(sample).__name__}"
        raise SampleError(position, f"expected a pair (a 2-tuple or a Pair), not {what}")

    def _encode(self, samples: Samples, reference: Any) -> _Pairs:
        formula, intra_pair = self._formula(), _checks.flag("intra_pair", self.intra_pair)
        pairs = self._groups(samples)
        return _Pairs(checked_kernel("base", self.base), pairs, reference, formula, intra_pair)


class PreferenceKernel(PairKernel):
    """``k₁₁ + k₂₂ - k₁₂ - k₂₁``: for learning which member of a pair is the better."""

    _spec_type = "preference"

    def __init__(self, base: Kernel) -> None:
        self.base = base

    def _formula(self) -> Formula:
        return lambda k: (k(0, 0) - k(0, 1)) + (k(1, 1) - k(1, 0))


class UncrossedPairwiseSumKernel(PairKernel):
    """``k₁₁ + k₂₂``. `intra_pair` adds ``base(a₁, a₂) base(b₁, b₂)``."""

    _spec_type = "uncrossedPairwiseSum"

    def _formula(self) -> Formula:
        return lambda k: k(0, 0) + k(1, 1)


class UncrossedPairwiseProductKernel(PairKernel):
    """``k₁₁ k₂₂``. `intra_pair` adds ``base(a₁, a₂) base(b₁, b₂)``."""

    _spec_type = "uncrossedPairwiseProduct"

    def _formula(self) -> Formula:
        return lambda k: k(0, 0) * k(1, 1)


class PairwiseSumKernel(PairKernel):
    """``k₁₁ + k₂₂ + k₁₂ + k₂₁``. `intra_pair` adds ``base(a₁, a₂) base(b₁, b₂)``."""

    _spec_type = "pairwiseSum"

    def _formula(self) -> Formula:
        return lambda k: k(0, 0) + k(1, 1) + k(0, 1) + k(1, 0)


class PairwiseProductKernel(PairKernel):
    """``k₁₁ k₂₂ + k₁₂ k₂₁``. `intra_pair` adds ``base(a₁, a₂) base(b₁, b₂)``."""

    _spec_type = "pairwiseProduct"

    def _formula(self) -> Formula:
        return lambda k: k(0, 0) * k(1, 1) + k(0, 1) * k(1, 0)


class BestPairwiseAlignmentKernel(PairKernel):
    """``log(exp(c k₁₁ k₂₂) + exp(c k₁₂ k₂₁)) / c``, a soft maximum. It is not always positive semidefinite.

    `intra_pair` adds ``base(a₁, a₂) base(b₁, b₂)``.
    """

    _spec_type, _not_in_kelp = "bestPairwiseAlignment", ("c",)

    def __init__(self, base: Kernel, *, intra_pair: bool = False, c: float = 100) -> None:
        self.base, self.intra_pair, self.c = base, intra_pair, c

    def _formula(self) -> Formula:
        return functools.partial(_soft_maximum, _checks.positive("c", self.c))


def _soft_maximum(c: float, k: BaseValues) -> Matrix:
    straight, crossed = k(0, 0) * k(1, 1), k(0, 1) * k(1, 0)
    return np.maximum(straight, crossed) + np.log1p(np.exp(-c * abs(straight - crossed))) / c


class _Pairs(MemberEncoding):
    def __init__(
        self, base: Kernel, pairs: list[Sequence[Any]], reference: Any, formula: Formula, intra_pair: bool
    ) -> None:
        super().__init__(base, pairs, reference)
        self.formula, self.ends = formula, self.members.reshape(-1, 2).T
        self.intra = self.base_paired(self.ends[0], self, self.ends[1]) if intra_pair else None

    def fill(self, rows: Indices, block: MemberBlock, out: Matrix) -> None:
        distinct, places = np.unique(self.members_of(rows), return_inverse=True)
        table = np.empty((len(distinct), len(block.distinct)))
        for strip, part, values in self.base_tiles(distinct, block):
            table[strip, part] = values
        sides = [table.take(block.places[j::2], axis=1) for j in (0, 1)]
        for top in range(0, len(rows), 64):  # the formula's temporaries stay in the cache
            out[top : top + 64] = self.formula(
                functools.partial(_gather, sides, places[2 * top : 2 * top + 128])
            )
        if self.intra is not None:
            out += np.outer(self.intra[rows], block.encoding.intra[block.columns])

    def paired(self, rows: Indices, other: _Pairs, columns: Indices) -> Vector:
        values = self.formula(
            lambda i, j: self.base_paired(self.ends[i, rows], other, other.ends[j, columns])
        )
        if self.intra is not None and other.intra is not None:
            values += self.intra[rows] * other.intra[columns]
        return values


def _gather(sides: list[Matrix], places: Indices, i: int, j: int) -> Matrix:
    return sides[j].take(places[i::2], axis=0)
