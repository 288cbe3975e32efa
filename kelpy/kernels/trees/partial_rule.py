"""The partial tree kernel's parameters, as the compiled core takes them."""

from typing import NamedTuple


class PartialRule(NamedTuple):
    lam: float
    mu: float
    terminal_factor: float
    max_length: int
