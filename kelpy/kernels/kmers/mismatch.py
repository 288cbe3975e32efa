"""The mismatch kernel."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Self

import numpy as np

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy._parameters import NAME, Domain, SpecForm, Whole, parameter
from kelpy._types import Numbers, Samples
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.kmers.encoding import KmerCodebook, KmerEncoding
from kelpy.kernels.kmers.rule import Rule, WindowLength
from kelpy.kernels.kmers.strands import DNA, PROTEIN, Alphabet
from kelpy.kernels.parameters import registered
from kelpy.structures.flat.sequences import SEQUENCE

# In any letter case, so that "DNA" and "RNA" are never taken for three letters.
NAMED_ALPHABETS = {"protein": PROTEIN, "dna": DNA, "rna": DNA}
MOST_NEIGHBOURS = 1e100  # of a window, so that no value overflows however long the sequences are


class _AlphabetText(Domain):
    spec_form = SpecForm.NAME  # so that "01" stays text

    def checked(self, name: str, value: object) -> str:
        wanted = f"{name} must be 'protein', 'dna' or a string of different letters, not {value!r}"
        if not isinstance(value, str):
            raise InvalidTypeError(wanted)
        if not value or len(set(value)) < len(value):
            raise InvalidValueError(wanted)
        return str(value)


@registered("MismatchKernel", spec="mismatch")
class MismatchKernel(DotProductKernel[KmerCodebook]):
    """Counts the words that are near a window of both sequences. It suits distantly related proteins.

    ``K(s, t) = Σ count(s, w) count(t, w)``, over all words w of `length` letters

    count(s, w) is the number of windows of s that differ from w in at most `n_mismatches` positions.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    length : int from 1 to 128, default 5
        The letters in a window.
    n_mismatches : int from 0 to `length`, default 1
        The most letters in which a word may differ from a window. With 0, this is the spectrum kernel.
    alphabet : {"protein", "dna", "rna"} or str, default "protein"
        The words' letters: the 20 amino acids, ACGT, or those of a string. A window with any other letter
        counts for nothing. The named alphabets ignore letter case. "dna" and "rna" both take U as T.

    References
    ----------
    Leslie, Eskin, Weston and Noble (2002). Mismatch string kernels for SVM protein classification.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.MismatchKernel(length=3, alphabet="dna").explain("ACG", "ATT")
    K = 2, from 2 contributions
             1  50.0%  ACT
             1  50.0%  ATG
    """

    _structure = SEQUENCE
    _has_counts = True

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    length: int = parameter(WindowLength(), default=5)
    n_mismatches: int = parameter(Whole(0), default=1)
    alphabet: str = parameter(_AlphabetText(), default="protein")

    def _checked(self) -> Self:
        twin = super()._checked()
        if twin.n_mismatches > twin.length:
            raise InvalidValueError(
                f"n_mismatches must be at most length, which is {twin.length}, not {twin.n_mismatches}"
            )
        radix = len(twin._alphabet().letters)
        if _n_within(twin.n_mismatches, twin.length, radix) > MOST_NEIGHBOURS:
            raise InvalidValueError(
                f"a window would count for over {MOST_NEIGHBOURS:g} words: lower n_mismatches"
            )
        return twin

    def _alphabet(self) -> Alphabet:
        return NAMED_ALPHABETS.get(self.alphabet.lower()) or Alphabet.of(self.alphabet)

    def _encode(self, samples: Samples, codebook: KmerCodebook | None) -> KmerEncoding:
        alphabet = self._alphabet()
        shape = self.length, self.n_mismatches, len(alphabet.letters)
        weights = _weights(*shape)
        edits = functools.partial(_edits, *shape)
        rule = Rule(self.length, weights, both_strands=False, n_edits=weights[0], edits=edits)
        return KmerEncoding.read(samples, self.representation, alphabet, rule, codebook)


def _n_within(n_mismatches: int, length: int, radix: int) -> int:
    """The words that are at most so far from one window."""
    return sum(math.comb(length, n) * (radix - 1) ** n for n in range(min(n_mismatches, length) + 1))


@functools.lru_cache
def _weights(length: int, n_mismatches: int, radix: int) -> tuple[int, ...]:
    """For each distance of two windows, the words that are near both."""
    farthest = min(2 * n_mismatches, length) if radix > 1 else 0
    return tuple(_n_shared(distance, length, n_mismatches, radix) for distance in range(farthest + 1))


def _n_shared(distance: int, length: int, n_mismatches: int, radix: int) -> int:
    """Where the windows differ, a word follows the first, the second or neither. Elsewhere it may stray."""
    strays = [_n_within(spare, length - distance, radix) for spare in range(n_mismatches + 1)]
    total = 0
    for neither in range(distance + 1):
        for first in range(distance - neither + 1):
            second = distance - neither - first
            spare = n_mismatches - neither - max(first, second)
            if spare >= 0:
                places = math.comb(distance, neither) * math.comb(distance - neither, first)
                total += places * (radix - 2) ** neither * strays[spare]
    return total


def _edits(length: int, n_mismatches: int, radix: int) -> Numbers:
    edits = np.zeros((_n_within(n_mismatches, length, radix), length), np.int32)
    if radix == 1:  # there is no other letter to change to
        return edits
    start = 1  # after the edit that changes nothing
    for n in range(1, n_mismatches + 1):
        shifts = np.array(list(itertools.product(range(1, radix), repeat=n)))
        for places in itertools.combinations(range(length), n):
            edits[start : start + len(shifts), places] = shifts
            start += len(shifts)
    return edits
