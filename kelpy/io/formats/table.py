"""CSV and TSV with a header. Each row is an example, with a representation for each column."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from kelpy import _checks
from kelpy._core.parsers.cells import column_values
from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number
from kelpy.io.fields import parse_marked_sentence, parse_tree
from kelpy.io.formats import table_rows
from kelpy.io.formats.molecules.smi import names_smiles
from kelpy.io.formats.table_rows import Row
from kelpy.io.source import Source
from kelpy.structures.biochemistry.molecules import AtomLabel, checked_atom_label
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.graph import Graph

Cell = TypeVar("Cell")

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_LIKE_A_NUMBER = re.compile(r"[-+\N{MINUS SIGN}(]?[.,]?[0-9][0-9.,'\s]*([eE][-+]?[0-9]+)?[%)]?")
_CODE = re.compile(r"0[0-9]+")  # such as a string of bits, whose zeros count
_NUCLEOTIDES = re.compile(r"[ACGTUN]+", re.IGNORECASE)
_ROW_NAMES = re.compile(r"id|index|unnamed: [0-9]+", re.IGNORECASE)


def read(
    source: Source, *, label: str | None = None, escapes: bool = True, atom_label: AtomLabel | None = None
) -> Dataset[dict[str, Any]]:
    escapes = _checks.flag("escapes", escapes)
    table = table_rows.read(source, label)
    parser = _ColumnParser(source, table, escapes)
    others = {name: place for place, name in enumerate(table.names) if name and place != table.label_place}
    columns = {name: parser.column(name, place) for name, place in others.items()}
    if not columns:
        raise source.error(table.header_line, "the table has no named column besides its labels")
    if atom_label is not None:
        columns |= parser.molecules(others, checked_atom_label(atom_label))
    columns = _features(columns) or columns
    metadata = _records({name: parser.cells[place] for name, place in others.items()})
    return as_read(_records(columns), parser.labels(), metadata)


def _features(columns: dict[str, list[Any]]) -> dict[str, list[Any]] | None:
    """The columns that make each row a vector, if they are all numbers but for the rows' names."""
    features = {name: cells for name, cells in columns.items() if not _ROW_NAMES.fullmatch(name)}
    if not all(cells and isinstance(cells[0], float) for cells in features.values()):
        return None
    # Features match by name, and one file's header may be in capitals where another's is not.
    in_lower_case = {name.lower(): cells for name, cells in features.items()}
    return in_lower_case if len(in_lower_case) == len(features) else features


class _ColumnParser:
    """A column holds what most of its cells do."""

    def __init__(self, source: Source, table: table_rows.Table, escapes: bool) -> None:
        self.source = source
        self.table = table
        self.escapes = escapes
        # The cells of each column.
        self.cells = list(zip(*[row.cells for row in table.rows], strict=True)) or [()] * len(table.names)
        # A spreadsheet separates cells with semicolons where the comma is its decimal sign.
        self.has_decimal_commas = (
            table.separator == ";"
            and b"," in source.data
            and any(map(_DECIMAL_COMMA.fullmatch, itertools.chain.from_iterable(self.cells)))
        )

    def labels(self) -> list[tuple[str, ...]] | None:
        if self.table.label_place is None:
            return None
        texts = list(self.cells[self.table.label_place])
        if self.has_decimal_commas:
            texts = [text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text for text in texts]
        return [(text,) if text else () for text in texts]

    def column(self, name: str, place: int) -> list[Any]:
        if not self.has_decimal_commas and (plain_numbers := column_values(self.cells[place])):
            return plain_numbers
        cells = list(self.cells[place])
        filled = [cell for cell in cells if cell.lower() not in _MISSING]
        if _most_are(table_rows.is_bracketed, filled):
            return self.parsed(place, lambda cell: parse_tree(cell, self.source, escapes=self.escapes))
        if _most_are(table_rows.has_entities, filled):
            return self.parsed(place, self.relation)
        if _most_are(_LIKE_A_NUMBER.fullmatch, filled) and not any(map(_CODE.fullmatch, cells)):
            numbers = [self.number(cell) for cell in cells]
            if None not in numbers:
                return numbers
            self.note_text_among_numbers(name, place, self.table.rows[numbers.index(None)])
        self.note_odd_texts(name, cells)
        return cells

    def note_odd_texts(self, name: str, cells: list[str]) -> None:
        filled = [cell for cell in cells if cell]
        mixes_cases = all(map(_NUCLEOTIDES.fullmatch, filled)) and not all(map(str.islower, filled))
        if len(filled) == len(cells) and not mixes_cases:
            return
        for row, cell in zip(self.table.rows, cells, strict=True):
            if not cell:
                self.source.note("a cell of text is empty, so its kernel values are 0", row.line)
            elif mixes_cases and cell != cell.upper():
                cause = f"in {name!r}, some bases are in lower case, which most kernels tell from capitals"
                self.source.note(cause, row.line)

    def parsed(self, place: int, parse: Callable[[str], object]) -> list[Any]:
        structures = []
        for row in self.table.rows:
            with self.source.at(row.line):
                structures.append(parse(row.cells[place]))
        return structures

    def molecules(self, places: dict[str, int], atom_label: AtomLabel) -> dict[str, list[Graph]]:
        """The columns whose names say that they hold SMILES."""
        names = list(filter(names_smiles, places))
        if not names:
            cause = "atom_label is for the columns with 'smiles' in their names, and there is none"
            raise self.source.error(self.table.header_line, cause)
        parse = functools.partial(Graph.from_smiles, atom_label=atom_label)
        return {name: self.parsed(places[name], parse) for name in names}

    def relation(self, cell: str) -> object:
        return parse_marked_sentence(cell or "<e1></e1><e2></e2>", self.source)

    def number(self, cell: str) -> float | None:
        """NaN for a missing number, which a kernel refuses if it meets it; None for text."""
        if cell.lower() in _MISSING:
            return math.nan
        if self.has_decimal_commas and "." in cell:  # it may separate thousands
            return None
        try:
            return parse_number(cell.replace(",", ".") if self.has_decimal_commas else cell)
        except InvalidValueError:
            return None

    def note_text_among_numbers(self, name: str, place: int, row: Row) -> None:
        sign = "comma" if self.has_decimal_commas else "point"
        self.source.note(
            f"the column {name!r} is read as text, since {row.cells[place]!r} is not a number "
            f"(write decimals with a {sign}, and no unit or thousands separator)",
            row.line,
        )


def _records(columns: Mapping[str, Iterable[Cell]]) -> list[dict[str, Cell]]:
    """A dict for each row."""
    rows = zip(*columns.values(), strict=True)
    return list(map(dict, map(zip, itertools.repeat(tuple(columns)), rows)))


def _most_are(test: Callable[[str], object], cells: list[str]) -> bool:
    """Whether at least half of the cells pass the test."""
    most_failures = len(cells) // 2
    failures = itertools.filterfalse(test, cells)
    return bool(cells) and next(itertools.islice(failures, most_failures, None), None) is None
