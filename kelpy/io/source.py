"""A file's text, as the readers go through it."""

import functools
import io
import re
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import TypeVar

from kelpy._core.parsers.label_table import LabelTable
from kelpy._errors import FormatError, InputError
from kelpy._files.oddities import Oddities

Parsed = TypeVar("Parsed")

# What a failed formula leaves in its cell, such as #DIV/0!, #NAME? or #N/A, in any language.
SPREADSHEET_ERROR = re.compile(r"#(?:[¡¿]?[^\W\da-z][^\s,;:a-z]*[!?]|\w/\w|NV)(?![^\s,;])")


def starts_with_hash(line: str) -> bool:
    return line.startswith("#")


def is_true_comment(line: str) -> bool:
    """A spreadsheet's error is none: it stands where a value should."""
    return starts_with_hash(line) and not SPREADSHEET_ERROR.match(line)


class Source:
    def __init__(self, name: str, text: str | bytes) -> None:
        """Bytes must be valid UTF-8."""
        self.name = name
        self.data = text.encode() if isinstance(text, str) else text  # which the compiled parsers read
        self.oddities = Oddities(name)
        self.shared_labels = LabelTable()  # lets equal labels of the file's trees share their memory
        self.line: int | None = None  # that is being read

    @functools.cached_property
    def text(self) -> str:
        return self.data.decode()

    def raw_lines(self) -> Iterator[str]:
        """Every line with its end, one at a time, so that a look at the first few copies little."""
        return map(bytes.decode, io.BytesIO(self.data))

    def lines(self, is_comment: Callable[[str], bool] | None = starts_with_hash) -> Iterator[tuple[int, str]]:
        """The lines that are neither blank nor comments, stripped, with their numbers."""
        for number, line in enumerate(map(str.strip, self.raw_lines()), 1):
            if line and not (is_comment and is_comment(line)):
                yield number, line

    def parsed_lines(
        self,
        quick: Callable[[bytes], Parsed | None],
        plain: Callable[[str], Parsed],
        is_comment: Callable[[str], bool] = starts_with_hash,
    ) -> Iterator[tuple[int, Parsed]]:
        """What each of `lines` holds, with its number. `plain` reads those for which `quick` gives None."""
        for number, data in enumerate(io.BytesIO(self.data), 1):
            parsed = quick(data)
            if parsed is None:
                line = data.decode().strip()
                if not line or is_comment(line):
                    if SPREADSHEET_ERROR.match(line):
                        self.note(
                            "a line starts with a spreadsheet's error, and is skipped as a comment", number
                        )
                    continue
                with self.at(number):
                    parsed = plain(line)
            yield number, parsed

    def error(self, line: int | None, cause: str) -> FormatError:
        return FormatError(self.name, line, cause)

    def note(self, cause: str, line: int | None = None) -> None:
        """Have the user warned of an odd item. By default it is on the line that `at` last named."""
        self.oddities.note(cause, self.line if line is None else line)

    def at(self, line: int | None) -> "_Blame":
        """A context that blames this line for any InputError that names no place yet."""
        self.line = line
        return _Blame(self, line)


class _Blame:
    """A class, since `contextlib.contextmanager` costs more than reading a short line."""

    def __init__(self, source: Source, line: int | None) -> None:
        self.source = source
        self.line = line

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, InputError) and not isinstance(error, FormatError):
            raise self.source.error(self.line, str(error)) from None
