"""A file's text, as the readers go through it."""

import contextlib
import re
from collections.abc import Callable, Iterator

from kelpy._errors import FormatError, InputError
from kelpy._files.oddities import Oddities

_LINE = re.compile(r"^.*$", re.MULTILINE)


def starts_with_hash(line: str) -> bool:
    return line[0] == "#"


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.oddities = Oddities(name)
        self.shared_labels: dict[str, str] = {}  # lets equal labels of the file's trees share their memory
        self.line: int | None = None  # that is being read

    def raw_lines(self) -> Iterator[str]:
        """Every line without its end, one at a time, so that a look at the first few copies little."""
        return (found.group() for found in _LINE.finditer(self.text))

    def lines(self, is_comment: Callable[[str], bool] | None = starts_with_hash) -> Iterator[tuple[int, str]]:
        """The lines that are neither blank nor comments, stripped, with their numbers."""
        for number, line in enumerate(map(str.strip, self.raw_lines()), 1):
            if line and not (is_comment and is_comment(line)):
                yield number, line

    def error(self, line: int | None, cause: str) -> FormatError:
        return FormatError(self.name, line, cause)

    def note(self, cause: str, line: int | None = None) -> None:
        """Have the user warned of an odd item. By default it is on the line that `at` last named."""
        self.oddities.note(cause, self.line if line is None else line)

    @contextlib.contextmanager
    def at(self, line: int | None) -> Iterator[None]:
        """Blame this line for any InputError that names no place yet."""
        self.line = line
        try:
            yield
        except FormatError:
            raise
        except InputError as error:
            raise self.error(line, str(error)) from None
