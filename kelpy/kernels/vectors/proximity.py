"""Builds sparse term-term matrices for the semantic kernel, from WordNet or from word vectors."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from kelpy import _checks
from kelpy._errors import InvalidTypeError, import_extra
from kelpy.kernels.vectors.linear import LinearKernel
from kelpy.kernels.vectors.semantic import ordered_terms
from kelpy.structures.word_vectors import WordVectors, row_of, split_word

_WORDNET_TAGS = {"n": "n", "v": "v", "j": "a", "a": "a", "r": "r"}


def vector_proximity(
    terms: Iterable[str], vectors: WordVectors, *, n_neighbours: int = 10, threshold: float = 0.0
) -> Any:
    """A symmetric CSR matrix with the cosine of each term and its `n_neighbours` nearest among the terms.

    Cosines below `threshold` are left out. The diagonal is 1, also for a term that has no vector.
    """
    from scipy import sparse

    names, k = ordered_terms(terms), _checks.whole("n_neighbours", n_neighbours, 1)
    lowest = _checks.real("threshold", threshold, 0, 1)
    if not isinstance(vectors, WordVectors):
        raise InvalidTypeError(f"vectors must be WordVectors, not {type(vectors).__name__}")
    rows = np.array([row_of(vectors, name) for name in names], np.int64)
    known = np.flatnonzero(rows >= 0)
    _warn_if_unknown(len(known), names, "have a vector")
    points = vectors.matrix[rows[known]]
    nearest, cosines = LinearKernel().normalized().index(points).nearest(points, k + 1)
    others = nearest != np.arange(len(known))[:, None]
    kept = others & (others.cumsum(axis=1) <= k) & (cosines >= lowest) & (cosines > 0)
    ends = known[kept.nonzero()[0]], known[nearest[kept]]
    return _symmetric(sparse.csr_matrix((cosines[kept].clip(max=1), ends), (len(names),) * 2))


def wordnet_proximity(
    terms: Iterable[str], *, measure: str = "path", threshold: float | None = None, wordnet: Any = None
) -> Any:
    """A symmetric CSR matrix with the proximity of the terms' closest senses, and 1 on the diagonal.

    For two senses that lie a and b steps below a common hypernym of depth d, "path" is 1 / (1 + a + b), and
    "wup" (Wu-Palmer) is 2d / (2d + a + b); the best hypernym counts. Values below `threshold` are left out:
    by default 0.5 for "path" and 0.9 for "wup". A term such as ``bank::n`` has only that part of speech.
    `wordnet` is an NLTK reader, or a folder of WordNet's files, which is added to ``nltk.data.path``; by
    default, NLTK's own copy.
    """
    from scipy import sparse

    names, is_path = ordered_terms(terms), _checks.choice("measure", measure, ("path", "wup")) == "path"
    lowest = (0.5 if is_path else 0.9) if threshold is None else _checks.decay("threshold", threshold)

    def proximity(steps: int, depth: int) -> float:
        return 1 / (1 + steps) if is_path else 2 * depth / (2 * depth + steps)

    # For each depth and number of steps, a matrix from the terms to their hypernyms. Products of those
    # find the close pairs, so the far ones are never looked at.
    reader, numbers, n_known = _wordnet(wordnet), dict[Any, int](), 0
    links: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for row, name in enumerate(names):
        hypernyms = _hypernyms(reader, name)
        n_known += bool(hypernyms)
        for synset, steps in hypernyms.items():
            if proximity(steps, depth := 0 if is_path else synset.max_depth() + 1) >= lowest:
                links[depth][steps].append((row, numbers.setdefault(synset, len(numbers))))
    _warn_if_unknown(n_known, names, "are in WordNet")
    result, shape = sparse.csr_matrix((len(names),) * 2), (len(names), len(numbers))
    for depth, by_steps in links.items():
        below = {
            n: sparse.csr_matrix((np.ones(len(at)), tuple(np.transpose(at))), shape)
            for n, at in by_steps.items()
        }
        for a, b in ((a, b) for a in below for b in below if a <= b and proximity(a + b, depth) >= lowest):
            result = result.maximum((below[a] @ below[b].T).sign() * proximity(a + b, depth))
    return _symmetric(result)


def _hypernyms(reader: Any, term: str) -> dict[Any, int]:
    """The term's senses and all above them, each with the fewest steps to it."""
    lemma, tag = split_word(term.removeprefix("LEX##"))
    if tag is not None and tag[0].lower() not in _WORDNET_TAGS:
        return {}
    level = reader.synsets(lemma.replace(" ", "_"), tag and _WORDNET_TAGS[tag[0].lower()])
    found: dict[Any, int] = {}
    steps = 0
    while level := [synset for synset in dict.fromkeys(level) if synset not in found]:
        found |= dict.fromkeys(level, steps)
        level, steps = (
            [up for synset in level for up in synset.hypernyms() + synset.instance_hypernyms()],
            steps + 1,
        )
    return found


def _wordnet(source: Any) -> Any:
    corpus = import_extra("nltk.corpus", "wordnet")
    if isinstance(source, str | os.PathLike):
        from kelpy.kernels.vectors.wordnet_folder import read_wordnet

        return read_wordnet(Path(source))
    if source is not None:
        return source
    try:
        corpus.wordnet.ensure_loaded()
    except LookupError:
        raise LookupError(
            "NLTK has no WordNet: run nltk.download('wordnet'), or pass wordnet=FOLDER"
        ) from None
    return corpus.wordnet


def _warn_if_unknown(n_known: int, names: list[str], what: str) -> None:
    if n_known < 0.05 * len(names):
        message = f"only {n_known} of the {len(names):,} terms {what}. Check their spelling: {names[:3]}"
        warnings.warn(message, stacklevel=3)


def _symmetric(matrix: Any) -> Any:
    from scipy import sparse

    return matrix.maximum(matrix.T).maximum(sparse.identity(matrix.shape[0], format="csr")).tocsr()
