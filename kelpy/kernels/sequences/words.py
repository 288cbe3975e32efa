"""The sequence kernel's dense features on a small alphabet: one for each word."""

from typing import NamedTuple

import numpy as np

from kelpy import _simd
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Matrix, Numbers
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.sequences.planning import extraction_cost
from kelpy.kernels.sequences.rule import Rule
from kelpy.structures.flat.sequences import FlatSequences

SEQUENCES_FOR_A_THREAD = 256  # whose features it extracts at a time


class Words(NamedTuple):
    """All the words over the letters whose digit is below `radix`, shorter ones first."""

    rule: Rule
    digits: Numbers  # each letter's
    radix: int

    @property
    def width(self) -> int:
        return self._count(self.rule.min_length, self.rule.max_length)

    def _count(self, shortest: int, longest: int) -> int:
        return sum(self.radix**length for length in range(shortest, longest + 1))

    def cost(self, sequences: FlatSequences) -> float:
        """About the nanoseconds of extracting from all of them."""
        n_prefixes = self._count(0, self.rule.max_length - 1)
        return extraction_cost(n_prefixes * sequences.letters.size, self.width * len(sequences.lengths))

    def extract(self, sequences: FlatSequences, positions: Indices) -> Matrix:
        out = np.empty((len(positions), self.width))

        def extract(part: slice) -> None:
            _simd.sequence_features.extract(
                sequences.tokens, positions[part], self.digits, self.radix, out[part], self.rule
            )

        parallel_map(extract, cut(np.full(len(positions), 1 / SEQUENCES_FOR_A_THREAD)))
        return out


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
