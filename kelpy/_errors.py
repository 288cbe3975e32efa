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
    r"""A malformed file.

    Parameters
    ----------
    path : str or path
        The file. It is kept as text.
    line : int or None
        The line at fault, counted from 1, or None if no one line is.
    cause : str
        What is wrong.
    option : str, optional
        The reader's option that may be the remedy, such as "encoding".
    example : object, optional
        A value of that option, which the message ends by suggesting.

    Attributes
    ----------
    path, line, cause, option, example
        The same as the parameters.

    Examples
    --------
    >>> import pathlib, kelpy
    >>> _ = pathlib.Path("trees.txt").write_bytes(b"(N tea)\n(N caf\xe9)\n")
    >>> try:
    ...     kelpy.read("trees.txt")
    ... except kelpy.FormatError as error:
    ...     print(error.path, error.line, error.option)
    trees.txt 2 encoding
    """

    __module__ = "kelpy"

    def __init__(
        self, path: object, line: int | None, cause: str, *, option: str | None = None, example: object = None
    ) -> None:
        super().__init__(str(path), line, cause)
        self.path = str(path)
        self.line = line
        self.cause = cause
        self.option = option
        self.example = example

    def __str__(self) -> str:
        if self.option is None:
            return place_and_cause(self)
        return f"{place_and_cause(self)}, such as {self.option}={self.example!r}"


def place_and_cause(error: FormatError) -> str:
    """The message without its option, which the command line spells in its own way."""
    if error.line is None:
        return f"{error.path}: {error.cause}"
    return f"{error.path}, line {error.line}: {error.cause}"


class SampleFault(InputError):
    """A fault in the sample at `position`. A kernel on pairs or sets renumbers it for its own samples."""

    def __init__(self, position: int, cause: str, side: str = "") -> None:
        super().__init__(position, cause)
        self.position = int(position)
        self.cause = cause
        self.side = side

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
        self.row = int(row)
        self.column = int(column)
        self.value = float(value)

    def __str__(self) -> str:
        which = f"the value of sample {self.row} against sample {self.column}"
        if math.isfinite(self.value):
            return f"{which} does not fit float32: use float64, normalize the kernel, or {OVERFLOW_REMEDY}"
        return f"{which} does not fit float64: {OVERFLOW_REMEDY}"


def input_error_for(error: TypeError | ValueError, expected: str) -> InputError:
    """Our error for what one library call raised on the user's data, of the same built-in class."""
    if isinstance(error, TypeError):
        return InvalidTypeError(f"{expected} ({error})")
    return InvalidValueError(f"{expected} ({error})")


def suggestion(word: object, known: Iterable[object]) -> str:
    """The end of a message about a name that is not among the known ones."""
    names = [str(name) for name in known]
    if not names:
        return "there are none"
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=0.5)
    guess = f"did you mean {by_lower_case[nearest[0]]!r}? " if nearest else ""
    return f"{guess}The names are: {', '.join(names)}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module}, which comes with the {extra!r} extra, kelpy[{extra}]: "
            f'in the kelpy folder, run pip install ".[{extra}]"'
        ) from error
