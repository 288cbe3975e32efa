"""The kernel on relations, which is a sum of products of sequence kernels."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError
from kelpy._parameters import DECAY, FLAG, NAME, Whole, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding
from kelpy.engine.threads import Once
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.relations import by_words_between
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.parameters import registered
from kelpy.kernels.sequences.encoding import SequenceEncoding
from kelpy.kernels.sequences.planning import Profile
from kelpy.kernels.sequences.rule import TOO_LONG, Rule
from kelpy.structures.examples import Structure, Text, select
from kelpy.structures.flat.sequences import FlatSequences
from kelpy.structures.relation import Relation, segments_of

ONE_TOKEN = Rule(lam=1, lead=1, min_length=1, max_length=1)
ENTITY_TOKENS = 2  # that every subsequence spans, besides the words between them


def _as_relation(sample: Any) -> Relation:
    if isinstance(sample, Relation):
        return sample
    if isinstance(sample, str):
        return Relation.parse(sample)
    raise InvalidTypeError(
        f"expected a Relation, or text with <e1> and <e2> tags, not {type(sample).__name__}"
    )


def _is_relation(part: Any) -> bool:
    if isinstance(part, str):
        return not isinstance(part, Text) and "<e1>" in part
    return isinstance(part, Relation)


RELATION = Structure("relation", _is_relation, _as_relation)


class RelationCodebook(NamedTuple):
    letters: dict[str, Vocabulary]  # of each segment
    profiles: dict[tuple[str, Rule], Profile]  # of each segment's sequence kernels


@registered("RelationKernel", spec="relation")
class RelationKernel(Kernel[RelationCodebook]):
    """Compares the words around two marked entities, to tell how the entities are related.

    ``K = Σ Bᵢ + Σ Bᵢ (K′ⱼ(fore) + K′ⱼ(reversed after))``, over i ≤ max_length and i + j ≤ max_length

    ``Bᵢ = Kᵢ(between; λ = 1) c(x₁, y₁) c(x₂, y₂) lam ** (|s between| + |t between| + 4)``

    A sentence splits into fore, x₁, between, x₂ and after. Kᵢ is `SequenceKernel` on subsequences of i
    words, and in K′ each span runs on to the end of its segment. So a subsequence has words between the
    entities, and may have more before them or else after them.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    lam : float in (0, 1], default 0.75
        The decay λ, for each token that a subsequence spans.
    max_length : int, default 4
        The most words in a subsequence, without the entities.
    adjacent : bool, default True
        Whether two sentences with nothing between their entities match, by c(x₁, y₁) c(x₂, y₂) λ⁴. Otherwise
        such a sentence has only zeros.

    References
    ----------
    Bunescu and Mooney (2005). Subsequence kernels for relation extraction.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.RelationKernel(lam=1).value("<e1>tea</e1> in a <e2>cup</e2>", "<e1>ink</e1> in a <e2>pen</e2>")
    3.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    lam: float = parameter(DECAY, default=0.75, key="lambda")
    max_length: int = parameter(Whole(1), default=4, key="maxSubseqLeng")
    adjacent: bool = parameter(FLAG, default=True)

    _structure = RELATION

    def _encode(self, samples: Samples, codebook: RelationCodebook | None) -> _Relations:
        segments = _Segments(select(samples, self.representation, RELATION), codebook)
        gaps = segments.texts["between"].lengths
        most_between = min(self.max_length, segments.texts["between"].longest)
        terms = [self._term(segments, n) for n in range(1, most_between + 1)]
        entities = [segments.encoded(name, ONE_TOKEN) for name in ("earlier entity", "later entity")]
        touching = np.where(gaps == 0, float(self.adjacent), 0)
        return _Relations(terms, entities, touching, self.lam, gaps + ENTITY_TOKENS, segments.codebook)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        return self._explain_score(x, Score.of_one(self, y, exponent))

    def _explain_score(self, x: object, score: Score) -> Explanation:
        row = self._encode([x], score.columns.codebook)
        return by_words_between(row, score, _powers(self.lam, row.spans + score.columns.spans))

    def _term(self, segments: _Segments, n_between: int) -> _Term:
        between = segments.encoded("between", Rule(lam=1, lead=1, min_length=n_between, max_length=n_between))
        if n_between == self.max_length:
            return _Term(between, [])
        rest = Rule(self.lam, self.lam, 1, min(self.max_length - n_between, TOO_LONG))
        return _Term(between, [segments.encoded("fore", rest), segments.encoded("after", rest)])


class _Term(NamedTuple):
    """The subsequences with so many words between the entities: between (1 + fore + after)."""

    between: SequenceEncoding
    around: list[SequenceEncoding]


