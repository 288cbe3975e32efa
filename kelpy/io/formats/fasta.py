"""FASTA: a ``>header`` line, which is the label, then the sequence over any number of lines."""

import re
import string

from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset, as_read

_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.\-\s]")
_RESIDUES = f"{string.ascii_letters}*.-".encode()
_PIR_HEADER = re.compile(r"(P1|F1|DL|DC|RL|RC|N1|N3|XX);")
_BLOCK = 10  # residues between spaces, as databases print them


def is_comment(line: str) -> bool:
    return line.startswith((";", "#"))


def read(source: Source) -> Dataset[str]:
    return _usual_records(source.data) or _read_by_lines(source)


def _usual_records(data: bytes) -> Dataset[str] | None:
    """The records of a file that has only headers and residues; or None for any other."""
    if not data.startswith(b">"):
        return None
    sequences = []
    labels: list[tuple[str, ...]] = []
    for record in data[1:].split(b"\n>"):
        first_line, _, lines = record.partition(b"\n")
        header = first_line.decode().strip()
        residues = lines.replace(b"\n", b"")
        if residues.translate(None, _RESIDUES) or _PIR_HEADER.match(header):
            return None
        sequences.append(residues.upper().decode())
        labels.append((header,))
    return as_read(sequences, labels)


def _read_by_lines(source: Source) -> Dataset[str]:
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
            blocks = line.upper().split()
            if any(len(block) != _BLOCK for block in blocks[:-1]):
                source.note("the spaces in a sequence are dropped: for words, pass lists of tokens", number)
            elif not records[-1] and _PIR_HEADER.match(headers[-1]):
                source.note("the line is read as residues, though in PIR's format it is a title", number)
            records[-1].extend(blocks)
    return Dataset(["".join(pieces) for pieces in records], headers)
