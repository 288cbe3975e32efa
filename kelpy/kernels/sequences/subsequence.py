"""The gap-weighted subsequence kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from kelpy import _checks
from kelpy._parameters import DECAY, NAME, OrNone, Whole, parameter
from kelpy._types import Samples
from kelpy.engine.encoding import Encoding
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.scores import LinearScore, Score
from kelpy.kernels.explaining.subsequences import by_subsequences, linear_by_subsequences
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.parameters import registered
from kelpy.kernels.sequences.encoding import SequenceEncoding
from kelpy.kernels.sequences.rule import TOO_LONG, Rule
from kelpy.kernels.sequences.soft.encoding import SoftSequences
from kelpy.kernels.sequences.soft.scores import TokenSimilarity, scores_of
from kelpy.structures.examples import select
from kelpy.structures.flat.sequences import SEQUENCE, FlatSequences
from kelpy.structures.word_vectors import WordVectors


@registered("SequenceKernel", spec="seqk")
class SequenceKernel(Kernel[Any]):
    """Counts the subsequences that two sequences share, with less weight for those that have gaps.

    ``K(s, t) = Σ lam ** (span(I) + span(J)) ∏ c(s[Iₖ], t[Jₖ])``

    I and J are equally long lists of rising positions, and span(I) is last - first + 1. A token is text, or
    a tuple of features such as (word, tag). c counts the slots in which two tokens agree, and None agrees
    with nothing. A string is the sequence of its characters.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    lam : float in (0, 1], default 0.75
        The decay λ, for each token that a subsequence spans.
    min_length : int, default 1
        The fewest tokens in a subsequence.
    max_length : int, default 4
        The most tokens in a subsequence.
    similarity : callable or WordVectors, optional
        It replaces c, so that similar tokens match in part. A function takes two tokens, as text or tuples
        of text, and must be symmetric: see `substitution_similarity`. Word vectors give their cosine,
        floored at 0, and 1 for equal tokens. The kernel then has no explicit features.

    References
    ----------
    Bunescu and Mooney (2005). Subsequence kernels for relation extraction.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SequenceKernel(lam=0.5, min_length=2, max_length=2).value("cat", "car")
    0.0625
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    lam: float = parameter(DECAY, default=0.75, key="lambda")
    min_length: int = parameter(Whole(1), default=1, in_kelp=False)
    max_length: int = parameter(Whole(1), default=4, key="maxSubseqLeng")
    similarity: Callable[[Any, Any], float] | WordVectors | None = parameter(
        OrNone(TokenSimilarity()), default=None, in_kelp=False, added_later=True
    )

    _structure = SEQUENCE

    def _checked(self) -> Self:
        twin = super()._checked()
        _checks.whole("max_length", twin.max_length, twin.min_length)
        return twin

    def _encode(self, samples: Samples, codebook: Any) -> Encoding[Any]:
        selected = select(samples, self.representation, SEQUENCE)
        rule = Rule(self.lam, 1, min(self.min_length, TOO_LONG), min(self.max_length, TOO_LONG))
        if self.similarity is not None:
            return SoftSequences(selected, rule, codebook or scores_of(self.similarity))
        letters, columns = codebook or (None, None)
        sequences = FlatSequences.read(selected, letters)
        return SequenceEncoding(sequences, rule, columns)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        return self._explain_score(x, Score.of_one(self, y, exponent))

    def _explain_score(self, x: object, score: Score) -> Explanation:
        row = self._encode([x], score.columns.codebook)
        if not isinstance(row, SequenceEncoding):
            return super()._explain_score(x, score)
        return by_subsequences(row, score)

    def _explain_linear(self, x: object, score: LinearScore) -> Explanation:
        row = self._encode([x], score.columns.codebook)
        if not isinstance(row, SequenceEncoding):
            return super()._explain_linear(x, score)
        return linear_by_subsequences(self, self.representation, row, score)
