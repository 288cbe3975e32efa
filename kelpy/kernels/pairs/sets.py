"""The kernel on collections, such as a document's sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kelpy import _checks
from kelpy._errors import SampleError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.tiles import cut
from kelpy.kernels.base import Kernel, checked_kernel
from kelpy.kernels.features import starts_of
from kelpy.kernels.pairs.members import MemberBlock, MemberEncoding, MemberKernel
from kelpy.structures.collection import as_list, as_samples
from kelpy.structures.pair import Pair

MANY_MEMBER_PAIRS = 1024  # from this many pairs of members, two sets are compared as a tile


class SetKernel(MemberKernel):
    """The sum of the base kernel over all pairs of members, or with `average` their mean.

    Each sample is a collection of the base kernel's samples. An empty one gives 0.
    """

    _spec_type = "set"

    def __init__(self, base: Kernel, *, average: bool = False) -> None:
        self.base, self.average = base, average

    def _encode(self, samples: Samples, reference: Any) -> _Sets:
        base, average = checked_kernel("base", self.base), _checks.flag("average", self.average)
        return _Sets(base, self._groups(samples), reference, average)

    def _members(self, sample: Any, position: int) -> list[Any]:
        if isinstance(sample, set | frozenset | Pair):
            return list(sample)
        if isinstance(sample, Iterator):
            raise SampleError(position, "an iterator can be read only once: make it a list")
        try:
            return as_list(as_samples(sample))
        except TypeError:
            cause = f"expected a collection of members, not this {type(sample).__name__}"
            raise SampleError(position, cause) from None


class _Sets(MemberEncoding):
    def __init__(self, base: Kernel, sets: list[Sequence[Any]], reference: Any, average: bool) -> None:
        super().__init__(base, sets, reference)
        self.sizes = np.diff(self.starts)
        self.weights = 1 / self.sizes.clip(min=1) if average else np.ones(len(sets))

    def _membership(self, samples: Indices, places: Indices, n_distinct: int) -> Any:
        """A sparse matrix with each distinct member's weight in each sample."""
        from scipy import sparse

        sizes = self.sizes[samples]
        weights = np.repeat(self.weights[samples], sizes)
        return sparse.csr_matrix((weights, places, starts_of(sizes)), (len(samples), n_distinct)).tocsc()

    def fill(self, rows: Indices, block: MemberBlock, out: Matrix, use_table: bool = True) -> None:
        distinct, places = np.unique(self.members_of(rows), return_inverse=True)
        ours = self._membership(rows, places, len(distinct))
        theirs = block.encoding._membership(block.columns, block.places, len(block.distinct))
        out[:] = 0
        for strip, part, values in self.base_tiles(distinct, block, use_table):
            out += (theirs[:, part] @ (ours[:, strip] @ values).T).T

    def paired(self, rows: Indices, other: _Sets, columns: Indices) -> Vector:
        n_pairs, values = self.sizes[rows] * other.sizes[columns], np.empty(len(rows))
        for k in np.flatnonzero(n_pairs >= MANY_MEMBER_PAIRS):
            self.fill(rows[k : k + 1], other.prepare(columns[k : k + 1]), values[None, k : k + 1], False)
        small = np.flatnonzero(n_pairs < MANY_MEMBER_PAIRS)
        for batch in (small[part] for part in cut(n_pairs[small] / 2**16)):
            owners = np.repeat(batch, n_pairs[batch])
            ranks = np.arange(len(owners)) - np.repeat(starts_of(n_pairs[batch])[:-1], n_pairs[batch])
            down, across = np.divmod(ranks, other.sizes[columns[owners]])
            ours = self.members[self.starts[rows[owners]] + down]
            theirs = other.members[other.starts[columns[owners]] + across]
            terms = self.base_paired(ours, other, theirs) * self.weights[rows[owners]]
            values[batch] = np.bincount(owners, terms * other.weights[columns[owners]], len(rows))[batch]
        return values
