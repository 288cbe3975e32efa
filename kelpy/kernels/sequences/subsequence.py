"""The gap-weighted subsequence kernel, and the kernel on relations that is built from it."""

from __future__ import annotations

from typing import Any

import numpy as np

from kelpy import _checks
from kelpy._errors import InvalidTypeError
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.kernels.algebra.composition import ProductEncoding, SumEncoding
from kelpy.kernels.base import Kernel
from kelpy.kernels.features import DenseFeatures
from kelpy.kernels.sequences.encoding import SequenceEncoding
from kelpy.kernels.sequences.sequence_plan import Rule
from kelpy.structures.examples import Kind, Text, select
from kelpy.structures.flat.sequences import SEQUENCE, FlatSequences
from kelpy.structures.relation import Relation, segments_of


class SequenceKernel(Kernel):
    """``Σ lam^(span(I) + span(J)) ∏ c(s[Iₖ], t[Jₖ])`` over common subsequences (Bunescu and Mooney 2005).

    They have from `min_length` to `max_length` tokens. A token is text, or a tuple of features such as
    (word, tag); c counts the slots in which two tokens agree, and None agrees with nothing. A string is
    the sequence of its characters.
    """

    _spec_type, _not_in_kelp = "seqk", ("min_length",)

    def __init__(
        self,
        representation: str | None = None,
        *,
        lam: float = 0.75,
        min_length: int = 1,
        max_length: int = 4,
    ) -> None:
        self.representation, self.lam = representation, lam
        self.min_length, self.max_length = min_length, max_length

    def _encode(self, samples: Samples, reference: Any) -> SequenceEncoding:
        lam, shortest = _checks.decay("lam", self.lam), _checks.whole("min_length", self.min_length, 1)
        longest = _checks.whole("max_length", self.max_length, shortest)
        rule = Rule(lam, 1, min(shortest, 2**31), min(longest, 2**31))
        known = None if reference is None else reference.sequences.vocabulary
        sequences = FlatSequences.read(select(samples, self.representation, SEQUENCE), known)
        return SequenceEncoding(sequences, rule, reference)


class RelationKernel(Kernel):
    """Common subsequences around two marked entities, of up to `max_length` words (Bunescu and Mooney 2005).

    Each has words between the entities, and may have more before them or else after them. That gives 0 for
    a sentence with nothing between its entities, so `adjacent` lets two such sentences match.
    """

    _spec_type = "relation"

    def __init__(
        self,
        representation: str | None = None,
        *,
        lam: float = 0.75,
        max_length: int = 4,
        adjacent: bool = True,
    ) -> None:
        self.representation, self.lam = representation, lam
        self.max_length, self.adjacent = max_length, adjacent

    def _encode(self, samples: Samples, reference: Any) -> Encoding:
        lam, longest = _checks.decay("lam", self.lam), _checks.whole("max_length", self.max_length, 1)
        adjacent = _checks.flag("adjacent", self.adjacent)
        return _Relations(select(samples, self.representation, RELATION), reference, lam, longest, adjacent)


class _Relations(Encoding):
    """``c(x₁, y₁) c(x₂, y₂) λ^(|s between| + |t between| + 4) Σᵢ betweenᵢ (1 + fore + after)``

    It has a term for each i that some sample reaches. Against a reference, the terms that it lacks are 0.
    """

    def __init__(
        self,
        relations: list[Relation],
        reference: _Relations | None,
        lam: float,
        longest: int,
        adjacent: bool,
    ) -> None:
        self.texts: dict[str, FlatSequences] = {}
        self.pieces: dict[tuple[str, Rule], SequenceEncoding] = {}
        parts = [segments_of(relation) for relation in relations]
        split: dict[str, list[Any]] = {
            "fore": [part[0][::-1] for part in parts],  # spans count from the entity outwards
            "first": [[part[1]] for part in parts],
            "between": [part[2] for part in parts],
            "second": [[part[3]] for part in parts],
            "after": [part[4] for part in parts],
        }
        for name, texts in split.items():
            known = None if reference is None else reference.texts[name].vocabulary
            self.texts[name] = FlatSequences.read(texts, known)

        def piece(name: str, rule: Rule) -> SequenceEncoding:
            theirs = None if reference is None else reference.pieces.get((name, rule))
            self.pieces[name, rule] = SequenceEncoding(self.texts[name], rule, theirs)
            return self.pieces[name, rule]

        gaps = self.texts["between"].lengths[:, None]
        n_shared = 0 if reference is None else reference.n_terms
        self.n_terms: int = max(n_shared, 1 + min(longest, gaps.max(initial=0)))
        terms: list[Encoding] = [DenseFeatures((gaps == 0) * float(adjacent))]
        for n in range(1, self.n_terms):
            between = piece("between", Rule(1, 1, n, n))
            rest = Rule(lam, lam, 1, min(longest - n, 2**31))
            around = [piece("fore", rest), piece("after", rest)] if n < longest else []
            weights = SumEncoding([*around, DenseFeatures(np.ones(gaps.shape))], [1] * (len(around) + 1))
            terms.append(ProductEncoding([between, weights]) if around else between)
        entities = [piece(name, Rule(1, 1, 1, 1)) for name in ("first", "second")]
        factors = [DenseFeatures(np.power(lam, gaps + 2.0)), *entities]
        self.own, self.shared = (
            ProductEncoding([SumEncoding(terms[:n], [1] * n), *factors])
            for n in (self.n_terms, n_shared or self.n_terms)
        )
        self.loads, self.temporaries = self.own.loads, self.own.temporaries

    def prepare(self, columns: Indices) -> tuple[_Relations, Any]:
        return self, self.own.prepare(columns)

    def fill(self, rows: Indices, block: tuple[_Relations, Any], out: Matrix) -> None:
        (self.own if block[0] is self else self.shared).fill(rows, block[1], out)

    def paired(self, rows: Indices, other: _Relations, columns: Indices) -> Vector:
        return (self.own if other is self else self.shared).paired(rows, other.own, columns)


def _as_relation(sample: Any) -> Relation:
    if isinstance(sample, Relation | str):
        return Relation.parse(sample) if isinstance(sample, str) else sample
    raise InvalidTypeError(
        f"expected a Relation, or text with <e1> and <e2> tags, not {type(sample).__name__}"
    )


def _is_relation(part: Any) -> bool:
    return isinstance(part, Relation) or (
        isinstance(part, str) and not isinstance(part, Text) and "<e1>" in part
    )


RELATION = Kind("relation", _is_relation, _as_relation)
