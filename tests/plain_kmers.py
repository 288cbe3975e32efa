"""The k-mer kernels, straight from their definitions."""

import functools
import math
from collections import Counter

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def windows(sequence, length, letters=None):
    found = [tuple(sequence[k : k + length]) for k in range(len(sequence) - length + 1)]
    return [window for window in found if None not in window and set(window) <= set(letters or window)]


def as_dna(sequence):
    return "".join(sequence).upper().replace("U", "T")


def other_strand(dna):
    return dna[::-1].translate(str.maketrans("ACGT", "TGCA"))


def gapped(s, t, length=10, n_informative=6, reverse_complement=False):
    if reverse_complement:
        ours = windows(as_dna(s), length, "ACGT")
        theirs = windows(as_dna(t), length, "ACGT") + windows(other_strand(as_dna(t)), length, "ACGT")
    else:
        ours, theirs = windows(s, length), windows(t, length)
    agreeing = (sum(x == y for x, y in zip(a, b, strict=True)) for a in ours for b in theirs)
    return sum(math.comb(m, n_informative) for m in agreeing)


@functools.cache
def neighbours(window, n_mismatches, letters):
    near = {window}
    for _ in range(n_mismatches):
        near |= {
            (*word[:k], new, *word[k + 1 :]) for word in near for k in range(len(word)) for new in letters
        }
    return near


@functools.cache
def mismatch_counts(sequence, length, n_mismatches, alphabet):
    named = {"dna": ("ACGT", as_dna(sequence)), "protein": (AMINO_ACIDS, sequence.upper())}
    letters, sequence = named.get(alphabet, (alphabet, sequence))
    found = windows(sequence, length, letters)
    return Counter(word for window in found for word in neighbours(window, n_mismatches, letters))


def mismatch(s, t, length=5, n_mismatches=1, alphabet="protein"):
    ours, theirs = (mismatch_counts(sequence, length, n_mismatches, alphabet) for sequence in (s, t))
    return sum(count * theirs[word] for word, count in ours.items())
