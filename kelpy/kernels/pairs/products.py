"""The products over two pairs' members."""

from __future__ import annotations

from typing import Any

from kelpy._parameters import FLAG, NAME, parameter
from kelpy._types import Matrix
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.pairs.base import BaseValues, PairKernel
from kelpy.kernels.parameters import registered


@registered("UncrossedPairwiseProductKernel", spec="uncrossedPairwiseProduct")
class UncrossedPairwiseProductKernel(PairKernel):
    """Finds two pairs alike if their first members are, and their second ones too.

    ``K(a, b) = k₁₁ k₂₂``, where kᵢⱼ is base(aᵢ, bⱼ)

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
    >>> kelpy.UncrossedPairwiseProductKernel(kelpy.LinearKernel()).value(a, b)
    12.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    intra_pair: bool = parameter(FLAG, default=False, key="intraPairSimProduct")
    representation: str | None = parameter(NAME, default=None, added_later=True)

    def _formula(self, k: BaseValues) -> Matrix:
        return k(0, 0) * k(1, 1)


@registered("PairwiseProductKernel", spec="pairwiseProduct")
class PairwiseProductKernel(PairKernel):
    """Finds two pairs alike if both members are, in either order.

    ``K(a, b) = k₁₁ k₂₂ + k₁₂ k₂₁``, where kᵢⱼ is base(aᵢ, bⱼ)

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
    >>> kelpy.PairwiseProductKernel(kelpy.LinearKernel()).value(a, b)
    14.0
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False, key="baseKernel")
    intra_pair: bool = parameter(FLAG, default=False, key="intraPairSimProduct")
    representation: str | None = parameter(NAME, default=None, added_later=True)

    def _formula(self, k: BaseValues) -> Matrix:
        return k(0, 0) * k(1, 1) + k(0, 1) * k(1, 0)
