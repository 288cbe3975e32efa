"""What the kernels on pairs share. For the pairs a and b, kᵢⱼ is base(aᵢ, bⱼ)."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from kelpy._errors import InvalidTypeError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Term, span
from kelpy.engine.features import remixed
from kelpy.kernels.explaining.members import named, of_one_member, of_two_members, score_of_members
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, combined, single
from kelpy.kernels.features import DenseEncoding
from kelpy.kernels.pairs.members import MemberBlock, MemberCodebook, MemberEncoding, MemberKernel
from kelpy.structures.examples import Structure
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree

FIRST = 0
SECOND = 1
MEMBER_NAMES = ("first", "second")
INTRA_NAME = "first against second"
ROWS_AT_A_TIME = 64  # so that a formula's temporaries stay in the cache

# k(i, j) makes a new array of kᵢⱼ, so a formula asks only for those that it needs.
BaseValues = Callable[[int, int], Matrix]


def _is_listed(sample: Any) -> bool:
    if isinstance(sample, np.ndarray):
        return sample.ndim > 0
    return isinstance(sample, tuple | list) and not is_tree(sample)


def _is_pair(sample: Any) -> bool:
    return isinstance(sample, Pair) or (_is_listed(sample) and len(sample) == 2)


def _as_pair(sample: Any) -> tuple[Any, ...]:
    if _is_pair(sample):
        return tuple(sample)
    what = f"{len(sample)} items" if _is_listed(sample) else f"this {type(sample).__name__}"
    raise InvalidTypeError(f"expected a pair (a 2-tuple or a Pair), not {what}")


class PairKernel(MemberKernel):
    """A formula in the four base values. With `intra_pair`, base(a₁, a₂) base(b₁, b₂) is added."""

    intra_pair = False
    _structure = Structure("pair", _is_pair, _as_pair)

    #: For a formula that is linear: the members' weights in each of its terms, by the term's name.
    _linear_terms: ClassVar[dict[str, tuple[float, float]]] = {}

    def _formula(self, k: BaseValues) -> Matrix:
        raise NotImplementedError

    def _wide_formula(self, k: Callable[[int, int], Wide]) -> Wide:
        """A formula of sums, differences and products takes values with exponents as it is."""
        formula: Any = self._formula
        return formula(k)

    def _encode(self, samples: Samples, codebook: MemberCodebook | None) -> _Pairs:
        return _Pairs(self, self._groups(samples), codebook)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        if not self._linear_terms:
            return super()._explain_scaled(x, y, exponent)
        ours, theirs = (named(pair, MEMBER_NAMES) for pair in self._groups([x, y]))
        weights = self._member_weights()
        parts = [
            of_two_members(self.base, ours[i], theirs[j], Wide([weights[i, j]], exponent))
            for i, j in np.argwhere(weights).tolist()
        ]
        if self.intra_pair:
            parts.append(self._explain_intra(x, Score.of_one(self, y, exponent)))
        return combined(parts)

    def _explain_score(self, x: object, score: Score) -> Explanation:
        if not self._linear_terms:
            return super()._explain_score(x, score)
        members = named(self._groups([x])[0], MEMBER_NAMES)
        parts = [
            of_one_member(self.base, member, score_of_members(score, np.tile(weights, len(score.columns))))
            for member, weights in zip(members, self._member_weights(), strict=True)
        ]
        if self.intra_pair:
            parts.append(self._explain_intra(x, score))
        return combined(parts)

    def _member_weights(self) -> Matrix:
        """The weight of each kᵢⱼ, in a formula that is linear."""
        terms = np.array(list(self._linear_terms.values()))
        return terms.T @ terms

    def _explain_intra(self, x: object, score: Score) -> Explanation:
        columns = score.columns
        ours = self._encode([x], columns.codebook)._wide_intra(span(0, 1))
        return single(score.of(ours * columns._wide_intra(span(0, len(columns)))), INTRA_NAME)


class _Pairs(MemberEncoding):
    def __init__(self, kernel: PairKernel, pairs: list[Sequence[Any]], known: MemberCodebook | None) -> None:
        super().__init__(kernel.base, pairs, known)
        self.formula = kernel._formula
        self.wide_formula = kernel._wide_formula
        self.linear_terms = kernel._linear_terms
        self.ends = self.members.reshape(-1, 2).T  # the first members, and the second ones
        self.intra = (
            self.base_paired(self.ends[FIRST], self, self.ends[SECOND]) if kernel.intra_pair else None
        )

    def fill(self, rows: Indices, block: MemberBlock, out: Matrix) -> None:
        distinct, places = np.unique(self.members_of(rows), return_inverse=True)
        table = np.empty((len(distinct), len(block.distinct)))
        for strip, part, values in self.base_tiles(distinct, block):
            table[strip, part] = values
        against = [table.take(block.places[end::2], axis=1) for end in (FIRST, SECOND)]
        row_ends = places.reshape(-1, 2)
        for top in range(0, len(rows), ROWS_AT_A_TIME):
            strip = slice(top, top + ROWS_AT_A_TIME)
            out[strip] = self.formula(functools.partial(_base_values, against, row_ends[strip]))
        if self.intra is not None:
            out += np.outer(self.intra[rows], block.encoding.intra[block.columns])

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = self.formula(
            lambda i, j: self.base_paired(self.ends[i, rows], other, other.ends[j, columns])
        )
        if self.intra is not None and other.intra is not None:
            values += self.intra[rows] * other.intra[columns]
        return values

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        values = self.wide_formula(
            lambda i, j: self.base_wide(self.ends[i, rows], other, other.ends[j, columns])
        )
        if self.intra is not None:
            values += self._wide_intra(rows) * other._wide_intra(columns)
        return values

    def _wide_intra(self, pairs: Indices) -> Wide:
        return self.base_wide(self.ends[FIRST, pairs], self, self.ends[SECOND, pairs])

    def terms(self) -> list[Term]:
        if not self.linear_terms:
            return super().terms()
        terms = []
        for prefix, weights in self.linear_terms.items():
            terms += remixed(self.base.terms(), self.membership(np.tile(weights, len(self))), prefix)
        if self.intra is not None:
            terms.append(Term(DenseEncoding(self.intra[:, None], None, lambda _: INTRA_NAME)))
        return terms


def _base_values(against: list[Matrix], row_ends: Indices, i: int, j: int) -> Matrix:
    return against[j].take(row_ends[:, i], axis=0)
