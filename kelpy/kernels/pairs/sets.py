"""The kernel on collections, such as a document's sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._errors import InputError, InvalidTypeError
from kelpy._parameters import FLAG, NAME, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Sides, Term, span
from kelpy.engine.features import remixed
from kelpy.engine.tiles import cut
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.explaining.members import named, of_one_member, of_two_members, score_of_members
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, combined
from kelpy.kernels.explicit.shortcut import through_features
from kelpy.kernels.pairs.members import MemberBlock, MemberCodebook, MemberEncoding, MemberKernel
from kelpy.kernels.parameters import registered
from kelpy.structures.collection import as_list, as_samples
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import Structure
from kelpy.structures.flat.ranges import lengths_of, owners_of, starts_of
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree

MANY_MEMBER_PAIRS = 1024  # from this many pairs of members, two sets are compared as a tile
MEMBER_PAIRS_IN_A_BATCH = 1 << 16


def _is_set(part: Any) -> bool:
    return isinstance(part, list | tuple | set | frozenset | Dataset) and not is_tree(part)


def _as_set(sample: Any) -> list[Any]:
    if isinstance(sample, set | frozenset | Pair):
        return list(sample)
    if isinstance(sample, Iterator):
        raise InvalidTypeError("an iterator can be read only once: make it a list")
    try:
        return as_list(as_samples(sample))
    except (InputError, TypeError):
        raise InvalidTypeError(
            f"expected a collection of members, not this {type(sample).__name__}"
        ) from None


@registered("SetKernel", spec="set")
class SetKernel(MemberKernel):
    """Compares two collections, such as two documents' sentences, by all the pairs of their members.

    ``K(A, B) = Σ base(a, b)``, over the members a of A and b of B

    An empty collection gives 0.

    Parameters
    ----------
    base : Kernel
        The kernel on the members. A sample is a collection of its samples.
    average : bool, default False
        Whether to divide by the number of pairs.
    representation : str, optional
        The part of each example that holds the collection. By default, a sample is the collection itself,
        or an example with only one list, tuple or set.

    References
    ----------
    Haussler (1999). Convolution kernels on discrete structures.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SetKernel(kelpy.SubTreeKernel(lam=1)).value(["(N cat)", "(N dog)"], ["(N cat)"])
    2.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    average: bool = parameter(FLAG, default=False)
    representation: str | None = parameter(NAME, default=None, added_later=True)

    _structure = Structure("collection", _is_set, _as_set)

    def _encode(self, samples: Samples, codebook: MemberCodebook | None) -> _Sets:
        return _Sets(self.base, self._groups(samples), codebook, self.average)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        """Between large sets, each of x's members is explained against all of y's together."""
        ours, theirs = map(named, self._groups([x, y]))
        n_pairs = len(ours) * len(theirs)
        if n_pairs >= MANY_MEMBER_PAIRS:
            return self._explain_score(x, Score.of_one(self, y, exponent))
        weight = Wide([1 / max(1, n_pairs) if self.average else 1], exponent)
        return combined([of_two_members(self.base, a, b, weight) for a in ours for b in theirs])

    def _explain_score(self, x: object, score: Score) -> Explanation:
        columns = score.columns
        members = named(self._groups([x])[0])
        if not (members and len(columns.base)):
            return combined([])
        share = 1 / len(members) if self.average else 1
        of_members = score_of_members(score, np.repeat(share * columns.weights, columns.sizes))
        return combined([of_one_member(self.base, member, of_members) for member in members])


class _MemberPairs(NamedTuple):
    """All the pairs of members in some pairs of sets."""

    owners: Indices  # the pair of sets that each is from
    ours: Indices
    theirs: Indices
    weights: Vector


class _Sets(MemberEncoding):
    def __init__(
        self, base: Kernel[Any], sets: list[Sequence[Any]], known: MemberCodebook | None, average: bool
    ) -> None:
        super().__init__(base, sets, known)
        self.sizes = lengths_of(self.starts)
        self.weights = 1 / self.sizes.clip(min=1) if average else np.ones(len(sets))  # of each set's members

    def _weights_of(self, samples: Indices, places: Indices, n_distinct: int) -> Any:
        """A sparse matrix with each distinct member's weight in each of these samples."""
        from scipy import sparse

        sizes = self.sizes[samples]
        weights = np.repeat(self.weights[samples], sizes)
        return sparse.csr_matrix((weights, places, starts_of(sizes)), (len(samples), n_distinct)).tocsc()

    def fill(self, rows: Indices, block: MemberBlock, out: Matrix, use_table: bool = True) -> None:
        distinct, places = np.unique(self.members_of(rows), return_inverse=True)
        ours = self._weights_of(rows, places, len(distinct))
        theirs = block.encoding._weights_of(block.columns, block.places, len(block.distinct))
        out[:] = 0
        for strip, part, values in self.base_tiles(distinct, block, use_table):
            against_members = ours[:, strip] @ values
            out += (theirs[:, part] @ against_members.T).T

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        n_pairs = self.sizes[rows] * other.sizes[columns]
        values = np.empty(len(rows))
        for k in np.flatnonzero(n_pairs >= MANY_MEMBER_PAIRS):
            one = slice(k, k + 1)
            self.fill(rows[one], other.prepare(columns[one]), values[None, one], use_table=False)
        small = np.flatnonzero(n_pairs < MANY_MEMBER_PAIRS)
        for part in cut(n_pairs[small] / MEMBER_PAIRS_IN_A_BATCH):
            batch = small[part]
            values[batch] = self._member_by_member(rows[batch], other, columns[batch])
        return values

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        values = Wide(np.zeros(len(rows)))
        for part in cut(self.sizes[rows] * other.sizes[columns] / MEMBER_PAIRS_IN_A_BATCH):
            pairs = self._member_pairs(rows[part], other, columns[part])
            terms = self.base_wide(pairs.ours, other, pairs.theirs) * Wide(pairs.weights)
            values[span(part.start, part.stop)] = terms.sums(pairs.owners, part.stop - part.start)
        return values

    def _member_by_member(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        pairs = self._member_pairs(rows, other, columns)
        terms = self.base_paired(pairs.ours, other, pairs.theirs) * pairs.weights
        return np.bincount(pairs.owners, terms, len(rows)).astype(float)

    def _member_pairs(self, rows: Indices, other: Self, columns: Indices) -> _MemberPairs:
        n_pairs = self.sizes[rows] * other.sizes[columns]
        owners = owners_of(n_pairs)
        our_sets = rows[owners]
        their_sets = columns[owners]
        ranks = np.arange(len(owners)) - starts_of(n_pairs)[owners]
        down, across = np.divmod(ranks, other.sizes[their_sets])
        ours = self.members[self.starts[our_sets] + down]
        theirs = other.members[other.starts[their_sets] + across]
        return _MemberPairs(owners, ours, theirs, self.weights[our_sets] * other.weights[their_sets])

    def shortcut(self, columns: Self) -> Sides | None:
        return through_features(self, columns)

    def terms(self) -> list[Term]:
        return remixed(self.base.terms(), self.membership(np.repeat(self.weights, self.sizes)))
