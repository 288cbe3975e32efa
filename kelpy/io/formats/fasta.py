"""FASTA: a ``>header`` line, which is the label, then the sequence over any number of lines."""

import re

from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset

_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.\-\s]")


def is_comment(line: str) -> bool:
    return line.startswith((";", "#"))


def read(source: Source) -> Dataset[str]:
    headers: list[str] = []
    records: list[list[str]] = []  # the pieces of each sequence
    for number, line in source.lines(is_comment):
        if line.startswith(">"):
            headers.append(line.removeprefix(">").strip())
            records.append([])
        elif not records:
            raise source.error(number, "expected a header, which starts with '>'")
        elif stray := _NOT_A_RESIDUE.search(line):
            cause = f"{stray.group()!r} is not a residue: expected letters, '*', '-' or '.'"
            raise source.error(number, cause)
        else:
            records[-1].extend(line.upper().split())
    return Dataset(["".join(pieces) for pieces in records], headers)
