"""A text's words as arrays, for formats whose lines are too many and too short to take one at a time."""

import functools
import re
import sys

import numpy as np
from numpy.typing import NDArray

from kelpy._types import Indices

NOT_PLAIN = -1

_OTHER_SPACES = re.compile(r"[^\S\n ]")
_TO_SPACES = bytes.maketrans(b"\t\v\f\r\x1c\x1d\x1e\x1f", b" " * 8)
_MOST_DIGITS = 15  # which float64 holds exactly, as `parse_whole` needs
_KEY_BYTES = 7  # the longest text that makes one key, of int64
_MOST_COUNTED_KEY = 1 << 16  # a table of so many is quicker than a sort


class Words:
    """The words as `str.split` finds them, numbered through the text, and the lines that have any."""

    def __init__(self, text: str) -> None:
        if not text.isascii():
            text = _OTHER_SPACES.sub(" ", text)
        self._data = f"{text}\n".encode().translate(_TO_SPACES)
        self._bytes = np.frombuffer(self._data, np.uint8)
        # Every space or line end closes a field, which is a word unless it is empty.
        stops = np.flatnonzero((self._bytes == ord(" ")) | (self._bytes == ord("\n")))
        lengths = np.diff(stops, prepend=-1)
        lengths -= 1
        is_word = lengths > 0
        line_stops = np.flatnonzero(self._bytes[stops] == ord("\n"))
        n_words_so_far = is_word.cumsum()[line_stops]
        n_words = np.diff(n_words_so_far, prepend=0)
        lines = np.flatnonzero(n_words)

        self._stops = stops[is_word]
        self.lengths = lengths[is_word]  # in bytes
        self._starts = self._stops - self.lengths
        self.line_numbers = lines + 1
        self.n_words = n_words[lines]  # on each of those lines
        self.firsts = n_words_so_far[lines] - self.n_words  # each one's first word

    def initials(self, words: Indices) -> NDArray[np.uint8]:
        """Each word's first byte."""
        return self._bytes[self._starts[words]]

    def plain_wholes(self, words: Indices | slice) -> Indices:
        """The value of each word that is only digits, and not too many. Any other is NOT_PLAIN."""
        lengths = self.lengths[words]
        is_odd = lengths > _MOST_DIGITS
        n_places = min(lengths.max(initial=0), _MOST_DIGITS)
        places = self._stops[words] - n_places
        lengths = lengths.astype(np.uint8)  # is quicker to compare
        values = np.zeros(len(lengths), np.int64)
        for n_left in range(n_places, 0, -1):
            digits = self._bytes.take(places, mode="clip") - ord("0")
            digits *= lengths >= n_left
            is_odd |= digits > 9
            values *= 10
            values += digits
            places += 1
        values[is_odd] = NOT_PLAIN
        return values

    def texts(self, firsts: Indices, n_words: Indices | int) -> tuple[str, ...]:
        """So many words from each first one, which may be none, with single spaces between them."""
        stops = self._stops[firsts + n_words - 1]
        starts = self._starts.take(firsts, mode="clip")
        lengths = (stops - starts) * (n_words > 0)
        long = np.flatnonzero(lengths > _KEY_BYTES)
        lengths[long] = 0
        short_texts, numbers = self._short_texts(starts, lengths)
        numbers[long] = len(short_texts) + np.arange(len(long))
        pieces = map(self._data.__getitem__, map(slice, starts[long].tolist(), stops[long].tolist()))
        long_texts = map(functools.cache(_spelled), pieces)
        return tuple(np.array([*short_texts, *long_texts], object)[numbers].tolist())

    def _short_texts(self, starts: Indices, lengths: Indices) -> tuple[list[str], Indices]:
        """The distinct ones, and each one's number among those. A text has no NUL, so those fill its key."""
        keys = np.zeros(len(starts), np.int64)
        for place in reversed(range(lengths.max(initial=0))):
            keys <<= 8
            keys |= self._bytes[place:].take(starts, mode="clip") * (place < lengths)
        if keys.max(initial=0) < _MOST_COUNTED_KEY:
            is_used = np.bincount(keys) > 0
            distinct = np.flatnonzero(is_used)
            numbers = (is_used.cumsum() - 1)[keys]
        else:
            distinct, numbers = np.unique(keys, return_inverse=True)
        return list(map(_spelled, distinct.astype("<i8").view("S8").tolist())), numbers


def _spelled(data: bytes) -> str:
    return sys.intern(" ".join(data.decode().split()))
