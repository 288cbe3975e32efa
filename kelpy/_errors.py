"""The errors that blame the user's input, and say where in it the fault lies."""

import difflib
import importlib
import math
from collections.abc import Iterable
from types import ModuleType


class InputError(Exception):
    """A fault in what the user gave us. Any other exception is a bug of ours, and keeps its traceback."""


class InvalidValueError(InputError, ValueError):
    """An argument with a wrong value."""


class InvalidTypeError(InputError, TypeError):
    """An argument of a wrong type."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


class FormatError(InputError, ValueError):
    """A malformed file. `path`, `line` (from 1, or None) and `cause` say where and why."""

    __module__ = "kelpy"

    def __init__(self, path: object, line: int | None, cause: str) -> None:
        super().__init__(str(path), line, cause)
        self.path, self.line, self.cause = str(path), line, cause

    def __str__(self) -> str:
        return f"{self.path}{'' if self.line is None else f', line {self.line}'}: {self.cause}"


class SampleFault(InputError):
    """A fault in the sample at `position`. A kernel on pairs or sets renumbers it for its own samples."""

    def __init__(self, position: int, cause: str, side: str = "") -> None:
        super().__init__(position, cause)
        self.position, self.cause, self.side = int(position), cause, side

    def __str__(self) -> str:
        return f"sample {self.position}{self.side}: {self.cause}"


class SampleError(SampleFault, ValueError, TypeError):
    """A sample of the wrong type, or with the wrong content."""


class SampleOverflow(SampleFault, OverflowError):
    """A sample whose own kernel value does not fit float64."""


OVERFLOW_REMEDY = "lower lam (λ), or for vectors and polynomials, the scale of the features or the degree"


class ValueOverflow(InputError, OverflowError):
    """The value of the samples `row` and `column` does not fit; if `value` is finite, it is float32."""

    def __init__(self, row: int, column: int, value: float) -> None:
        super().__init__(row, column, value)
        self.row, self.column, self.value = int(row), int(column), float(value)

    def __str__(self) -> str:
        kind, remedy = "float64", OVERFLOW_REMEDY
        if math.isfinite(self.value):
            kind, remedy = "float32", f"use float64, normalize the kernel, or {remedy}"
        return f"the value of sample {self.row} against sample {self.column} does not fit {kind}: {remedy}"


def suggestion(word: object, known: Iterable[object]) -> str:
    """The end of a message about a name that is not among the known ones."""
    names = {str(name).lower(): str(name) for name in known}
    nearest = difflib.get_close_matches(str(word).lower(), names, n=1, cutoff=0.5)
    guess = f"did you mean {names[nearest[0]]!r}? " if nearest else ""
    return f"{guess}The names are: {', '.join(map(str, known))}" if names else "there are none"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module}, which comes with the {extra!r} extra, kelpy[{extra}]: "
            f'in the kelpy folder, run pip install ".[{extra}]"'
        ) from error
