"""Numbers the distinct windows of sequences, and the words that each window counts for."""

from kelpy._core.kmers.pieces cimport COMPLEMENT, windows_in
from kelpy._core.sequences.token_rows cimport TokenRows, length_of, letters_of
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport INTERN_STEPS, Arena, check_indices, i32, i64, spend

import numpy as np

cdef enum:
    GAP = -1
    SECOND_STRAND = 0  # follows the letters of a palindrome's second word


def number_windows(TokenRows tokens not None, const i64[::1] sequences not None, i64 length):
    """Return where each sequence's windows start, their numbers, and a row of letters for each number.

    A window with a negative letter is left out.
    """
    check_indices(sequences, tokens.n_sequences)
    if length < 1:
        raise ValueError("a window needs a letter")
    cdef i64 k, position, run, total = 0
    for k in range(sequences.shape[0]):
        total += windows_in(tokens, sequences[k], length)
    starts = np.zeros(sequences.shape[0] + 1, np.int64)
    numbers = np.empty(total, np.int32)
    cdef i64[::1] start_view = starts
    cdef i32[::1] number_view = numbers
    cdef Interner windows = Interner()
    cdef Arena arena = Arena()
    cdef const i32* letters
    total = 0
    with nogil:
        for k in range(sequences.shape[0]):
            letters = letters_of(tokens, sequences[k])
            run = 0
            for position in range(length_of(tokens, sequences[k])):
                run = run + 1 if letters[position] >= 0 else 0
                if run >= length:
                    number_view[total] = windows.add(letters + position - length + 1, length)
                    total += 1
                    spend(arena, INTERN_STEPS + length)
            start_view[k + 1] = total
    return starts, numbers[:total], windows.tuples()[0].reshape(-1, length)


def number_words(
    const i32[:, ::1] windows not None, const i32[:, ::1] edits not None, i32 radix, bint both_strands,
    Interner words not None,
):
    """Return where each window's words start, and their numbers in `words`.

    Each edit makes one word. At each position it has -1 for a gap, 0 to keep the letter, or a number to add
    to the letter, modulo `radix`. With both strands, a word and its reverse complement are one: the lower.
    A word that is its own reverse complement occurs on both strands, so it has two numbers.
    """
    cdef i64 length = windows.shape[1]
    if edits.shape[1] != length or radix < 1:
        raise ValueError("an edit must be as long as a window, and the alphabet needs a letter")
    cdef i64 most = edits.shape[0] * (2 if both_strands else 1)  # words of one window
    starts = np.zeros(windows.shape[0] + 1, np.int64)
    numbers = np.empty(windows.shape[0] * most, np.int32)
    cdef i64[::1] start_view = starts
    cdef i32[::1] number_view = numbers
    cdef Arena arena = Arena()
    cdef i32* spelled = <i32*>arena.take(most * (length + 1), sizeof(i32))
    cdef i64* bounds = <i64*>arena.zeros(most + 1, sizeof(i64))
    cdef i32* word
    cdef i64 window, edit, n, k
    with nogil:
        for window in range(windows.shape[0]):
            n = 0
            for edit in range(edits.shape[0]):
                word = spelled + bounds[n]
                apply_edit(&windows[window, 0], &edits[edit, 0], length, radix, word)
                bounds[n + 1] = bounds[n] + length
                n += 1
                if both_strands and take_lower_strand(word, length):
                    for k in range(length):
                        word[length + k] = word[k]
                    word[2 * length] = SECOND_STRAND
                    bounds[n + 1] = bounds[n] + length + 1
                    n += 1
            words.add_many(spelled, bounds, n, &number_view[start_view[window]])
            start_view[window + 1] = start_view[window] + n
    return starts, numbers[: start_view[windows.shape[0]]]


cdef inline void apply_edit(
    const i32* window, const i32* edit, i64 length, i32 radix, i32* word
) noexcept nogil:
    cdef i64 k
    for k in range(length):
        if edit[k] > 0:
            word[k] = (<i64>window[k] + edit[k]) % radix
        else:
            word[k] = window[k] if edit[k] == 0 else GAP


cdef inline i32 complement(i32 letter) noexcept nogil:
    return GAP if letter == GAP else letter ^ COMPLEMENT


cdef inline bint take_lower_strand(i32* word, i64 length) noexcept nogil:
    """Replace a word by its reverse complement, if that is lower. Return whether the two are equal."""
    cdef i64 k = 0, last = length - 1
    while k < length and word[k] == complement(word[last - k]):
        k += 1
    if k == length:
        return True
    if word[k] > complement(word[last - k]):
        for k in range((length + 1) // 2):
            word[k], word[last - k] = complement(word[last - k]), complement(word[k])
    return False
