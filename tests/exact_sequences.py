"""The sequence and relation kernels in decimals of 40 digits, whose exponents have room for any value."""

import decimal
from decimal import Decimal

from plain import agreement


def exact_sequence(s, t, lam, min_length, max_length, to_the_end=False):
    """It sums over every two matches, where the compiled loops keep running sums."""
    with decimal.localcontext(prec=40):
        powers = [Decimal(lam) ** k for k in range(len(s) + len(t) + 1)]
        counts = {(i, j): c for i, a in enumerate(s) for j, b in enumerate(t) if (c := agreement(a, b))}
        endings = {match: count * powers[2] for match, count in counts.items()}
        total = Decimal(0)
        for length in range(1, min(max_length, len(s), len(t)) + 1):
            if length > 1:
                endings = {
                    (i, j): count
                    * sum(e * powers[i - k + j - m] for (k, m), e in endings.items() if k < i and m < j)
                    for (i, j), count in counts.items()
                }
            if length >= min_length:
                for (i, j), ending in endings.items():
                    total += ending * powers[len(s) - 1 - i + len(t) - 1 - j if to_the_end else 0]
        return total


def decimals_of(numbers):
    """The values of a `Wide`."""
    both = zip(numbers.fractions.tolist(), numbers.exponents.tolist(), strict=True)
    return [
        Decimal(fraction) * Decimal(2) ** exponent if fraction else Decimal(0) for fraction, exponent in both
    ]
