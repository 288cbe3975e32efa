"""FASTA: a ``>header`` line, which is the label, then the sequence over any number of lines."""

import re

from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset

_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.\-\s]")


def is_comment(line: str) -> bool:
    return line[0] in ";#"


def read(source: Source) -> Dataset:
    headers: list[str] = []
    records: list[list[str]] = []
    for number, line in source.lines(is_comment):
        if line[0] == ">":
            headers.append(line[1:].strip())
            records.append([])
        elif not records:
            raise source.error(number, "expected a header, which starts with '>'")
        elif stray := _NOT_A_RESIDUE.search(line):
            raise source.error(number, f"{stray[0]!r} is not a residue: expected letters, '*', '-' or '.'")
        else:
            records[-1] += line.upper().split()
    return Dataset(map("".join, records), headers)
