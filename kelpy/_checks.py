"""Checks of parameters. Each refuses a bad value by name, and returns a good one as a plain Python value."""

import contextlib
import math
import sys
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from kelpy._errors import InvalidValueError


def real(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if _is_finite(value) and low <= value <= high:
        return float(value)
    wanted = "a finite number"
    if high < math.inf:
        wanted += f" from {low:g} to {high:g}"
    elif low > -math.inf:
        wanted += f" of at least {low:g}"
    raise InvalidValueError(f"{name} must be {wanted}, not {value!r}")


def above(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if not (_is_finite(value) and low < value <= high):
        wanted = f"a number in ({low:g}, {high:g}]" if high < math.inf else f"a finite number above {low:g}"
        raise InvalidValueError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def positive(name: str, value: Any) -> float:
    return above(name, value, 0)


def whole(name: str, value: Any, low: int) -> int:
    if not (_is_finite(value) and value == int(value) and value >= low):
        raise InvalidValueError(f"{name} must be a whole number of at least {low}, not {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise InvalidValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def similarity_of(a: object, b: object, value: Any) -> float:
    """What a user's function answered for two tokens or labels. Anything that converts to a float will do."""
    with contextlib.suppress(TypeError):  # for what is no number at all
        if math.isfinite(value):
            return float(value)
    raise InvalidValueError(f"the similarity of {a!r} and {b!r} must be a finite number, not {value!r}")


def _is_finite(value: Any) -> bool:
    if type(value) is float:  # the commonest, ahead of the slower tests
        return math.isfinite(value)
    if isinstance(value, int):  # math.isfinite raises on a huge one
        return not isinstance(value, bool) and abs(value) < sys.float_info.max
    return isinstance(value, Real) and math.isfinite(value)
