"""SMILES files: on each line a molecule, then its name or the columns that a header lists."""

import itertools
import re
from collections.abc import Iterator

from kelpy._errors import InvalidValueError
from kelpy.io.formats import table_rows
from kelpy.io.formats.molecules.entries import Entry, dataset_of
from kelpy.io.source import Source, is_true_comment
from kelpy.structures.biochemistry.molecules import AtomLabel, parse_smiles
from kelpy.structures.dataset import Dataset
from kelpy.structures.graph import Graph

FILE_NAME = re.compile(r".*\.(smi|smiles|ism|cxsmiles)(\.(gz|bz2|xz|zip))?", re.IGNORECASE)

_LINES_INSPECTED = 30  # for the header, which may have a title above it
_TABLE_SEPARATOR = re.compile(r"[\t,;]")
_WORD = re.compile(r"\S+(?: \|[^|]*\|)?")  # ChemAxon's extensions follow a SMILES, between bars
_PLAIN_LINE = re.compile(r"([^\s,;]*(?: \|[^|]*\|)?)[ ]*[\t,;]?(.*)")


def read(source: Source, *, label: str | None = None, atom_label: AtomLabel = "element") -> Dataset[Graph]:
    header = _header(source)
    if header is None:
        entries = _entries_without_header(source)
    elif _TABLE_SEPARATOR.search(header[1]):
        entries = _entries_of_table(source, header[1])
    else:
        entries = _entries_between_spaces(source, *header)
    return dataset_of(source, list(entries), parse_smiles, label, atom_label)


def names_smiles(text: str) -> bool:
    return "smiles" in text.lower()


def _smiles_column(names: list[str]) -> str:
    """The one that is called just that, or else the first that says so."""
    return min(filter(names_smiles, names), key=lambda name: name.lower() != "smiles")


def _header(source: Source) -> tuple[int, str] | None:
    """The last line that says "smiles" above the first molecule, with its number."""
    header = None
    for number, line in itertools.islice(source.lines(), _LINES_INSPECTED):
        if _starts_with_molecule(line):
            break
        if names_smiles(line):
            header = number, line
        elif header is not None:
            break
    return header


def _starts_with_molecule(line: str) -> bool:
    smiles, _ = _smiles_and_rest(line)
    try:
        parse_smiles(smiles)
    except InvalidValueError:
        return False
    return bool(smiles)


def _smiles_and_rest(line: str) -> tuple[str, str]:
    match = _PLAIN_LINE.match(line)
    assert match is not None  # every part of the pattern is optional
    return match[1], match[2].strip(" ")  # a tab here ends an empty name


def _entries_without_header(source: Source) -> Iterator[Entry]:
    """A name may hold spaces and commas, so only tabs start further columns."""
    for number, line in source.lines(is_true_comment):
        smiles, rest = _smiles_and_rest(line)
        name, *others = map(str.strip, rest.split("\t"))
        numbered = {str(column): text for column, text in enumerate(others, 3)}
        yield Entry(number, smiles, {"smiles": smiles, "name": name} | numbered)


def _entries_of_table(source: Source, header: str) -> Iterator[Entry]:
    names = [name.strip(' "') for name in _TABLE_SEPARATOR.split(header)]
    column = _smiles_column(names)
    table = table_rows.read(source, column)  # the column by which it finds the header
    assert table.label_place is not None
    for row in table.rows:
        fields = {name: cell for name, cell in zip(table.names, row.cells, strict=True) if name}
        yield Entry(row.line, row.cells[table.label_place], fields)


def _entries_between_spaces(source: Source, header_line: int, header: str) -> Iterator[Entry]:
    names = header.split()
    if len(set(names)) < len(names):
        raise source.error(
            header_line, "two columns have one name: if names hold spaces, put tabs between them"
        )
    column = _smiles_column(names)
    for number, line in source.lines(is_true_comment):
        if number <= header_line or line.split() == names:  # joined files repeat the header
            continue
        cells = _WORD.findall(line)
        if names == [column, names[-1]]:  # all that follows the SMILES is its name
            cells = [cell.strip() for cell in _smiles_and_rest(line)]
        if len(cells) != len(names):
            cause = f"the row has {len(cells)} cells, but the header {len(names)}"
            raise source.error(
                number, f"{cause} (if a cell is empty or holds a space, put tabs between them)"
            )
        fields = dict(zip(names, cells, strict=True))
        yield Entry(number, fields[column], fields)
