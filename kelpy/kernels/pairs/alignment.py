"""The better of the two ways to align two pairs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kelpy._parameters import FLAG, NAME, POSITIVE, parameter
from kelpy._types import Matrix
from kelpy._wide import Wide
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.pairs.base import BaseValues, PairKernel
from kelpy.kernels.parameters import registered


@registered("BestPairwiseAlignmentKernel", spec="bestPairwiseAlignment")
class BestPairwiseAlignmentKernel(PairKernel):
    """Takes the better of the two ways to align two pairs' members, by a soft maximum.

    ``K(a, b) = log(exp(c k₁₁ k₂₂) + exp(c k₁₂ k₂₁)) / c``, where kᵢⱼ is base(aᵢ, bⱼ)

    It is not always positive semidefinite.

    Parameters
    ----------
    base : Kernel
        The kernel on the members. A sample is a 2-tuple or a `Pair` of its samples.
    intra_pair : bool, default False
        Whether to add ``base(a₁, a₂) base(b₁, b₂)``, which compares how alike each pair's own members are.
    c : float above 0, default 100
        The sharpness. A higher one is nearer to the true maximum.
    representation : str, optional
        The part of each example that holds the pair. By default, a sample is the pair itself, or an example
        with only one pair.

    References
    ----------
    Filice, Da San Martino and Moschitti (2015). Structural representations for learning relations between
    pairs of texts.

    Examples
    --------
    >>> import kelpy
    >>> a = ({"x": 1}, {"y": 2})
    >>> b = ({"x": 3, "y": 1}, {"x": 1, "y": 2})
    >>> kelpy.BestPairwiseAlignmentKernel(kelpy.LinearKernel()).value(a, b)
    12.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    intra_pair: bool = parameter(FLAG, default=False, key="intraPairSimProduct")
    c: float = parameter(POSITIVE, default=100, in_kelp=False)
    representation: str | None = parameter(NAME, default=None, added_later=True)

    def _formula(self, k: BaseValues) -> Matrix:
        straight = k(0, 0) * k(1, 1)
        crossed = k(0, 1) * k(1, 0)
        return np.maximum(straight, crossed) + self._softness(straight - crossed)

    def _wide_formula(self, k: Callable[[int, int], Wide]) -> Wide:
        best = k(0, 0) * k(1, 1)
        crossed = k(0, 1) * k(1, 0)
        lead = best - crossed
        behind = np.flatnonzero(lead.fractions < 0)
        best[behind] = crossed[behind]
        return best + Wide(self._softness(lead.floats()))

    def _softness(self, difference: Matrix) -> Matrix:
        """What the soft maximum adds to the true one. This form cannot overflow."""
        return np.log1p(np.exp(-self.c * abs(difference))) / self.c
