"""The sequence kernel with a similarity, and the similarities, straight from their definitions."""

import math

import numpy as np
from plain import agreement, index_pairs, span

SCORES = {"AA": 4, "CC": 9, "GG": 6, "TT": 5, "AC": 0, "GA": 1, "AT": -3, "CT": 2, "GT": -2}  # and no CG


def sequence(s, t, c, lam=0.75, min_length=1, max_length=4):
    table = [[0 if a is None or b is None else c(a, b) for b in t] for a in s]
    return sum(
        lam ** (span(ours) + span(theirs)) * math.prod(table[i][j] for i, j in zip(ours, theirs, strict=True))
        for n in range(min_length, max_length + 1)
        for ours, theirs in index_pairs(s, t, n)
    )


def by_slots(a, b):
    """It is not 1 for equal tokens, nor 0 for different ones."""
    return 0.15 + 0.7 * agreement(a, b)


def cosine(vectors):
    rows = dict(zip(vectors.words, vectors.matrix.astype(float), strict=True))

    def c(a, b):
        x, y = (rows.get(word, rows.get(word.lower())) for word in (a, b))
        if a == b or x is None or y is None:
            return float(a == b)
        return max(0, x @ y / np.linalg.norm(x) / np.linalg.norm(y))

    return c


def substitution(scores, scale):
    odds = {pair: 2 ** (score / scale) for (a, b), score in scores.items() for pair in ((a, b), (b, a))}
    return lambda a, b: odds[a, b] / math.sqrt(odds[a, a] * odds[b, b]) if (a, b) in odds else float(a == b)
