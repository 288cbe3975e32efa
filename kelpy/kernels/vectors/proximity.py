"""Builds sparse term-term matrices for the semantic kernel, from word vectors or from WordNet."""

from __future__ import annotations

import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from kelpy import _checks
from kelpy._errors import InvalidTypeError
from kelpy._types import PathLike
from kelpy.kernels.vectors.linear import LinearKernel
from kelpy.kernels.vectors.semantic import FEW_KNOWN, ordered_terms
from kelpy.kernels.vectors.wordnet import hypernyms_of, open_wordnet
from kelpy.structures.word_vectors import WordVectors, row_of

if TYPE_CHECKING:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader
    from scipy.sparse import csr_matrix

DEFAULT_THRESHOLDS = {"path": 0.5, "wup": 0.9}


def vector_proximity(
    terms: Iterable[str], vectors: WordVectors, *, n_neighbours: int = 10, threshold: float = 0.0
) -> csr_matrix:
    """Build a proximity for `SemanticKernel` from the cosines of word vectors.

    Parameters
    ----------
    terms : list of str or dict
        The terms in order, or scikit-learn's ``vocabulary_``.
    vectors : WordVectors
        The terms' vectors.
    n_neighbours : int, default 10
        How many of the other terms each term is near to. The matrix is then made symmetric.
    threshold : float in [0, 1], default 0.0
        Lower cosines are left out.

    Returns
    -------
    scipy.sparse.csr_matrix of shape (len(terms), len(terms))
        The diagonal is 1, also for a term that has no vector.

    Examples
    --------
    >>> import kelpy
    >>> vectors = kelpy.WordVectors(["car", "truck"], [[1, 0], [3, 4]])
    >>> kelpy.vector_proximity(["car", "truck"], vectors).toarray()
    array([[1. , 0.6],
           [0.6, 1. ]])
    """
    from scipy import sparse

    names = ordered_terms(terms)
    k = _checks.whole("n_neighbours", n_neighbours, 1)
    lowest = _checks.real("threshold", threshold, 0, 1)
    if not isinstance(vectors, WordVectors):
        raise InvalidTypeError(f"vectors must be WordVectors, not {type(vectors).__name__}")
    rows = np.array([row_of(vectors, name) for name in names], np.int64)
    known = np.flatnonzero(rows >= 0)
    _warn_if_unknown(len(known), names, "have a vector")
    points = vectors.matrix[rows[known]]
    nearest, cosines = LinearKernel().normalized().index(points).nearest(points, k + 1)
    is_other = nearest != np.arange(len(known))[:, None]
    is_kept = is_other & (is_other.cumsum(axis=1) <= k) & (cosines >= lowest) & (cosines > 0)
    sources, _ = is_kept.nonzero()
    ends = known[sources], known[nearest[is_kept]]
    return _symmetric(sparse.csr_matrix((cosines[is_kept].clip(max=1), ends), (len(names), len(names))))


def wordnet_proximity(
    terms: Iterable[str],
    *,
    measure: str = "path",
    threshold: float | None = None,
    wordnet: WordNetCorpusReader | PathLike | None = None,
) -> csr_matrix:
    """Build a proximity for `SemanticKernel` from the terms' closest senses in WordNet.

    It needs the extra ``wordnet``.

    Parameters
    ----------
    terms : list of str or dict
        The terms in order, or scikit-learn's ``vocabulary_``. A term such as ``bank::n`` has only the senses
        of that part of speech.
    measure : {"path", "wup"}, default "path"
        For two senses that lie a and b steps below a common hypernym of depth d, "path" is 1 / (1 + a + b),
        and "wup" (Wu-Palmer) is 2d / (2d + a + b). The best hypernym counts.
    threshold : float in (0, 1], optional
        Lower values are left out. By default it is 0.5 for "path", and 0.9 for "wup".
    wordnet : NLTK reader or path, optional
        A reader, or a folder of WordNet's files, which is added to ``nltk.data.path``. By default it is
        NLTK's own copy.

    Returns
    -------
    scipy.sparse.csr_matrix of shape (len(terms), len(terms))
        It is symmetric, and its diagonal is 1.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.wordnet_proximity(["car", "automobile"], wordnet="/usr/share/wordnet").toarray()
    array([[1., 1.],
           [1., 1.]])
    """
    from scipy import sparse

    names = ordered_terms(terms)
    measure = _checks.choice("measure", measure, DEFAULT_THRESHOLDS)
    lowest = DEFAULT_THRESHOLDS[measure] if threshold is None else _checks.above("threshold", threshold, 0, 1)

    def proximity(steps: int, depth: int) -> float:
        return 1 / (1 + steps) if measure == "path" else 2 * depth / (2 * depth + steps)

    reader = open_wordnet(wordnet)
    hypernyms = [hypernyms_of(reader, name) for name in names]
    _warn_if_unknown(sum(map(bool, hypernyms)), names, "are in WordNet")

    # For each depth and number of steps, a matrix from the terms to their hypernyms. Products of those
    # find the close pairs, so the far ones are never looked at.
    columns: dict[Any, int] = {}
    links: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for row, own in enumerate(hypernyms):
        for synset, steps in own.items():
            depth = 0 if measure == "path" else synset.max_depth() + 1
            if proximity(steps, depth) >= lowest:
                links[depth][steps].append((row, columns.setdefault(synset, len(columns))))
    result = sparse.csr_matrix((len(names), len(names)))
    for depth, by_steps in links.items():
        below = {steps: _ones_at(cells, (len(names), len(columns))) for steps, cells in by_steps.items()}
        for a, b in itertools.combinations_with_replacement(sorted(below), 2):
            if (value := proximity(a + b, depth)) >= lowest:
                result = result.maximum((below[a] @ below[b].T).sign() * value)
    return _symmetric(result)


def _ones_at(cells: list[tuple[int, int]], shape: tuple[int, int]) -> csr_matrix:
    from scipy import sparse

    rows, columns = zip(*cells, strict=True)
    return sparse.csr_matrix((np.ones(len(cells)), (rows, columns)), shape)


def _warn_if_unknown(n_known: int, names: list[str], what: str) -> None:
    if n_known < FEW_KNOWN * len(names):
        message = f"only {n_known} of the {len(names):,} terms {what}. Check their spelling: {names[:3]}"
        warnings.warn(message, stacklevel=3)


def _symmetric(matrix: csr_matrix) -> csr_matrix:
    from scipy import sparse

    return matrix.maximum(matrix.T).maximum(sparse.identity(matrix.shape[0], format="csr")).tocsr()
