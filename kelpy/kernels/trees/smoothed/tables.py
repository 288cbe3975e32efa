"""Tables of σ between the kinds of some row nodes and those of some column nodes, key by key."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from kelpy._core.matrix import tiles
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.threads import parallel_map
from kelpy.structures.flat.trees import FlatTrees

UNGRADED = -1
PATCH = 512  # kinds on each side of what one thread computes at a time


class Scores(Protocol):
    """σ between the nodes of some trees.

    Nodes of one *kind* have the same σ with any other. Each kind has a *key*, and σ is 0 between different
    keys. Within a key that is not *graded*, σ is 1.
    """

    kinds: Numbers  # of each node
    keys: Numbers  # of each kind, or -1 for one that no node has
    graded: NDArray[np.bool_]  # for each key
    is_small: bool  # whether blocks may keep the vectors of all their nodes
    most_paired: float  # matches in a pair of trees, beyond which a table is quicker than `paired`

    def extended(self, trees: FlatTrees) -> Self:
        """The scores of other trees, whose kinds and keys are numbered alike."""

    def table(self, rows: Numbers, columns: Numbers, out: Matrix, kept: dict[int, Matrix]) -> None:
        """σ between sorted, distinct kinds of one key. `kept` may keep what the columns need."""

    def paired(self, rows: Numbers, columns: Numbers) -> Vector:
        """σ between the kinds rows[k] and columns[k], which have one key."""


class ByKey:
    """The distinct kinds of some nodes, those of graded keys only, sorted by key and then by kind."""

    def __init__(self, node_kinds: Numbers, scores: Scores) -> None:
        node_keys = scores.keys[node_kinds]
        graded = np.flatnonzero(scores.graded[node_keys])
        n_kinds = max(1, len(scores.keys))
        codes = node_keys[graded].astype(np.int64) * n_kinds + node_kinds[graded]
        distinct, places = np.unique(codes, return_inverse=True)
        keys, kinds = np.divmod(distinct, n_kinds)
        self.kinds: Numbers = kinds.astype(np.int32)
        self.places = np.full(len(node_kinds), UNGRADED)  # of each node's kind among those
        self.places[graded] = places

        part_keys, starts = np.unique(keys, return_index=True)
        bounds = itertools.pairwise([*starts.tolist(), len(keys)])
        self.parts = dict(zip(part_keys.tolist(), itertools.starmap(slice, bounds), strict=True))
        self.ranks: Numbers = np.zeros(len(node_kinds), np.int32)  # of each node's kind within its key's part
        self.ranks[graded] = (np.arange(len(keys)) - keys.searchsorted(keys))[places]
        self.vectors: dict[int, Matrix] = {}  # of each part, by its first kind

    @classmethod
    def of_all_kinds(cls, node_kinds: Numbers, scores: Scores) -> ByKey:
        """Its `places` and `ranks` go by kind, not by node."""
        present = np.flatnonzero(np.bincount(node_kinds, minlength=len(scores.keys))).astype(np.int32)
        by_key = cls(present, scores)
        places = np.full(len(scores.keys), UNGRADED)
        ranks = np.zeros(len(scores.keys), np.int32)
        places[present] = by_key.places
        ranks[present] = by_key.ranks
        by_key.places = places
        by_key.ranks = ranks
        return by_key

    def kinds_of(self, key: int) -> Numbers:
        return self.kinds[self.parts[key]]

    def keys_shared_with(self, other: ByKey) -> list[int]:
        return [key for key in self.parts if key in other.parts]

    def table_size(self, other: ByKey) -> int:
        return sum(len(self.kinds_of(key)) * len(other.kinds_of(key)) for key in self.keys_shared_with(other))


class Table(NamedTuple):
    sigmas: Vector
    offsets: Indices  # where the row of each of the rows' nodes starts, or UNGRADED


def tile_table(scores: Scores, ours: ByKey, theirs: ByKey, kept: dict[int, Matrix]) -> Table:
    """For one tile, on its own thread."""
    table, parts = _laid_out(ours, theirs)
    for key, part in parts.items():
        scores.table(ours.kinds_of(key), theirs.kinds_of(key), part, kept)
    return table


def whole_table(scores: Scores, ours: ByKey, theirs: ByKey, keeps_vectors: bool) -> Table:
    """For all the tiles, on threads. If the two sides are one object, a triangle is computed and mirrored."""
    table, parts = _laid_out(ours, theirs)
    is_symmetric = ours is theirs
    kept: dict[int, Matrix] = {}

    def compute(patch: tuple[int, slice, slice]) -> None:
        key, rows, columns = patch
        sigmas = np.empty(parts[key][rows, columns].shape)
        row_kinds = ours.kinds_of(key)[rows]
        scores.table(row_kinds, theirs.kinds_of(key)[columns], sigmas, kept if keeps_vectors else {})
        tiles.store(sigmas, parts[key][rows, columns], False, False)
        if is_symmetric and rows != columns:
            tiles.store(sigmas, parts[key][columns, rows], True, False)

    patches = [(key, *patch) for key, part in parts.items() for patch in _patches(part, is_symmetric)]
    parallel_map(compute, patches)
    return table


def _patches(part: Matrix, is_symmetric: bool) -> Iterator[tuple[slice, slice]]:
    height, width = part.shape
    for top in range(0, height, PATCH):
        for left in range(top if is_symmetric else 0, width, PATCH):
            yield slice(top, top + PATCH), slice(left, left + PATCH)


def _laid_out(ours: ByKey, theirs: ByKey) -> tuple[Table, dict[int, Matrix]]:
    """An unfilled table, and each key's part of it."""
    size = ours.table_size(theirs)
    require_memory(8 * size, "the similarities between two trees' words", "split such large trees")
    sigmas = np.empty(size)
    offsets = np.full(len(ours.kinds) + 1, UNGRADED, np.int64)  # the place UNGRADED finds the last one
    parts = {}
    start = 0
    for key in ours.keys_shared_with(theirs):
        width = len(theirs.kinds_of(key))
        stop = start + len(ours.kinds_of(key)) * width
        parts[key] = sigmas[start:stop].reshape(-1, width)
        offsets[ours.parts[key]] = np.arange(start, stop, width)
        start = stop
    return Table(sigmas, offsets[ours.places]), parts
