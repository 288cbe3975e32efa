"""Sequences as the digits of an alphabet, which is how the k-mer kernels read them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import SampleError
from kelpy._types import Indices, Numbers, Samples
from kelpy.structures.examples import select
from kelpy.structures.flat.ranges import owner_of
from kelpy.structures.flat.sequences import NO_LETTER, SEQUENCE, FlatSequences


class Alphabet(NamedTuple):
    letters: str  # of the digits
    digits: Mapping[str, int]  # of every way to write a letter

    @classmethod
    def of(cls, letters: str) -> Alphabet:
        return cls(letters, {letter: digit for digit, letter in enumerate(letters)})

    @classmethod
    def in_any_case(cls, letters: str, **synonyms: str) -> Alphabet:
        digits = dict(cls.of(letters).digits)
        digits |= {synonym: digits[letter] for synonym, letter in synonyms.items()}
        return cls(letters, digits | {letter.lower(): digit for letter, digit in digits.items()})


DNA = Alphabet.in_any_case("ACGT", U="T")  # the core finds a complement by this order
PROTEIN = Alphabet.in_any_case("ACDEFGHIKLMNPQRSTVWY")


class Strands(NamedTuple):
    tokens: TokenRows  # a digit for each letter, or NO_LETTER outside the alphabet
    lengths: Indices
    vocabulary: Vocabulary  # of the digits
    is_open: bool  # whether the alphabet is every letter that came, so that later samples may add to it

    @classmethod
    def read(
        cls, samples: Samples, representation: str | None, alphabet: Alphabet | None, known: Vocabulary | None
    ) -> Strands:
        """Without an alphabet, the digits go on from those that are `known`."""
        flat = FlatSequences.read(select(samples, representation, SEQUENCE), None if alphabet else known)
        _refuse_features(flat)
        if alphabet is None:
            return cls(
                TokenRows(flat.starts, flat.letters[:, :1].copy()), flat.lengths, flat.vocabulary, True
            )
        digits = [alphabet.digits.get(letter, NO_LETTER) for letter in flat.vocabulary.added]
        table = np.array([*digits, NO_LETTER], np.int32)  # which NO_LETTER finds by counting from the end
        if NO_LETTER in digits:
            _warn_of_another_alphabet(flat, table, alphabet)
        vocabulary = Vocabulary()
        vocabulary.add_all([alphabet.letters])
        return cls(TokenRows(flat.starts, table.take(flat.letters[:, :1])), flat.lengths, vocabulary, False)

    @property
    def radix(self) -> int:
        return max(1, len(self.vocabulary))

    @property
    def n_bits(self) -> int:
        """Of a digit. An open alphabet has a spare one, for all the letters that only the rows have."""
        highest = self.radix if self.is_open else self.radix - 1
        return max(1, highest.bit_length())


def _warn_of_another_alphabet(flat: FlatSequences, digits: Numbers, alphabet: Alphabet) -> None:
    """A few strays, such as N, are usual. Where most letters are, the values would be 0 without a word."""
    counts = np.bincount(flat.letters[:, 0] + 1)[1:]  # without those of None
    strays = np.where(digits[: len(counts)] == NO_LETTER, counts, 0)
    if 2 * strays.sum() > counts.sum():
        commonest = flat.vocabulary.lookup(int(strays.argmax()))
        warnings.warn(
            f"most letters, such as {commonest!r}, are outside the kernel's alphabet {alphabet.letters!r}, "
            "and a window with one counts for nothing",
            stacklevel=3,
        )


def _refuse_features(flat: FlatSequences) -> None:
    tokens, _ = np.nonzero(flat.letters[:, 1:] != NO_LETTER)
    if len(tokens):
        cause = "k-mers are made of plain tokens, not of tuples: keep one feature, or use SequenceKernel"
        raise SampleError(owner_of(flat.starts, int(tokens[0])), cause)
