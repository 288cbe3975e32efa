"""SDF: each record is a molecule's block, then its named properties, then a line ``$$$$``."""

import itertools
import re
from collections.abc import Iterator

from kelpy._files.text import quoted
from kelpy.io.formats.molecules.entries import Entry, dataset_of
from kelpy.io.source import Source
from kelpy.structures.biochemistry.molecules import AtomLabel, parse_mol_block
from kelpy.structures.dataset import Dataset
from kelpy.structures.graph import Graph

_FILE_NAME = re.compile(r".*\.(sdf|sd|mol)(\.(gz|bz2|xz|zip))?", re.IGNORECASE)
_HEADING_LINES = 3  # the title, the program and a comment, any of which may be blank
_LINES_INSPECTED = 10  # for the first line of counts
_COUNTS = re.compile(r"[ 0-9]{6,}V[23]000", re.IGNORECASE)
_END_OF_BLOCK = "M  END"
_END_OF_RECORD = "$$$$"
_PROPERTY_NAME = re.compile(r">[^<]*<(.+)>")
# Where the blank line above a name is missing, only this plainer form tells it from a value that has a ">".
_PLAIN_PROPERTY_NAME = re.compile(r">(?:\s+\w+\s)?\s*<(.+)>(?:\s*\(.*\))?$")


def is_sdf(source: Source) -> bool:
    top = itertools.islice(source.raw_lines(), _LINES_INSPECTED)
    return any(map(_COUNTS.match, top)) or bool(_FILE_NAME.fullmatch(source.name))


def read(source: Source, *, label: str | None = None, atom_label: AtomLabel = "element") -> Dataset[Graph]:
    entries = [_entry(source, first, lines) for first, lines in _records(source) if any(lines)]
    return dataset_of(source, entries, parse_mol_block, label, atom_label)


def _records(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The number of each record's first line, and its lines."""
    first = 1
    lines: list[str] = []
    for number, line in enumerate(map(str.rstrip, source.raw_lines()), 1):
        if line.lstrip() == _END_OF_RECORD:
            yield first, lines
            first = number + 1
            lines = []
        else:
            lines.append(line)
    yield first, lines


def _entry(source: Source, first: int, lines: list[str]) -> Entry:
    ends = [place for place, line in enumerate(lines, 1) if line == _END_OF_BLOCK]
    if not ends:
        raise source.error(
            first, f"the record has no line {_END_OF_BLOCK!r}: it is cut short, or no molecule"
        )
    if len(ends) > 1:
        raise source.error(first + ends[0], f"a line {_END_OF_RECORD!r} is missing before the next molecule")
    [end] = ends
    # Editors add and drop blank lines between records, so the heading is found from the counts.
    counts = next((place for place in range(end) if _COUNTS.match(lines[place])), _HEADING_LINES)
    start = max(0, counts - _HEADING_LINES)
    for number, line in enumerate(lines[:start], first):
        if line and not line.startswith("#"):
            cause = f"{quoted(line)} is more than three lines above the molecule's counts"
            raise source.error(number, f"{cause} (in an SDF, blank lines count)")
    block = [""] * (_HEADING_LINES - counts) + lines[start:end]
    fields = {"title": block[0].strip()} | _properties(source, first + end, lines[end:])
    return Entry(first + start, "\n".join(block), fields)


def _properties(source: Source, first: int, lines: list[str]) -> dict[str, str]:
    """A value runs from the line below its name to a blank line."""
    values: dict[str, list[str]] = {}
    value: list[str] | None = None  # that is being read
    for number, line in enumerate(lines, first):
        named = (_PROPERTY_NAME if value is None else _PLAIN_PROPERTY_NAME).match(line)
        if named or (value is None and line.startswith(">")):  # a field may have only a number
            name = (named[1] if named else line.removeprefix(">")).strip()
            if name in values:
                source.note("a molecule has a property twice, and the last value counts", number)
            value = values[name] = []
        elif not line:
            value = None
        elif value is not None:
            value.append(line.strip())
        elif not line.startswith("#"):
            raise source.error(number, f"expected a property's name, such as '> <label>', not {quoted(line)}")
    return {name: "\n".join(value) for name, value in values.items()}
