"""Samples made of members, such as pairs and sets. The base kernel sees each distinct member once."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kelpy._core.matrix import tiles
from kelpy._errors import SampleFault
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding
from kelpy.engine.selection import matrix_of
from kelpy.engine.threads import Once
from kelpy.engine.tiles import cut
from kelpy.kernels.base import Kernel
from kelpy.storage.content import freeze
from kelpy.storage.trimming import Reader, Readers
from kelpy.structures.examples import Structure, select
from kelpy.structures.flat.ranges import items_of, owner_of, starts_of
from kelpy.structures.pair import Pair

LARGEST_TABLE = 1 << 24  # base values that are kept for a whole call
MOST_SAMPLES = 1024  # on one side of a tile
OWN_TEMPORARIES = 4


class MemberCodebook(NamedTuple):
    members: Encoding[Any]  # the columns' distinct members, under the base kernel


class MemberKernel(Kernel[MemberCodebook]):
    base: Kernel[Any]
    representation: str | None
    _structure: ClassVar[Structure]  # it converts a sample to its members

    def _groups(self, samples: Samples) -> list[Sequence[Any]]:
        if self.representation is None:  # these two would otherwise be taken for examples
            samples = [list(x) if isinstance(x, Pair) or _is_series(x) else x for x in samples]
        return select(samples, self.representation, self._structure)

    def _fit_latent(self, samples: Samples, again: bool) -> None:
        distinct, _ = distinct_members(self._groups(samples))
        super()._fit_latent(distinct, again)

    def _readers(self) -> Readers:
        return (Reader(self.representation, self._structure, self.base._readers()),)


def groups_of(kernel: MemberKernel, samples: Samples) -> list[Sequence[Any]]:
    """Each sample's members, as the kernel finds them."""
    return kernel._groups(samples)


def _is_series(sample: Any) -> bool:
    return hasattr(sample, "iloc") and sample.ndim == 1


class MemberBlock(NamedTuple):
    encoding: Any
    columns: Indices
    distinct: Indices  # their members
    places: Indices  # of each column's members in turn, among those
    prepared: Once[list[tuple[slice, Any]]]  # the base kernel's blocks, which a table makes needless


class MemberEncoding(Encoding[MemberCodebook]):
    """Sample k has the members `members[starts[k]:starts[k + 1]]`, which are samples of `base`."""

    def __init__(
        self, kernel: Kernel[Any], groups: Sequence[Sequence[Any]], known: MemberCodebook | None
    ) -> None:
        self.starts = starts_of([len(group) for group in groups])
        distinct, self.members = distinct_members(groups)
        try:
            self.base = kernel._encode(distinct, None if known is None else known.members.codebook)
        except SampleFault as fault:
            at = int(np.argmax(self.members == fault.position))
            owner = owner_of(self.starts, at)
            raise type(fault)(owner, f"in its member {at - self.starts[owner]}, {fault.cause}") from None
        self.codebook = known or MemberCodebook(self.base)
        load_before = np.concatenate([[0], np.cumsum(self.base.loads[self.members])])
        self.loads = np.diff(load_before[self.starts]).clip(min=1 / MOST_SAMPLES)
        self.temporaries = OWN_TEMPORARIES + self.base.temporaries

        # Tiles would meet the same members again and again; but a few queries make only one strip of tiles.
        columns = self.codebook.members
        is_reused = known is None or self.loads.sum() > 1
        self.table: Once[Matrix | None] | None = None
        if is_reused and len(self.base) * len(columns) <= LARGEST_TABLE:
            self.table = Once(functools.partial(_whole_table, self.base, columns), threaded=True)

    def members_of(self, samples: Indices) -> Indices:
        """These samples' members, end to end."""
        return self.members[items_of(self.starts, samples)]

    def membership(self, weights: Vector) -> Any:
        """A CSR matrix from the distinct members to the samples. `weights` has one for each of `members`."""
        from scipy import sparse

        matrix = sparse.csr_matrix(
            (weights, self.members, self.starts), (len(self), len(self.base)), copy=True
        )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def prepare(self, columns: Indices) -> MemberBlock:
        distinct, places = np.unique(self.members_of(columns), return_inverse=True)
        base = self.base
        blocks = Once(lambda: [(part, base.prepare(distinct[part])) for part in cut(base.loads[distinct])])
        return MemberBlock(self, columns, distinct, places, blocks)

    def base_tiles(
        self, rows: Indices, block: MemberBlock, use_table: bool = True
    ) -> Iterator[tuple[slice, slice, Matrix]]:
        """The base values of the members `rows` against the block's distinct ones, piece by piece."""
        table = None
        if use_table and self.table is not None and block.encoding.base is self.codebook.members:
            table = self.table()
        for strip in cut(self.base.loads[rows], self.base.most_tile_load**0.5):
            if table is not None:
                yield strip, slice(None), _part_of(table, rows[strip], block.distinct)
                continue
            for part, prepared in block.prepared():
                values = np.empty((strip.stop - strip.start, part.stop - part.start))
                self.base.fill(rows[strip], prepared, values)
                yield strip, part, values

    def base_paired(self, rows: Indices, other: MemberEncoding, columns: Indices) -> Vector:
        """The base value of each two members, with repeats evaluated once."""
        if not len(rows):
            return np.empty(0)
        ours, theirs, places = _distinct_pairs(rows, columns, len(other.base))
        return self.base.paired(ours, other.base, theirs)[places]

    def base_wide(self, rows: Indices, other: MemberEncoding, columns: Indices) -> Wide:
        """As `base_paired`, with exponents."""
        if not len(rows):
            return Wide(np.empty(0))
        ours, theirs, places = _distinct_pairs(rows, columns, len(other.base))
        return self.base.wide(ours, other.base, theirs)[places]


def _distinct_pairs(rows: Indices, columns: Indices, n_columns: int) -> tuple[Indices, Indices, Indices]:
    """Their rows and their columns, and each pair's place among them."""
    codes, places = np.unique(rows * n_columns + columns, return_inverse=True)
    return *np.divmod(codes, n_columns), places


def _part_of(table: Matrix, rows: Indices, columns: Indices) -> Matrix:
    part = np.empty((len(rows), len(columns)))
    tiles.gather(table, rows, columns, part)
    return part


def _whole_table(rows: Encoding[Any], columns: Encoding[Any]) -> Matrix | None:
    try:
        return matrix_of(rows, columns)
    except OverflowError:
        return None  # its message would count members; tile by tile, the engine names the samples


def distinct_members(groups: Sequence[Sequence[Any]]) -> tuple[list[Any], Indices]:
    """The members that differ in content, and each member's place among them."""
    members = [member for group in groups for member in group]
    by_identity: dict[int, int] = {}
    by_content: dict[Hashable, int] = {}
    distinct: list[Any] = []
    met: list[Any] = []  # holding on to an object keeps its id from being reused

    def identity(value: Any) -> Hashable:
        met.append(value)
        return "object", id(value)

    for member in members:
        if id(member) in by_identity:
            continue
        place = by_content.setdefault(freeze(member, identity, convert=False), len(distinct))
        by_identity[id(member)] = place
        if place == len(distinct):
            distinct.append(member)
    return distinct, np.array([by_identity[id(member)] for member in members], np.int64)
