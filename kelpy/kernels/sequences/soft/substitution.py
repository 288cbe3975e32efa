"""The similarity of letters by a substitution matrix, such as BLOSUM62."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from kelpy import _checks
from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy._parameters import POSITIVE, Domain, parameter
from kelpy.kernels.parameters import Parameterized, registered
from kelpy.storage.registry import SIMILARITY_TYPE_KEY

LetterScore = tuple[str, str, float]  # two letters, and the score of one for the other
LARGEST_EXPONENT = 1000  # of two, within float64


class _Scores(Domain):
    def checked(self, name: str, value: Any) -> tuple[LetterScore, ...]:
        """Each pair once, and all in order, so that equal matrices are stored alike."""
        if not isinstance(value, list | tuple) or not value or not all(map(_is_triple, value)):
            raise InvalidTypeError(f"{name} must give a number for some pairs of letters, which are text")
        scores: dict[tuple[str, str], float] = {}
        for a, b, given in value:
            score = _checks.real(f"the score of {a!r} and {b!r}", given)
            if scores.setdefault((str(min(a, b)), str(max(a, b))), score) != score:
                raise InvalidValueError(f"the scores must be symmetric, but {a!r} and {b!r} have two")
        for letter in sorted({letter for pair in scores for letter in pair}):
            if (letter, letter) not in scores:
                raise InvalidValueError(f"the letter {letter!r} needs a score against itself")
        return tuple((a, b, score) for (a, b), score in sorted(scores.items()))


def _is_triple(item: object) -> bool:
    return isinstance(item, list | tuple) and len(item) == 3 and all(isinstance(x, str) for x in item[:2])


@registered("SubstitutionSimilarity", spec="substitution")
class SubstitutionSimilarity(Parameterized):
    """What `substitution_similarity` returns."""

    _spec_type_key = SIMILARITY_TYPE_KEY

    scores: tuple[LetterScore, ...] = parameter(_Scores())
    scale: float = parameter(POSITIVE, default=4)

    def __call__(self, a: str, b: str) -> float:
        return as_function(self)(a, b)

    def __reduce__(self) -> tuple[Any, ...]:
        return substitution_similarity, ({(a, b): score for a, b, score in self.scores}, self.scale)


def as_function(substitution: SubstitutionSimilarity) -> Callable[[str, str], float]:
    """The same similarity, with its table made once."""
    checked = substitution._checked()
    own = {a: score for a, b, score in checked.scores if a == b}
    table = {}
    for a, b, score in checked.scores:
        exponent = (score - (own[a] + own[b]) / 2) / checked.scale
        if exponent > LARGEST_EXPONENT:
            raise InvalidValueError(f"the similarity of {a!r} and {b!r} overflows: raise scale")
        table[a, b] = table[b, a] = math.pow(2, exponent)

    def similarity(a: str, b: str) -> float:
        first, second = (letter if letter in own else letter.upper() for letter in (a, b))
        return table.get((first, second), float(a == b))

    return similarity


def substitution_similarity(
    matrix: Mapping[tuple[str, str], float], scale: float = 4
) -> Callable[[str, str], float]:
    """Make a `similarity` for `SequenceKernel` from a substitution matrix.

    ``c(a, b) = 2 ** ((score(a, b) - (score(a, a) + score(b, b)) / 2) / scale)``

    So equal letters have 1. A letter that the matrix lacks is looked up in upper case, and failing that,
    it matches only itself. Two letters without a score have 0.

    Parameters
    ----------
    matrix : Bio.Align.substitution_matrices.Array or mapping
        The score of each pair of letters, such as ``("I", "V")``. One order of a pair is enough.
    scale : float above 0, default 4
        The fall in score that halves the similarity. A larger one makes different letters more alike.

    Returns
    -------
    callable
        A function of two letters. A kernel that holds it can be pickled, saved and written as a spec.

    Raises
    ------
    ValueError
        If the scores are not symmetric, or a letter has none against itself.

    Examples
    --------
    >>> import kelpy
    >>> similarity = kelpy.substitution_similarity({("I", "I"): 4, ("V", "V"): 4, ("I", "V"): 0})
    >>> kelpy.SequenceKernel(lam=1, min_length=2, similarity=similarity).value("II", "VV")
    0.25
    """
    if not hasattr(matrix, "items"):
        raise InvalidTypeError(
            f"matrix must map pairs of letters to scores, not be this {type(matrix).__name__}: "
            "try Bio.Align.substitution_matrices.load('BLOSUM62')"
        )
    triples = [(*pair, score) if isinstance(pair, tuple | str) else pair for pair, score in matrix.items()]
    similarity = SubstitutionSimilarity(scores=_Scores().checked("matrix", triples), scale=scale)
    return similarity._checked()
