"""The preference kernel."""

from __future__ import annotations

from typing import Any, ClassVar

from kelpy._parameters import NAME, parameter
from kelpy._types import Matrix
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.pairs.base import BaseValues, PairKernel
from kelpy.kernels.parameters import registered


@registered("PreferenceKernel", spec="preference")
class PreferenceKernel(PairKernel):
    """Compares the differences within two pairs, to learn which member of a pair is the better.

    ``K(a, b) = k₁₁ + k₂₂ - k₁₂ - k₂₁``, where kᵢⱼ is base(aᵢ, bⱼ)

    `preference_pairs` makes such pairs from graded candidates.

    Parameters
    ----------
    base : Kernel
        The kernel on the members. A sample is a 2-tuple or a `Pair` of its samples.
    representation : str, optional
        The part of each example that holds the pair. By default, a sample is the pair itself, or an example
        with only one pair.

    References
    ----------
    Shen and Joshi (2003). An SVM-based voting algorithm with application to parse reranking.

    Examples
    --------
    >>> import kelpy
    >>> a = ({"x": 1}, {"y": 2})
    >>> b = ({"x": 3, "y": 1}, {"x": 1, "y": 2})
    >>> kelpy.PreferenceKernel(kelpy.LinearKernel()).value(a, b)
    4.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    representation: str | None = parameter(NAME, default=None, added_later=True)

    _linear_terms: ClassVar = {"": (1.0, -1.0)}

    def _formula(self, k: BaseValues) -> Matrix:
        return (k(0, 0) - k(0, 1)) + (k(1, 1) - k(1, 0))
