"""The gapped k-mer kernel."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Self

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._parameters import FLAG, NAME, Whole, parameter
from kelpy._types import Numbers, Samples
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.kmers.encoding import KmerCodebook, KmerEncoding
from kelpy.kernels.kmers.rule import GAP, Rule, WindowLength
from kelpy.kernels.kmers.strands import DNA
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.sequences import SEQUENCE


@registered("GappedKmerKernel", spec="gkm")
class GappedKmerKernel(DotProductKernel[KmerCodebook]):
    """Counts the words with gaps that two sequences share, such as AC.T.G. It suits regulatory DNA.

    ``K(s, t) = Σ C(m, n_informative)``, over all pairs of windows of `length`, one from each sequence

    m is the number of positions at which the two windows agree. With `n_informative` equal to `length`, this
    is the spectrum kernel. A sequence that is shorter than `length` gives 0.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    length : int from 1 to 128, default 10
        The letters in a window.
    n_informative : int from 1 to `length`, default 6
        The positions of a window that a word keeps. The others are its gaps.
    reverse_complement : bool, default False
        Whether to add the same sum against the other strand of t. Then U is T, letter case does not matter,
        and a window with any letter outside ACGT counts for nothing. Otherwise any tokens are compared as
        they are.

    References
    ----------
    Ghandi, Lee, Mohammad-Noori and Beer (2014). Enhanced regulatory sequence prediction using gapped k-mer
    features.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.GappedKmerKernel(length=4, n_informative=3).explain("GATTA", "GACTA")
    K = 2, from 2 contributions
             1  50.0%  GA.T
             1  50.0%  A.TA
    """

    _structure = SEQUENCE
    _has_counts = True

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    length: int = parameter(WindowLength(), default=10)
    n_informative: int = parameter(Whole(1), default=6)
    reverse_complement: bool = parameter(FLAG, default=False)

    def _checked(self) -> Self:
        twin = super()._checked()
        if twin.n_informative > twin.length:
            raise InvalidValueError(
                f"n_informative must be at most length, which is {twin.length}, not {twin.n_informative}"
            )
        return twin

    def _encode(self, samples: Samples, codebook: KmerCodebook | None) -> KmerEncoding:
        n_gaps = self.length - self.n_informative
        weights = tuple(
            math.comb(self.length - distance, self.n_informative) for distance in range(n_gaps + 1)
        )
        edits = functools.partial(_edits, self.length, n_gaps)
        rule = Rule(self.length, weights, self.reverse_complement, n_edits=weights[0], edits=edits)
        alphabet = DNA if self.reverse_complement else None
        return KmerEncoding.read(samples, self.representation, alphabet, rule, codebook)


def _edits(length: int, n_gaps: int) -> Numbers:
    edits = np.zeros((math.comb(length, n_gaps), length), np.int32)
    for edit, gaps in zip(edits, itertools.combinations(range(length), n_gaps), strict=True):
        edit[list(gaps)] = GAP
    return edits
