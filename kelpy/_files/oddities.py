"""Odd items, which do not stop a file from being read, but which its user must hear of."""

import warnings
from collections import Counter


class Oddities:
    """Gives one warning for each cause, with its first line and its count."""

    def __init__(self, name: object) -> None:
        self._name = name
        self._first_lines: dict[str, int | None] = {}
        self._counts: Counter[str] = Counter()

    def note(self, cause: str, line: int | None) -> None:
        self._first_lines.setdefault(cause, line)
        self._counts[cause] += 1

    def warn(self, stacklevel: int) -> None:
        """`stacklevel` is as the caller would give it to `warnings.warn`."""
        for cause, line in self._first_lines.items():
            place = self._name if line is None else f"{self._name}, line {line}"
            count = self._counts[cause]
            more = f"; this is the first of {count:,}" if count > 1 else ""
            warnings.warn(f"{place}: {cause}{more}", stacklevel=stacklevel + 1)
