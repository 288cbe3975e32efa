"""The sequence kernel's features, on any vocabulary.

    φᵤ(s) = Σ_{I: s[I] = u} λ^span(I)        K(s, t) = Σᵤ φᵤ(s) φᵤ(t)

That is one subsequence step, whose items are tokens, each with the value λ for each of its letters.
"""

from kelpy._core.sequences.token_rows cimport Rule, TokenRows, make_rule
from kelpy._core.support.budget cimport Budget, Meter, charge, check_count
from kelpy._core.subsequences.proportional cimport Entry
from kelpy._core.subsequences.row_stack cimport RowStack, row_of
from kelpy._core.subsequences.step cimport Step
from kelpy._core.support.runtime cimport i32, i64

import numpy as np

cdef enum:
    LETTER_STEPS = 10


def features(
    TokenRows tokens not None, i64 n_training, i32 n_letters, parameters, Budget budget not None, paired
):
    """Return a row for each sequence. Those after `n_training` are passengers.

    Letters from `n_letters` on match nothing. paired(rows, columns) gives the kernel's value for pairs.
    """
    cdef Rule rule = make_rule(parameters)
    if rule.lead != 1:
        raise ValueError("these features need a lead of 1")
    if not 0 <= n_training <= tokens.n_sequences:
        raise ValueError("n_training must count some of the sequences")
    check_count(tokens.starts[tokens.n_sequences] * tokens.n_slots)
    cdef Meter meter = Meter(budget)
    cdef RowStack rows = RowStack(meter)
    cdef Step step = Step(rows, rule.lam, 1, rule.min_length, rule.max_length)
    cdef i64 sequence, token
    with nogil:
        push_tokens(rows, tokens, n_letters, rule.lam)
        step.begin(0, 0)
        for sequence in range(tokens.n_sequences):
            step.add_owner(sequence, 0, False)
            for token in range(tokens.starts[sequence], tokens.starts[sequence + 1]):
                step.add_item(token)
        step.find(n_training, 0)
    meter.settle()
    evaluate_pairs(step, paired)
    with nogil:
        step.finish()
    meter.settle()
    return rows


cdef int push_tokens(RowStack rows, TokenRows tokens, i32 n_letters, double lam) except -1 nogil:
    """A column for each letter, named by its number, and a row for each token."""
    cdef i64 token, slot, size, n_tokens = tokens.starts[tokens.n_sequences]
    cdef i32 letter
    cdef const i32* letters
    cdef Entry* entries
    charge(rows.meter, LETTER_STEPS * (max(n_letters, 0) + n_tokens * tokens.n_slots))
    for letter in range(n_letters):
        rows.push_column(letter)
    for token in range(n_tokens):
        letters = tokens.letters + token * tokens.n_slots
        size = 0
        for slot in range(tokens.n_slots):
            if 0 <= letters[slot] < n_letters:
                size += 1
        rows.push_row(size)
        entries = row_of(rows, token).entries
        for slot in range(tokens.n_slots):
            if 0 <= letters[slot] < n_letters:
                entries[0] = Entry(letters[slot], lam)
                entries += 1
    return 0


cdef int evaluate_pairs(Step step, paired) except -1:
    sides = np.empty((2, step.n_pairs), np.int64)
    cdef i64[:, ::1] side_view = sides
    cdef i32 k
    for k in range(step.n_pairs):
        side_view[0, k] = step.pairs[k].owner
        side_view[1, k] = step.pairs[k].training_owner
    cdef const double[::1] values = paired(*sides)
    if values.shape[0] != step.n_pairs:
        raise ValueError("each pair needs one value")
    for k in range(step.n_pairs):
        step.pairs[k].value = values[k]
    return 0
