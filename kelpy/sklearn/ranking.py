"""Scores single candidates with a model that was trained on pairs of them.

Under a preference kernel, the decision on (a, b) is (merit(a) - merit(b)) / scale(a, b) + a constant. The
scale is 1 unless the kernel is normalized.
"""

from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import InvalidTypeError
from kelpy._types import Samples, Vector
from kelpy.kernels.algebra.normalization import NormalizationKernel
from kelpy.kernels.algebra.polynomial import PolynomialKernel
from kelpy.kernels.algebra.sums import LinearKernelCombination
from kelpy.kernels.base import Kernel
from kelpy.kernels.explicit.mapper import FeatureMapper
from kelpy.kernels.pairs.members import distinct_members, groups_of
from kelpy.kernels.pairs.preference import PreferenceKernel
from kelpy.structures.collection import as_list, count, take
from kelpy.structures.pair import Pair


class Preferences(NamedTuple):
    """A kernel taken apart. Up to constants, it is the weighted sum of `parts`, normalized by `norms`."""

    parts: list[tuple[float, PreferenceKernel]]
    norms: list[Kernel[Any]]  # each one's value of a pair with itself is a square that the pair is divided by

    def scales(self, pairs: Samples) -> Vector:
        scales = np.ones(count(pairs))
        for kernel in self.norms:
            scales *= np.sqrt(kernel.diag(pairs).clip(min=0))
        return scales


def preferences_in(kernel: Kernel[Any], weight: float = 1, is_summand: bool = False) -> Preferences:
    """Refuses a kernel under which a decision is no difference of two merits."""
    if isinstance(kernel, PreferenceKernel):
        return Preferences([(weight, kernel)], [])
    if isinstance(kernel, PolynomialKernel) and kernel.degree == 1:
        return preferences_in(kernel.base, weight * kernel.a, is_summand)
    if isinstance(kernel, LinearKernelCombination):
        used = [(part, own) for part, own in kernel._used_parts() if own]
        found = [preferences_in(part, weight * own, is_summand or len(used) > 1) for part, own in used]
        return Preferences([x for own in found for x in own.parts], [x for own in found for x in own.norms])
    if isinstance(kernel, NormalizationKernel):
        if is_summand:
            raise _no_merits(
                "each normalized part of this sum divides a pair by its own norm",
                "normalize the base kernels, as in PreferenceKernel(a.normalized() + b.normalized())",
            )
        parts, norms = preferences_in(kernel.base, weight)
        return Preferences(parts, [kernel.base, *norms])
    raise _no_merits(
        f"its kernel has a {type(kernel).__name__} outside any PreferenceKernel",
        "put the whole kernel inside one, or use decision_function",
    )


def _no_merits(cause: str, remedy: str) -> InvalidTypeError:
    return InvalidTypeError(f"this model gives a candidate no score of its own, since {cause}: {remedy}")


def dual_merits(kernel: Kernel[Any], pairs: Samples, weights: Vector, candidates: Samples) -> Vector:
    """``Σ weights[i] (base(x, first of pairs[i]) - base(x, second of pairs[i]))``, for each candidate x."""
    preferences = preferences_in(kernel._checked())
    scales = preferences.scales(pairs)
    if not np.isfinite(scales).all():
        raise OverflowError("a support pair's norm is beyond float64: normalize the base kernel")
    weights = np.divide(weights, scales, out=np.zeros(len(weights)), where=scales > 0)
    of_each_end = np.outer(weights, [1, -1]).ravel()
    merits = np.zeros(count(candidates))
    for weight, part in preferences.parts:
        members, places = distinct_members(groups_of(part, pairs))
        merits += weight * part.base.index(members).dot(candidates, np.bincount(places, of_each_end))
    return merits


def linear_merits(mapper: FeatureMapper, training: Samples, weights: Vector, candidates: Samples) -> Vector:
    """A mapper has features only for pairs, so each merit is measured from that of one training member."""
    preferences = preferences_in(mapper.kernel._checked())
    training_pair = take(training, np.arange(1))
    origins = {part.representation: groups_of(part, training_pair)[0][0] for _, part in preferences.parts}

    def sample(candidate: Any, is_first: bool) -> Any:
        pairs = {
            name: Pair(candidate, origin) if is_first else Pair(origin, candidate)
            for name, origin in origins.items()
        }
        named = {name: pair for name, pair in pairs.items() if name is not None}
        return Pair(pairs[None].first, pairs[None].second, named) if None in pairs else named

    forward = [sample(candidate, True) for candidate in as_list(candidates)]
    backward = [sample(candidate, False) for candidate in as_list(candidates)]
    # Swapping the members negates the merits' share of a decision, and leaves any constant's.
    differences = mapper.transform(forward) @ weights - mapper.transform(backward) @ weights
    return differences / 2 * preferences.scales(forward)
