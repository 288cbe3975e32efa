"""The sums over two pairs' members."""

from __future__ import annotations

from typing import Any, ClassVar

from kelpy._parameters import FLAG, NAME, parameter
from kelpy._types import Matrix
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.pairs.base import BaseValues, PairKernel
from kelpy.kernels.parameters import registered


@registered("UncrossedPairwiseSumKernel", spec="uncrossedPairwiseSum")
class UncrossedPairwiseSumKernel(PairKernel):
    """Adds the likeness of the first members to that of the second ones, for pairs whose order matters.

    ``K(a, b) = k₁₁ + k₂₂``, where kᵢⱼ is base(aᵢ, bⱼ)

    Parameters
    ----------
    base : Kernel
        The kernel on the members. A sample is a 2-tuple or a `Pair` of its samples.
    intra_pair : bool, default False
        Whether to add ``base(a₁, a₂) base(b₁, b₂)``, which compares how alike each pair's own members are.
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
    >>> kelpy.UncrossedPairwiseSumKernel(kelpy.LinearKernel()).value(a, b)
    7.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    intra_pair: bool = parameter(FLAG, default=False, key="intraPairSimProduct")
    representation: str | None = parameter(NAME, default=None, added_later=True)

    _linear_terms: ClassVar = {"first: ": (1.0, 0.0), "second: ": (0.0, 1.0)}

    def _formula(self, k: BaseValues) -> Matrix:
        return k(0, 0) + k(1, 1)


@registered("PairwiseSumKernel", spec="pairwiseSum")
class PairwiseSumKernel(PairKernel):
    """Adds the likeness of every member to every other, for pairs whose order does not matter.

    ``K(a, b) = k₁₁ + k₂₂ + k₁₂ + k₂₁``, where kᵢⱼ is base(aᵢ, bⱼ)

    Parameters
    ----------
    base : Kernel
        The kernel on the members. A sample is a 2-tuple or a `Pair` of its samples.
    intra_pair : bool, default False
        Whether to add ``base(a₁, a₂) base(b₁, b₂)``, which compares how alike each pair's own members are.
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
    >>> kelpy.PairwiseSumKernel(kelpy.LinearKernel()).value(a, b)
    10.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    intra_pair: bool = parameter(FLAG, default=False, key="intraPairSimProduct")
    representation: str | None = parameter(NAME, default=None, added_later=True)

    _linear_terms: ClassVar = {"": (1.0, 1.0)}

    def _formula(self, k: BaseValues) -> Matrix:
        return k(0, 0) + k(1, 1) + k(0, 1) + k(1, 0)
