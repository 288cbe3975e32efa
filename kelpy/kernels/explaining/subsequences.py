"""Splits a score by one sequence's subsequences. What those that are not listed add is one contribution."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kelpy._abridging import abridged
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoder
from kelpy.engine.tiles import cut
from kelpy.kernels.explaining.scores import LinearScore, Score, without_rounding
from kelpy.kernels.explaining.subsequence_search import Letters, shared_subsequences
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.sequences.encoding import SequenceEncoding
from kelpy.kernels.sequences.words import letter_text

REST = "other subsequences"

# Under a linear model.
MOST_SOLVED = 3000  # subsequences
LONGEST_SOLVED = 6  # letters. The work doubles with each
DENSE_BATCH = 1e7  # values of dense features


def by_subsequences(row: SequenceEncoding, score: Score, phrase: Callable[[str], str] = str) -> Explanation:
    """Split the score of an encoding's one sequence. `phrase` makes a description of a subsequence's text."""
    shared = shared_subsequences(row, score)
    return _listed(row, shared.letters_of, shared.values, score.of(score.values_of(row)), phrase)


def linear_by_subsequences(
    kernel: Encoder, representation: str | None, row: SequenceEncoding, score: LinearScore
) -> Explanation:
    """The model's columns pool subsequences, so each one's own weight is worked out, from the shortest up.

    Taken as a sample, a subsequence has a score, which is its own part and those of the shorter ones in it.
    """
    rule = row.rule
    shared = shared_subsequences(row, Score(score.columns, Wide(np.ones(len(score.columns)))))
    n_solved = min(MOST_SOLVED, int(np.count_nonzero(shared.values)))
    weightiest = np.argsort(-shared.values, kind="stable")[:n_solved]
    spelled = {shared.letters_of(k): k for k in weightiest.tolist()}
    listed = [letters for letters in spelled if len(letters) <= LONGEST_SOLVED]
    needed = sorted({inner for letters in listed for inner, _ in _within(letters, rule.min_length)}, key=len)

    vocabulary = row.sequences.vocabulary
    samples: list[Any] = [[_token(vocabulary, letter) for letter in letters] for letters in needed]
    if representation is not None:
        samples = [{representation: tokens} for tokens in samples]
    features = score.features(row).matrix
    # Sparse features repeat the training work for each batch, so they get only one.
    loads = np.full(len(samples), features.size / DENSE_BATCH if isinstance(features, np.ndarray) else 0)
    wholes: list[float] = []
    for batch in cut(loads):
        rows = score.features(kernel._encode(samples[batch], score.columns.codebook))
        wholes += (rows.matrix @ score.weights).tolist()

    parts: dict[Letters, float] = {}  # what each adds where it has no gaps
    for letters, whole in zip(needed, wholes, strict=True):
        shorter = (own for own in _within(letters, rule.min_length) if own[0] != letters)
        parts[letters] = whole - sum(parts[inner] * rule.lam**n_gaps for inner, n_gaps in shorter)
    values = np.array([parts[letters] * shared.gap_weights[spelled[letters]] for letters in listed])
    return _listed(row, listed.__getitem__, values, (features @ score.weights)[0], str)


def _within(letters: Letters, min_length: int) -> Iterator[tuple[Letters, int]]:
    """Each occurrence of a subsequence, with its number of gaps."""
    for length in range(min_length, len(letters) + 1):
        for places in itertools.combinations(range(len(letters)), length):
            yield tuple(letters[k] for k in places), places[-1] - places[0] + 1 - length


def _token(vocabulary: Vocabulary, letter: int) -> object:
    """A token that has only this letter."""
    key = vocabulary.lookup(letter)
    if not isinstance(key, tuple):
        return key
    slot, text = key
    return (*[None] * slot, text)


def _listed(
    row: SequenceEncoding,
    letters_of: Callable[[int], Letters],
    values: Vector,
    total: float,
    phrase: Callable[[str], str],
) -> Explanation:
    """These subsequences, and then what they leave of the total."""
    vocabulary = row.sequences.vocabulary
    rest = without_rounding(np.array([total - math.fsum(values)]), values)

    def describe(k: int) -> tuple[str, None]:
        if k == len(values):
            return phrase(REST), None
        pieces = (f" {letter_text(vocabulary, letter)}" for letter in letters_of(k))
        return phrase(abridged(pieces)[1:]), None

    return Explanation(np.append(values, rest), describe)
