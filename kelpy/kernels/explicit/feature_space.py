"""The explicit features that a user asks for, which must be found whatever they cost."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from kelpy._errors import OVERFLOW_REMEDY, InvalidTypeError, SampleOverflow
from kelpy.engine.encoding import Encoding, Features, Term
from kelpy.engine.features import WAY_OUT, joined
from kelpy.engine.gram import paired_values
from kelpy.kernels.explicit.remainder import Remainder, factoring_cost
from kelpy.structures.flat.ranges import owner_of

# A term's own features are sparse and have names, so they may take longer than a factor of its matrix would.
LEAST_BUDGET = 5e9  # nanoseconds
PATIENCE = 10
MOST_FACTORED = 10_000  # samples


class FeatureSpace:
    """The columns that an encoding of training samples fixes."""

    def __init__(self, encoding: Encoding[Any]) -> None:
        terms = encoding.terms()
        for term in terms:
            if term.part.feature_cost == math.inf:
                raise InvalidTypeError(
                    f"this kernel has no exact features: {term.part.why_no_features}. LatentSemanticKernel "
                    "gives approximate ones for any kernel, and kernel.operator(X) multiplies by the matrix"
                )
        parts = _distinct_parts(terms)
        with _naming_an_overflow(encoding):
            self._spaces = [PartSpace(part) for part in parts]
        self.training = _joined(terms, [space.training for space in self._spaces])

    def features(self, queries: Encoding[Any]) -> Features:
        terms = queries.terms()
        both = zip(self._spaces, _distinct_parts(terms), strict=True)
        with _naming_an_overflow(queries):
            found = [space.features(part) for space, part in both]
        return _joined(terms, found)

    def of_terms(self, terms: list[Term]) -> list[PartSpace]:
        """The space of each of some samples' terms. Their columns follow one another."""
        of_part = dict(zip(_distinct_parts(terms), self._spaces, strict=True))
        return [of_part[term.part] for term in terms]


@contextlib.contextmanager
def _naming_an_overflow(samples: Encoding[Any]) -> Iterator[None]:
    """An error from a part of the matrix counts only that part's samples."""
    try:
        yield
    except OverflowError:
        paired_values(samples, samples)
        raise


def _distinct_parts(terms: list[Term]) -> list[Encoding[Any]]:
    """A pair kernel has its base in two terms."""
    return list(dict.fromkeys(term.part for term in terms))


def _joined(terms: list[Term], features: list[Features]) -> Features:
    of_part = dict(zip(_distinct_parts(terms), features, strict=True))
    return _finite(joined(terms, [of_part[term.part] for term in terms]))


class PartSpace:
    """A part's own features; or, where a few samples have too many, the factor of their matrix."""

    def __init__(self, part: Encoding[Any]) -> None:
        self.part = part
        self._factor: Remainder | None = None
        own = part.features(part, generous_budget(part))
        self.has_own_features = own is not None
        if own is None:
            self._factor = Remainder(part)
            own = Features(self._factor.own_features(), "direction of sample {}".format)
        self.training = own

    def features(self, queries: Encoding[Any]) -> Features:
        if self._factor is not None:
            values = self._factor.values_of(queries)
            return Features(self._factor.features(values), self.training.name)
        found = queries.features(self.part, math.inf)
        if found is None:
            raise MemoryError(f"these samples' features do not fit in memory or in float64: {WAY_OUT}")
        return found


def generous_budget(samples: Encoding[Any]) -> float:
    """The nanoseconds that features may take, before the whole matrix is the better way."""
    if len(samples) > MOST_FACTORED:
        return math.inf
    return max(LEAST_BUDGET, PATIENCE * factoring_cost(samples, samples))


def _finite(features: Features) -> Features:
    matrix = features.matrix
    is_dense = isinstance(matrix, np.ndarray)
    is_finite = np.isfinite(matrix if is_dense else matrix.data)
    if not is_finite.all():
        first = int(np.argwhere(~is_finite)[0, 0])
        position = first if is_dense else owner_of(matrix.indptr, first)
        raise SampleOverflow(position, f"its features do not fit float64: {OVERFLOW_REMEDY}")
    return features
