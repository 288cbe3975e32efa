"""The sequence kernel's dense features on a small alphabet: one for each word."""

from typing import Any, NamedTuple

import numpy as np

from kelpy import _simd
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Matrix, Numbers, Vector
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.sequences.rule import Rule
from kelpy.structures.flat.sequences import FlatSequences

LONGEST_WORD = 32  # that can be a feature
MOST_LETTERS = 1024  # of an alphabet with features
NO_DIGIT = 2**31 - 1  # of a letter that the columns lack
LINE = 8  # values in a cache line

# Nanoseconds, to extract features.
LETTER_COST = 5.0  # for each length
PREFIX_COST = 0.25  # each letter updates each prefix of a word
VALUE_COST = 1.0
THREAD_COST = 3e6  # of the sequences that a thread takes at a time


class Words(NamedTuple):
    """All the words over the letters whose digit is below `radix`, shorter ones first."""

    rule: Rule
    digits: Numbers  # each letter's
    radix: Any  # a whole number; or an array of floats, to weigh several alphabets at once

    @property
    def width(self) -> Any:
        return self._count(self.rule.min_length, self.rule.max_length)

    def _count(self, shortest: int, longest: int) -> Any:
        return sum(self.radix**length for length in range(shortest, longest + 1))

    def cost(self, n_letters: Any, n_sequences: Any) -> Any:
        """About the nanoseconds of extracting from so many. It takes numbers or arrays."""
        n_prefixes = self._count(0, self.rule.max_length - 1)
        letter_cost = LETTER_COST * self.rule.max_length + PREFIX_COST * n_prefixes
        return letter_cost * n_letters + VALUE_COST * self.width * n_sequences

    def extract(self, sequences: FlatSequences, positions: Indices) -> Matrix:
        out = _aligned_matrix(len(positions), self.width)

        def extract(part: slice) -> None:
            _simd.sequence_features.extract(
                sequences.tokens, positions[part], self.digits, self.radix, out[part], self.rule
            )

        costs = self.cost(sequences.lengths[positions] * sequences.n_slots, 1)
        parallel_map(extract, cut(costs / THREAD_COST))
        return out

    def products(self, sequences: FlatSequences, positions: Indices, features: Matrix) -> Vector:
        """Of these sequences' features with one row of `features`. It is quicker than extracting them."""
        return _simd.sequence_features.products(
            sequences.tokens, positions, self.digits, self.radix, features, self.rule
        )


def _aligned_matrix(n_rows: int, width: int) -> Matrix:
    """It starts on a cache line, since SIMD stores that span two are slow."""
    room = np.empty(n_rows * width + LINE)
    skipped = -(room.ctypes.data // room.itemsize) % LINE
    return room[skipped : skipped + n_rows * width].reshape(n_rows, width)


def digits_by_frequency(counts: Indices) -> Numbers:
    """Each letter's rank."""
    digits = np.empty(len(counts), np.int32)
    digits[np.argsort(-counts, kind="stable")] = np.arange(len(counts))
    return digits


def highest_digits(sequences: FlatSequences, digits: Numbers) -> Numbers:
    """For each sequence, or -1 for one without letters."""
    # The letters past the known ones find NO_DIGIT, and NO_LETTER, counting from the end, finds -1.
    table = np.append(digits, np.array([NO_DIGIT, -1], np.int32))
    each_letters = table.take(np.minimum(sequences.letters, len(digits))).ravel()
    highest = np.full(len(sequences.lengths), -1, np.int32)
    has_tokens = sequences.lengths > 0
    if has_tokens.any():
        firsts = sequences.starts[:-1][has_tokens] * sequences.n_slots
        highest[has_tokens] = np.maximum.reduceat(each_letters, firsts)
    return highest


def letter_text(vocabulary: Vocabulary, letter: int) -> str:
    """A letter beyond a token's first slot shows its slot, as in NN[1]."""
    text = vocabulary.lookup(letter)
    if isinstance(text, str):
        return text
    slot, value = text
    return f"{value}[{slot}]"


class WordNames:
    def __init__(self, words: Words, vocabulary: Vocabulary) -> None:
        self.min_length = words.rule.min_length
        letters = np.argsort(words.digits)[: words.radix]
        self.texts = [letter_text(vocabulary, letter) for letter in letters.tolist()]  # of the digits

    def of(self, column: int) -> str:
        radix = len(self.texts)
        length = self.min_length
        number = int(column)  # among the words of that length. A word's first letter is its lowest digit
        while number >= radix**length:
            number -= radix**length
            length += 1
        return " ".join(self.texts[number // radix**place % radix] for place in range(length))
