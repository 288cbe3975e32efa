"""Exact features for the sequence kernel on any vocabulary: the subsequences that training samples share."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from kelpy import _simd
from kelpy._abridging import abridged
from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.subsequences import words
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Numbers, Vector
from kelpy.engine.encoding import Features
from kelpy.engine.features import BYTES_FOR_AN_ENTRY, require_room_for_features
from kelpy.kernels.explicit.subsequences import spell
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import letter_text
from kelpy.structures.flat.sequences import NO_LETTER, FlatSequences

# Steps, which are about nanoseconds.
LETTER_STEPS = 10
SEQUENCE_STEPS = 50
CELL_STEPS = 0.25  # of a pair's recursion, for each length
ENTRY_STEPS = 8  # of the matrix
CALL_STEPS = 300_000
LEAST_TOKEN_STEPS = 100  # for each length, where few subsequences are shared


def least_cost(sequences: FlatSequences, rule: Rule) -> float:
    """An optimistic estimate of the steps that these sequences add to `features`."""
    if rule.lead != 1:
        return math.inf
    n_lengths = min(rule.max_length, 2)  # longer subsequences need not be shared at all
    return CALL_STEPS + LEAST_TOKEN_STEPS * n_lengths * len(sequences.letters)


def features(training: FlatSequences, queries: FlatSequences | None, rule: Rule, budget: Budget) -> Features:
    """F, with F Fᵀ = K(training); or for queries, G, with G Fᵀ = K(queries, training).

    The columns depend on `training` and `rule` alone.
    """
    from scipy import sparse

    budget.charge(CALL_STEPS)
    n_slots = training.letters.shape[1]
    distinct = Interner()
    numbers = _number(training, n_slots, distinct, budget)
    n_training = len(distinct)
    if queries is not None:
        numbers = _number(queries, n_slots, distinct, budget)
    letters, starts = distinct.tuples()
    letters = letters.reshape(-1, n_slots)
    starts //= n_slots

    tokens = TokenRows(starts, letters)
    paired = functools.partial(_paired, tokens, np.diff(starts), rule, budget)
    arrays, names, links = words.features(
        tokens, n_training, len(training.vocabulary), rule, budget, paired
    ).arrays()
    rows = sparse.csr_matrix(arrays, (len(distinct), len(names)))

    n_entries = int(np.diff(rows.indptr)[numbers].sum())
    budget.charge(ENTRY_STEPS * n_entries)
    require_room_for_features(BYTES_FOR_AN_ENTRY * n_entries)
    matrix = rows[numbers]
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return Features(matrix, _Names(names, links, starts, letters, training.vocabulary).of)


def _number(sequences: FlatSequences, n_slots: int, distinct: Interner, budget: Budget) -> Numbers:
    """Number the distinct sequences, by the slots that the training tokens have."""
    budget.charge(SEQUENCE_STEPS * len(sequences.lengths) + LETTER_STEPS * len(sequences.letters) * n_slots)
    kept = sequences.letters[:, :n_slots]
    letters = np.pad(kept, ((0, 0), (0, n_slots - kept.shape[1])), constant_values=NO_LETTER)
    return distinct.add_all(letters.ravel(), sequences.starts * n_slots)


def _paired(
    tokens: TokenRows, lengths: Indices, rule: Rule, budget: Budget, rows: Indices, columns: Indices
) -> Vector:
    ours, theirs = lengths[rows], lengths[columns]
    n_lengths = np.minimum(ours, theirs).clip(max=rule.max_length)
    budget.charge(SEQUENCE_STEPS * len(rows) + np.sum(CELL_STEPS * ours * theirs * (1 + n_lengths)))
    return _simd.sequence_lanes.paired(tokens, rows, tokens, columns, rule)


class _Names(NamedTuple):
    names: Numbers
    links: Numbers
    starts: Indices  # of the distinct sequences
    letters: Numbers
    vocabulary: Vocabulary

    def of(self, column: int) -> str:
        name = int(self.names[column])
        if name >= 0:
            _, letters = spell(self.links, name)
            return abridged(f" {letter_text(self.vocabulary, letter)}" for letter in letters)[1:]
        tokens = self.letters[self.starts[~name] : self.starts[~name + 1]]
        return "only in" + abridged(f" {self._token_text(token)}" for token in tokens)

    def _token_text(self, letters: Numbers) -> str:
        present = letters[letters != NO_LETTER]
        return letter_text(self.vocabulary, present[0]) if len(present) else "_"
