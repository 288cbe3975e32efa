"""Checks of parameters. Each refuses a bad value by name, and returns a good one as a plain Python value."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from kelpy._errors import InvalidValueError


def real(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if not (_is_finite(value) and low <= value <= high):
        bounds = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
        raise InvalidValueError(
            f"{name} must be a finite number{bounds if low > -math.inf else ''}, not {value!r}"
        )
    return float(value)


def positive(name: str, value: Any) -> float:
    if not (_is_finite(value) and value > 0):
        raise InvalidValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def decay(name: str, value: Any) -> float:
    if not (_is_finite(value) and 0 < value <= 1):
        raise InvalidValueError(f"{name} must be a number in (0, 1], not {value!r}")
    return float(value)


def whole(name: str, value: Any, low: int) -> int:
    if not (_is_finite(value) and value == int(value) and value >= low):
        raise InvalidValueError(f"{name} must be a whole number of at least {low}, not {value!r}")
    return int(value)


def length_limit(name: str, value: Any) -> int:
    """A positive length, where None stands for one longer than any sample."""
    longest = 2**31 - 1
    return longest if value is None else min(longest, whole(name, value, 1))


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise InvalidValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def _is_finite(value: Any) -> bool:
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        return False
    return -1e308 < value < 1e308 if isinstance(value, int) else math.isfinite(value)
