"""A file's text, as the readers go through it."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kelpy._errors import FormatError, InputError

_LINE = re.compile(r"^.*$", re.MULTILINE)


def starts_with_hash(line: str) -> bool:
    return line[0] == "#"


class Source(NamedTuple):
    name: str
    text: str

    def lines(self, is_comment: Callable[[str], bool] | None = starts_with_hash) -> Iterator[tuple[int, str]]:
        """The lines that are neither blank nor comments, stripped, with their numbers."""
        for number, found in enumerate(_LINE.finditer(self.text), 1):
            line = found.group().strip()
            if line and not (is_comment and is_comment(line)):
                yield number, line

    def error(self, line: int | None, cause: str) -> FormatError:
        return FormatError(self.name, line, cause)

    @contextlib.contextmanager
    def at(self, line: int | None) -> Iterator[None]:
        """Blame this line for any InputError that names no place yet."""
        try:
            yield
        except FormatError:
            raise
        except InputError as error:
            raise self.error(line, str(error)) from None