class _Segments:
    """Each segment of all the sentences, as one collection of sequences."""

    def __init__(self, relations: list[Relation], known: RelationCodebook | None) -> None:
        sentences = [segments_of(relation) for relation in relations]
        tokens: dict[str, list[Any]] = {
            "fore": [sentence.fore[::-1] for sentence in sentences],  # spans count from the entity outwards
            "earlier entity": [[sentence.earlier_entity] for sentence in sentences],
            "between": [sentence.between for sentence in sentences],
            "later entity": [[sentence.later_entity] for sentence in sentences],
            "after": [sentence.after for sentence in sentences],
        }
        letters = {} if known is None else known.letters
        self.texts = {name: FlatSequences.read(own, letters.get(name)) for name, own in tokens.items()}
        self.columns = {} if known is None else known.profiles
        self.codebook = RelationCodebook({name: text.vocabulary for name, text in self.texts.items()}, {})

    def encoded(self, name: str, rule: Rule) -> SequenceEncoding:
        encoding = SequenceEncoding(self.texts[name], rule, self.columns.get((name, rule)))
        self.codebook.profiles[name, rule] = encoding.codebook.profile
        return encoding


class _Block(NamedTuple):
    encoding: _Relations
    columns: Indices
    parts: dict[SequenceEncoding, Any]


class _Relations(Encoding[RelationCodebook]):
    """It has a term for each length that some sample reaches, so two sides share only their first terms.

    The decay λ^span of each side is applied by itself, since the product of the two may underflow.
    """

    temporaries = 2

    def __init__(
        self,
        terms: list[_Term],
        entities: list[SequenceEncoding],
        touching: Vector,
        lam: float,
        spans: Indices,
        codebook: RelationCodebook,
    ) -> None:
        self.by_length = terms
        self.entities = entities
        self.touching = touching
        self.lam = lam
        self.spans = spans
        self.decays = np.power(lam, spans.astype(float))
        self.codebook = codebook
        parts = list(self._parts())
        self._loads = Once(lambda: functools.reduce(np.maximum, [part.loads for part in parts]))

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def loads(self) -> Vector:  # type: ignore[override]
        return self._loads()

    def _parts(self) -> Iterator[SequenceEncoding]:
        yield from self.entities
        for term in self.by_length:
            yield term.between
            yield from term.around

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self, columns, {part: part.prepare(columns) for part in self._parts()})

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        other = block.encoding
        if len(self) == 0:  # an index's empty query, which has no terms, makes every part ready
            for part in block.parts.values():
                self.entities[0].fill(rows, part, out)
            return
        spare = np.empty_like(out)
        factor = np.empty_like(out)
        np.outer(self.touching[rows], other.touching[block.columns], out=out)
        for ours, theirs in zip(self.by_length, other.by_length, strict=False):
            factor.fill(1)
            for own, others in zip(ours.around, theirs.around, strict=True):
                own.fill(rows, block.parts[others], spare)
                factor += spare
            ours.between.fill(rows, block.parts[theirs.between], spare)
            spare *= factor
            out += spare
        for own, others in zip(self.entities, other.entities, strict=True):
            own.fill(rows, block.parts[others], spare)
            out *= spare
        out *= self.decays[rows, None]
        out *= other.decays[block.columns]

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = self.touching[rows] * other.touching[columns]
        for ours, theirs in zip(self.by_length, other.by_length, strict=False):
            between = ours.between.paired(rows, theirs.between, columns)
            if not between.any():  # nor will longer subsequences match
                break
            both = zip(ours.around, theirs.around, strict=True)
            values += between * sum((own.paired(rows, others, columns) for own, others in both), 1)
        for own, others in zip(self.entities, other.entities, strict=True):
            values *= own.paired(rows, others, columns)
        return values * self.decays[rows] * other.decays[columns]

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        factors = _powers(self.lam, self.spans[rows] + other.spans[columns])
        for own, others in zip(self.entities, other.entities, strict=True):
            factors *= _part_values(own, rows, others, columns)
        values = Wide(self.touching[rows] * other.touching[columns])
        live = np.flatnonzero(factors.fractions)  # the pairs that longer subsequences may add to
        for ours, theirs in zip(self.by_length, other.by_length, strict=False):
            between = _part_values(ours.between, rows[live], theirs.between, columns[live])
            matching = np.flatnonzero(between.fractions)
            live = live[matching]
            around = Wide(np.ones(len(live)))
            for own, others in zip(ours.around, theirs.around, strict=True):
                around += _part_values(own, rows[live], others, columns[live])
            values[live] += between[matching] * around
        return values * factors


def _part_values(ours: SequenceEncoding, rows: Indices, theirs: SequenceEncoding, columns: Indices) -> Wide:
    """A part is a whole number or is added to 1, so only an overflow needs the slow loop with exponents."""
    plain = ours.paired(rows, theirs, columns)
    lost = np.flatnonzero(~np.isfinite(plain))
    values = Wide(plain)
    values[lost] = ours.wide(rows[lost], theirs, columns[lost])
    return values


def _powers(base: float, exponents: Indices) -> Wide:
    """By repeated squaring."""
    powers = Wide(np.ones(len(exponents)))
    square = Wide([base])
    for bit in range(int(exponents.max(initial=0)).bit_length()):
        having = np.flatnonzero(exponents >> bit & 1)
        powers[having] *= square
        square *= square
    return powers
