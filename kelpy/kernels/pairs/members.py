"""Samples made of members, such as pairs and sets. The base kernel sees each distinct member once."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import SampleFault
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import fill_array
from kelpy.engine.threads import Once
from kelpy.engine.tiles import cut
from kelpy.kernels.base import Kernel
from kelpy.kernels.features import items_of, starts_of
from kelpy.storage.content import freeze

LARGEST_TABLE = 1 << 24  # base values that are kept for a whole call


class MemberKernel(Kernel):
    base: Kernel

    def _members(self, sample: Any, position: int) -> Sequence[Any]:
        raise NotImplementedError

    def _groups(self, samples: Samples) -> list[Sequence[Any]]:
        return [self._members(sample, position) for position, sample in enumerate(samples)]

    def _fit_latent(self, samples: Samples) -> None:
        super()._fit_latent(distinct_members(self._groups(samples))[0])


class MemberBlock(NamedTuple):
    encoding: Any
    columns: Indices
    distinct: Indices  # their members
    places: Indices  # of each column's members in turn, among those
    prepared: Once[list[tuple[slice, Any]]]  # the base kernel's blocks, which a table makes needless


class MemberEncoding(Encoding):
    """Sample k has the members `members[starts[k]:starts[k + 1]]`, which are samples of `base`."""

    def __init__(self, kernel: Kernel, groups: Sequence[Sequence[Any]], reference: Any) -> None:
        self.starts = starts_of([len(group) for group in groups])
        distinct, self.members = distinct_members(groups)
        theirs = None if reference is None else reference.base
        try:
            self.base: Encoding = kernel._encode(distinct, theirs)
        except SampleFault as fault:
            at = int(np.argmax(self.members == fault.position))
            owner = int(self.starts.searchsorted(at, "right")) - 1
            raise type(fault)(owner, f"in its member {at - self.starts[owner]}, {fault.cause}") from None
        before = np.concatenate([[0], np.cumsum(self.base.loads[self.members])])
        self.loads = np.maximum(np.diff(before[self.starts]), 1 / 1024)
        self.temporaries = 4 + self.base.temporaries

        # Tiles would meet the same members again and again; but a few queries make only one strip of tiles.
        self.table_columns = self.base if theirs is None else theirs
        wanted = theirs is None or self.loads.sum() > 1
        fits = len(self.base) * len(self.table_columns) <= LARGEST_TABLE
        compute = functools.partial(_whole_table, self.base, self.table_columns)
        self.table: Once[Matrix | None] = Once(compute if wanted and fits else lambda: None, threaded=True)

    def members_of(self, samples: Indices) -> Indices:
        """These samples' members, end to end."""
        return self.members[items_of(self.starts, samples)]

    def prepare(self, columns: Indices) -> MemberBlock:
        distinct, places = np.unique(self.members_of(columns), return_inverse=True)
        base = self.base
        blocks = Once(lambda: [(part, base.prepare(distinct[part])) for part in cut(base.loads[distinct])])
        return MemberBlock(self, columns, distinct, places, blocks)

    def base_tiles(
        self, rows: Indices, block: MemberBlock, use_table: bool = True
    ) -> Iterator[tuple[slice, slice, Matrix]]:
        """The base values of the members `rows` against the block's distinct ones, piece by piece."""
        table = self.table() if use_table and block.encoding.base is self.table_columns else None
        for strip in cut(self.base.loads[rows]):
            if table is not None:
                yield strip, slice(None), _part_of(table, rows[strip], block.distinct)
                continue
            for part, prepared in block.prepared():
                values = np.empty((strip.stop - strip.start, part.stop - part.start))
                self.base.fill(rows[strip], prepared, values)
                yield strip, part, values

    def base_paired(self, rows: Indices, other: MemberEncoding, columns: Indices) -> Vector:
        """The base value of each two members, with repeats evaluated once."""
        codes, places = np.unique(rows * len(other.base) + columns, return_inverse=True)
        ours, theirs = np.divmod(codes, max(1, len(other.base)))
        return self.base.paired(ours, other.base, theirs)[places] if len(codes) else np.empty(0)


def _part_of(table: Matrix, rows: Indices, columns: Indices) -> Matrix:
    """Where the columns are a good part of the table, two `take`s are several times quicker than `ix_`."""
    if 8 * len(columns) < table.shape[1]:
        return table[np.ix_(rows, columns)]
    return table.take(rows, axis=0).take(columns, axis=1)


def _whole_table(rows: Encoding, columns: Encoding) -> Matrix | None:
    try:
        return fill_array(rows, columns, np.empty((len(rows), len(columns))))
    except OverflowError:
        return None  # its message would count members; tile by tile, the engine names the samples


def distinct_members(groups: Sequence[Sequence[Any]]) -> tuple[list[Any], Indices]:
    """The members that differ in content, and each member's place among them."""
    members = [member for group in groups for member in group]
    by_identity: dict[int, int] = {}
    by_content: dict[Hashable, int] = {}
    distinct, met = list[Any](), list[Any]()  # holding on to what is met keeps its id from being reused

    def identity(value: Any) -> Hashable:
        met.append(value)
        return "object", id(value)

    for member in members:
        if id(member) not in by_identity:
            place = by_identity[id(member)] = by_content.setdefault(
                freeze(member, identity, False), len(distinct)
            )
            distinct += [member] * (place == len(distinct))
    return distinct, np.array([by_identity[id(member)] for member in members], np.int64)
