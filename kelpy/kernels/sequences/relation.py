"""The kernel on relations, which is a sum of products of sequence kernels."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError
from kelpy._parameters import DECAY, FLAG, NAME, Whole, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.kernels.algebra.products import ProductEncoding
from kelpy.kernels.algebra.sums import SumEncoding
from kelpy.kernels.base import Kernel
from kelpy.kernels.features import DenseEncoding
from kelpy.kernels.parameters import registered
from kelpy.kernels.sequences.encoding import encode_sequences
from kelpy.kernels.sequences.planning import Plan
from kelpy.kernels.sequences.rule import TOO_LONG, Rule
from kelpy.structures.examples import Structure, Text, select
from kelpy.structures.flat.sequences import FlatSequences
from kelpy.structures.relation import Relation, segments_of

ONE_TOKEN = Rule(lam=1, lead=1, min_length=1, max_length=1)


class RelationCodebook(NamedTuple):
    letters: dict[str, Vocabulary]  # of each segment
    plans: dict[tuple[str, Rule], Plan]  # of each segment's sequence kernels
    most_between: int  # the words between the entities that a subsequence can have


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

    def _encode(self, samples: Samples, codebook: RelationCodebook | None) -> _Relations:
        segments = _Segments(select(samples, self.representation, RELATION), codebook)
        gaps = segments.texts["between"].lengths[:, None]
        most_between = int(min(self.max_length, gaps.max(initial=0)))
        most_shared = most_between if codebook is None else codebook.most_between
        most_between = max(most_between, most_shared)

        touching = DenseEncoding(np.where(gaps == 0, float(self.adjacent), 0), None)
        terms = [touching, *(self._term(segments, n) for n in range(1, most_between + 1))]
        factors = [
            DenseEncoding(np.power(self.lam, gaps + 2.0), None),
            segments.encoded("earlier entity", ONE_TOKEN),
            segments.encoded("later entity", ONE_TOKEN),
        ]
        return _Relations(
            ProductEncoding([SumEncoding(terms), *factors]),
            ProductEncoding([SumEncoding(terms[: most_shared + 1]), *factors]),
            RelationCodebook(segments.letters(), segments.plans, most_between),
        )

    def _term(self, segments: _Segments, n_between: int) -> Encoding[Any]:
        """The subsequences with so many words between the entities: betweenₙ (1 + fore + after)."""
        between = segments.encoded("between", Rule(lam=1, lead=1, min_length=n_between, max_length=n_between))
        if n_between == self.max_length:
            return between
        rest = Rule(self.lam, self.lam, 1, min(self.max_length - n_between, TOO_LONG))
        one = DenseEncoding(np.ones((len(between), 1)), None)
        around = SumEncoding([segments.encoded("fore", rest), segments.encoded("after", rest), one])
        return ProductEncoding([between, around])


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
        self.plans = {} if known is None else known.plans.copy()

    def letters(self) -> dict[str, Vocabulary]:
        return {name: text.vocabulary for name, text in self.texts.items()}

    def encoded(self, name: str, rule: Rule) -> Encoding[Any]:
        encoding = encode_sequences(self.texts[name], rule, self.plans.get((name, rule)))
        self.plans[name, rule] = encoding.plan
        return encoding


class _Block(NamedTuple):
    encoding: _Relations
    parts: list[Any]


class _Relations(Encoding[RelationCodebook]):
    """`own` has a term for each length that some sample reaches. `shared` has only the columns' terms."""

    def __init__(self, own: ProductEncoding, shared: ProductEncoding, codebook: RelationCodebook) -> None:
        self.own = own
        self.shared = shared
        self.codebook = codebook
        self.loads = own.loads
        self.temporaries = own.temporaries

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self, self.own.prepare(columns))

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        self._against(block.encoding).fill(rows, block.parts, out)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        return self._against(other).paired(rows, other.own, columns)

    def _against(self, other: _Relations) -> ProductEncoding:
        return self.own if other is self else self.shared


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
