"""The declaration of a parameter: the values that it takes, its default, and how it is stored.

Checks, specs and the command line all follow from these.
"""

import enum
import inspect
import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from kelpy import _checks
from kelpy._errors import InvalidTypeError

REQUIRED: Any = inspect.Parameter.empty


class SpecForm(enum.Enum):
    """What stands for a parameter's value in a spec."""

    PLAIN = enum.auto()  # a number, a flag, a word or a list of those
    NAME = enum.auto()
    KERNEL = enum.auto()
    KERNELS = enum.auto()
    SIMILARITY = enum.auto()
    WORD_SPACE = enum.auto()


class Domain:
    """The values that a parameter takes. This base class takes any."""

    spec_form = SpecForm.PLAIN

    def checked(self, name: str, value: Any) -> Any:
        """Return a good value in its plain Python form, or refuse a bad one by name."""
        return value


class Interval(Domain):
    """The finite numbers from `low` to `high`. An `open` interval leaves `low` itself out."""

    def __init__(self, low: float = -math.inf, high: float = math.inf, *, open: bool = False) -> None:
        self.low = low
        self.high = high
        self.open = open

    def checked(self, name: str, value: Any) -> float:
        check = _checks.above if self.open else _checks.real
        return check(name, value, self.low, self.high)


class Whole(Domain):
    """The whole numbers from `low` up."""

    def __init__(self, low: int) -> None:
        self.low = low

    def checked(self, name: str, value: Any) -> int:
        return _checks.whole(name, value, self.low)


class Flag(Domain):
    def checked(self, name: str, value: Any) -> bool:
        return _checks.flag(name, value)


class Choice(Domain):
    def __init__(self, *allowed: str) -> None:
        self.allowed = allowed

    def checked(self, name: str, value: Any) -> str:
        return _checks.choice(name, value, self.allowed)


class OrNone(Domain):
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.spec_form = domain.spec_form

    def checked(self, name: str, value: Any) -> Any:
        return None if value is None else self.domain.checked(name, value)


class Name(Domain):
    """The name of a representation, or None."""

    spec_form = SpecForm.NAME

    def checked(self, name: str, value: Any) -> Any:
        if isinstance(value, float):  # as in SubSetTreeKernel(0.4)
            raise InvalidTypeError(f"{name} must be a name, not {value}: pass parameters by keyword")
        if not isinstance(value, Hashable):
            raise InvalidTypeError(f"{name} must be one name, not a {type(value).__name__}")
        return value


DECAY = Interval(0, 1, open=True)
POSITIVE = Interval(0, open=True)
NON_NEGATIVE = Interval(0)
FLAG = Flag()
NAME = Name()


@dataclass(frozen=True)
class Parameter:
    domain: Domain
    default: Any
    kw_only: bool
    key: str | None
    negated: bool
    spec_default: Any
    in_kelp: bool
    added_later: bool

    def spec_key(self, name: str) -> str:
        return self.key or camel_case(name)


def parameter(
    domain: Domain,
    *,
    default: Any = REQUIRED,
    kw_only: bool = True,
    key: str | None = None,
    negated: bool = False,
    spec_default: Any = REQUIRED,
    in_kelp: bool = True,
    added_later: bool = False,
) -> Any:
    """Declare a parameter, in the body of a `registered` class.

    Parameters
    ----------
    domain
        The values that it takes.
    default, kw_only
        As in a dataclass.
    key
        Its key in a spec, where that is not its name in camel case.
    negated
        Whether that key holds the opposite of this flag.
    spec_default
        What a spec means by leaving the key out, where that is not `default`.
    in_kelp
        False for a key that KeLP would refuse, which specs then leave out at its default.
    added_later
        True if the class was released without it. At its default it then stays out of model files and
        fingerprints, so that users' unfinished Gram files are still recognized.
    """
    implied = default if spec_default is REQUIRED else spec_default
    return Parameter(domain, default, kw_only, key, negated, implied, in_kelp, added_later)


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def is_default(value: Any, default: Any) -> bool:
    """Unlike ==, this is safe for arrays."""
    return value is default or (isinstance(value, int | float | str) and value == default)
