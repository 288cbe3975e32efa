"""Word vectors, for the smoothed tree kernels and the semantic kernel."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kelpy._files.word_vectors import read_word_vectors
from kelpy._types import PathLike


class WordVectors:
    """An immutable table of float32 vectors, one row for each word. A repeated word keeps its first row.

    Copies and scikit-learn's clones share one table.
    """

    __slots__ = ("_matrix", "_rows", "_source", "_words")

    def __init__(self, words: Iterable[object], matrix: ArrayLike) -> None:
        if isinstance(words, str):
            raise TypeError("words must be a list of words, not one string")
        with np.errstate(over="ignore"):
            self._adopt(tuple(map(str, words)), np.array(matrix, np.float32, order="C"), None)
        if not np.isfinite(self._matrix).all():
            row = np.argmin(np.isfinite(self._matrix).all(axis=1))
            raise ValueError(f"the vector of {self._words[row]!r} (row {row}) has a value that is not finite")

    def _adopt(
        self, words: tuple[str, ...], matrix: NDArray[np.float32], source: tuple[str, str | None] | None
    ) -> None:
        if matrix.ndim != 2 or len(matrix) != len(words) or not matrix.shape[1]:
            raise ValueError(
                f"matrix must have a row for each of {len(words)} words, not shape {matrix.shape}"
            )
        matrix.flags.writeable = False
        self._words, self._matrix, self._source = words, matrix, source
        self._rows = dict(zip(reversed(words), reversed(range(len(words))), strict=True))

    @classmethod
    def read(
        cls, path: PathLike, *, words: Iterable[str] | None = None, encoding: str | None = None
    ) -> WordVectors:
        """Read a word2vec (text or binary), GloVe, fastText .vec or KeLP wordspace file, packed or not.

        `words` keeps only the vectors that those words would look up. They may be node labels such as
        ``LEX##cat::n``: `kelpy.words_of(trees)` lists a collection's.
        """
        if isinstance(words, str):
            raise TypeError("words must be a list of words, not one string")
        wanted = None if words is None else {form for word in words for form in _spellings(str(word))}
        found, matrix = read_word_vectors(path, lambda word: wanted is None or word in wanted, encoding)
        return _restore(tuple(found), matrix, (os.path.abspath(path), encoding) if words is None else None)

    @classmethod
    def from_gensim(cls, keyed_vectors: Any) -> WordVectors:
        """Copy gensim's `KeyedVectors`, or a model's."""
        keyed_vectors = getattr(keyed_vectors, "wv", keyed_vectors)
        return cls(keyed_vectors.index_to_key, keyed_vectors.vectors)

    @property
    def words(self) -> tuple[str, ...]:
        return self._words

    @property
    def matrix(self) -> NDArray[np.float32]:
        return self._matrix

    def __len__(self) -> int:
        return len(self._words)

    def __contains__(self, word: object) -> bool:
        return word in self._rows

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self._matrix.shape[1]} dimensions>"

    def __copy__(self) -> WordVectors:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> WordVectors:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._words, self._matrix, self._source)


def row_of(vectors: WordVectors, word: str) -> int:
    """The row for ``lemma::pos``, else for the lemma, else for the lower-case lemma; or -1."""
    for spelling in _spellings(word):
        if (row := vectors._rows.get(spelling)) is not None:
            return row
    return -1


def source_of(vectors: WordVectors) -> tuple[str, str | None] | None:
    """The path and encoding of the file that holds just these vectors, if there is one."""
    return vectors._source


def split_word(word: str) -> tuple[str, str | None]:
    """The lemma and the part of speech in ``lemma::pos``. Either may itself hold colons."""
    at = word.rfind("::", 1, len(word) - 1)
    return (word, None) if at < 0 else (word[:at], word[at + 2 :])


def _spellings(word: str) -> tuple[str, str, str]:
    word = word.removeprefix("LEX##")
    lemma = split_word(word)[0]
    return word, lemma, lemma.lower()


def _restore(
    words: tuple[str, ...], matrix: NDArray[np.float32], source: tuple[str, str | None] | None
) -> WordVectors:
    vectors = WordVectors.__new__(WordVectors)
    vectors._adopt(words, matrix, source)
    return vectors
