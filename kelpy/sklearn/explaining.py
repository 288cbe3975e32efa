"""Splits one score of a fitted model among the parts of one sample."""

from collections.abc import Iterator
from typing import Any

from kelpy._types import Vector
from kelpy._wide import Wide
from kelpy.engine.columns import Columns
from kelpy.engine.encoding import Encoding, Term
from kelpy.engine.features import joined
from kelpy.kernels.algebra.normalization import NormalizationKernel
from kelpy.kernels.algebra.polynomial import PolynomialKernel
from kelpy.kernels.algebra.sums import LinearKernelCombination
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.features import by_linear_weights
from kelpy.kernels.explaining.scores import LinearScore, Score
from kelpy.kernels.explanation import Explanation, combined
from kelpy.kernels.explicit.mapper import FittedMap


def of_support_vectors(x: object, columns: Columns, weights: Vector) -> Explanation:
    """Split ``Σ weights[i] K(x, columns[i])``."""
    if not len(columns):
        return combined([])
    kernel: Any = columns.kernel._checked()
    return kernel._explain_score(x, Score(columns.encoding, Wide(weights)))


def of_features(x: object, fit: FittedMap, weights: Vector) -> Explanation:
    """Split ``features(x) @ weights``, a term of the kernel at a time."""
    kernel: Any = fit.columns.kernel._checked()
    kernels = dict(_summands(kernel, fit.columns.encoding))
    parts = []
    start = 0
    terms = fit.columns.encode([x]).terms()
    for term, space in zip(terms, fit.space.of_terms(terms), strict=True):
        stop = start + space.training.matrix.shape[1]
        score = LinearScore(space.part, space.features, weights[start:stop], space.has_own_features)
        parts.append(_of_term(x, term, kernels.get(space.part), score))
        start = stop
    return combined(parts)


def _of_term(x: object, term: Term, kernel: Kernel[Any] | None, score: LinearScore) -> Explanation:
    """A term has no `kernel` of its own if it is a constant, say, or if it mixes a sample's members."""
    if kernel is None:
        return by_linear_weights(joined([term], [score.features(term.part)]), score.weights)
    factor = 1 if term.mixing is None else term.mixing.sum()  # it has one row and one column
    return kernel._explain_linear(x, score._replace(weights=factor * score.weights))


def _summands(kernel: Kernel[Any], encoding: Any) -> Iterator[tuple[Encoding[Any], Kernel[Any]]]:
    """The innermost kernels that get the sample itself, each after its encoding."""
    if isinstance(kernel, NormalizationKernel | PolynomialKernel):
        yield from _summands(kernel.base, encoding.base)
    elif isinstance(kernel, LinearKernelCombination):
        for (own, _), part in zip(kernel._used_parts(), encoding.parts, strict=True):
            yield from _summands(own, part)
    else:
        yield encoding, kernel
