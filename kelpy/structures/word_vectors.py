"""Word vectors, for the smoothed tree kernels and the semantic kernel."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kelpy._arrays import for_core
from kelpy._errors import InvalidTypeError, InvalidValueError, input_error_for
from kelpy._files.word_vectors import read_word_vectors
from kelpy._types import PathLike
from kelpy.structures.foreign import GensimModel, GensimVectors
from kelpy.structures.words.spelling import bare_word, split_word

NO_ROW = -1

_File: TypeAlias = tuple[str, str | None]  # its path and its encoding
_State: TypeAlias = tuple[tuple[str, ...], NDArray[np.float32], _File | None]


class WordVectors:
    """An immutable table of float32 vectors, with a row for each word.

    A kernel looks a label such as ``LEX##Cat::n`` up as ``Cat::n``, then as ``Cat``, and then as ``cat``.
    Copies and scikit-learn's clones share one table.

    Parameters
    ----------
    words : iterable
        The words, which are kept as text. A repeated word is looked up at its first row.
    matrix : array_like of shape (n_words, n_dimensions)
        Their vectors, which are copied.

    Examples
    --------
    >>> import kelpy
    >>> vectors = kelpy.WordVectors(["cat", "dog"], [[1, 0], [0.8, 0.6]])
    >>> vectors
    <WordVectors: 2 words, 2 dimensions>
    >>> "cat" in vectors
    True
    """

    __module__ = "kelpy"  # the name that pickles keep
    __slots__ = ("_matrix", "_rows", "_source", "_words")

    def __init__(self, words: Iterable[object], matrix: ArrayLike) -> None:
        _refuse_one_string(words)
        try:
            with np.errstate(over="ignore"):
                rows = np.array(matrix, np.float32, order="C")
        except (TypeError, ValueError) as error:
            raise input_error_for(error, "matrix must be rows of numbers") from None
        self._adopt(tuple(map(str, words)), rows, None)
        is_finite = np.isfinite(rows).all(axis=1)
        if not is_finite.all():
            row = is_finite.argmin()
            word = self._words[row]
            raise InvalidValueError(f"the vector of {word!r} (row {row}) has a value that is not finite")

    def _adopt(self, words: tuple[str, ...], matrix: NDArray[np.float32], source: _File | None) -> None:
        """Take this matrix as our own, without a copy where it can be."""
        if matrix.ndim != 2 or len(matrix) != len(words) or not matrix.shape[1]:
            expected = f"matrix must have a row for each of {len(words)} words"
            raise InvalidValueError(f"{expected}, not shape {matrix.shape}")
        matrix = for_core(matrix)
        matrix.flags.writeable = False
        self._words = words
        self._matrix = matrix
        self._source = source
        # From the last word back, so that a repeated word is left with its first row.
        self._rows = dict(zip(reversed(words), reversed(range(len(words))), strict=True))

    @classmethod
    def read(
        cls, path: PathLike, *, words: Iterable[str] | None = None, encoding: str | None = None
    ) -> WordVectors:
        r"""Read a word2vec (text or binary), GloVe, fastText .vec or KeLP wordspace file.

        Parameters
        ----------
        path : str or path
            The file, which may be packed. Its format is told from its content.
        words : iterable of str, optional
            Keep only the vectors that these words would look up, which saves time and memory. They may be
            node labels such as ``LEX##cat::n``: `words_of` lists a collection's.
        encoding : str, optional
            The words' encoding, which is UTF-8 by default.

        Returns
        -------
        WordVectors
            The vectors, in the file's order.

        Raises
        ------
        FormatError
            If the file is malformed.

        Examples
        --------
        >>> import pathlib, kelpy
        >>> _ = pathlib.Path("vectors.txt").write_text("cat 1 0\ndog 0.8 0.6\ncar 0 1\n")
        >>> kelpy.WordVectors.read("vectors.txt", words=["LEX##Cat::n", "dog"]).words
        ('cat', 'dog')
        """
        _refuse_one_string(words)
        wanted = None
        if words is not None:
            wanted = {spelling for word in words for spelling in _spellings(str(word))}
        found, matrix = read_word_vectors(path, wanted, encoding)
        source = (os.path.abspath(path), encoding) if words is None else None
        return _restore(tuple(found), matrix, source)

    @classmethod
    def from_gensim(cls, keyed_vectors: GensimVectors | GensimModel) -> WordVectors:
        """Copy gensim's word vectors.

        Parameters
        ----------
        keyed_vectors : gensim.models.KeyedVectors
            The vectors, or a model such as `Word2Vec` that has them as `wv`.

        Returns
        -------
        WordVectors
            The same words and vectors.

        Examples
        --------
        >>> import kelpy
        >>> from gensim.models import KeyedVectors
        >>> keyed_vectors = KeyedVectors(vector_size=2)
        >>> keyed_vectors.add_vectors(["cat", "dog"], [[1, 0], [0.8, 0.6]])
        >>> kelpy.WordVectors.from_gensim(keyed_vectors)
        <WordVectors: 2 words, 2 dimensions>
        """
        table = keyed_vectors.wv if hasattr(keyed_vectors, "wv") else keyed_vectors
        return cls(table.index_to_key, table.vectors)

    @property
    def words(self) -> tuple[str, ...]:
        """The word of each row."""
        return self._words

    @property
    def matrix(self) -> NDArray[np.float32]:
        """The vectors, as a read-only array with a row for each word."""
        return self._matrix

    def __len__(self) -> int:
        return len(self._words)

    def __contains__(self, word: object) -> bool:
        return word in self._rows

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self._matrix.shape[1]} dimensions>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def __getstate__(self) -> _State:
        return self._words, self._matrix, self._source

    def __setstate__(self, state: _State) -> None:
        self._adopt(*state)


def row_of(vectors: WordVectors, word: str) -> int:
    """The row for ``lemma::pos``, else for the lemma, else for the lower-case lemma; or NO_ROW."""
    for spelling in _spellings(word):
        if (row := vectors._rows.get(spelling)) is not None:
            return row
    return NO_ROW


def source_of(vectors: WordVectors) -> _File | None:
    """The path and encoding of the file that holds just these vectors, if there is one."""
    return vectors._source


def _spellings(word: str) -> tuple[str, str, str]:
    word = bare_word(word)
    lemma, _ = split_word(word)
    return word, lemma, lemma.lower()


def _refuse_one_string(words: object) -> None:
    if isinstance(words, str):
        raise InvalidTypeError("words must be a list of words, not one string")


def _restore(words: tuple[str, ...], matrix: NDArray[np.float32], source: _File | None) -> WordVectors:
    """The pickles of release 1 name this function, so it keeps its name, module and parameters."""
    vectors = WordVectors.__new__(WordVectors)
    vectors._adopt(words, matrix, source)
    return vectors
