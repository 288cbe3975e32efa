"""The sequence kernel's parameters, as the compiled core takes them."""

from typing import NamedTuple

TOO_LONG = 2**31  # for any sequence, and still a number that the core takes


class Rule(NamedTuple):
    lam: float
    lead: float  # the decay for each token before a subsequence
    min_length: int
    max_length: int
