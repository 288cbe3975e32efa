"""Splits a table's text into its header and its rows."""

import csv
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from kelpy._errors import FormatError, InvalidTypeError, suggestion
from kelpy._files.text import MAX_LINE, quoted
from kelpy.io.source import Source, is_true_comment
from kelpy.structures.labels import is_number

_DEFAULT_LABEL = "label"
_SEPARATORS = "\t;,|"  # the rarer in text, the earlier
_USUAL_NAMES = {"smiles", "sequence", "sentence", "text", "tree"}  # of a column of samples
_ROWS_INSPECTED = 30  # for the header, which may have a title above it
_TREE_START = re.compile(r"(?!\([^()]*\).)\(\s*+\(?\s*+\w")
_SUMMARY = re.compile(r"((grand|sub) ?)?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]{2}")  # a number may have one, in its exponent
_SIGN = re.compile(r"[^\w\s]")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Header(NamedTuple):
    row: Row
    separator: str
    label_place: int | None


class Table(NamedTuple):
    header_line: int
    names: list[str]
    separator: str
    label_place: int | None
    rows: list[Row]  # each with a cell for every name


def is_bracketed(cell: str) -> bool:
    """Whether this is meant as a tree, unlike "(3.5)", "(R)-2-(x)" or RNA's "((..))"."""
    return cell.endswith(")") and bool(_TREE_START.match(cell)) and not is_number(cell[1:-1])


def has_entities(cell: str) -> bool:
    return "<e1>" in cell.lower()


def read(source: Source, label: str | None) -> Table:
    header = find_header(source, label) or _header_of_one_column(source, label)
    names = header.row.cells
    if label is not None and header.label_place is None:
        cause = f"there is no column {label!r}: {suggestion(label, filter(None, names))}"
        raise source.error(header.row.line, cause)
    _refuse_repeats(source, header)
    n_names = max(place for place, name in enumerate(names, 1) if name)
    rows = []
    for row in _all_rows(source, header.separator):
        if row.line < header.row.line:
            if row.n_filled >= max(2, header.row.n_filled):
                source.note("the row is above the header, so it is skipped as a title", row.line)
        elif row.cells != names:  # joined files repeat the header
            rows.append(_fitted(source, row, header, n_names))
    if header.label_place is None:
        _check_is_header(source, header.row, rows)
    _note_summary(source, rows)
    return Table(header.row.line, names, header.separator, header.label_place, rows)


def find_header(source: Source, label: object) -> Header | None:
    """The row that names the label's column; or else the first that is as wide as the rows below it."""
    if not isinstance(label, str | None):
        raise InvalidTypeError(f"label must be a column's name, not {label!r}")
    tops = {separator: _top_rows(source, separator) for separator in _SEPARATORS}
    headers = [
        Header(row, separator, _label_place(row, label))
        for separator, rows in tops.items()
        for row in rows
        if row.n_filled > 1
    ]
    fitting = [header for header in headers if _heads_the_rest(header.row, tops[header.separator])]
    # A comment in another format may well mention labels.
    credible = [header for header in headers if header in fitting or not header.row.cells[0].startswith("#")]
    named = [header for header in credible if header.label_place is not None]
    # Bars also enclose KeLP's tags, so without a label's column they make no table.
    return min(
        named or [header for header in fitting if header.separator != "|"],
        key=lambda header: header.row.line,
        default=None,
    )


def _label_place(row: Row, label: str | None) -> int | None:
    if label in row.cells:
        return row.cells.index(label)
    wanted = (_DEFAULT_LABEL if label is None else label).lower()
    names = [cell.lstrip("# ").lower() for cell in row.cells]  # NumPy writes a header as a comment
    return names.index(wanted) if wanted in names else None


def _heads_the_rest(row: Row, rows: list[Row]) -> bool:
    widths = [len(other.cells) for other in rows if other.line > row.line]
    return 2 * widths.count(len(row.cells)) > len(widths)


def _header_of_one_column(source: Source, label: str | None) -> Header:
    rows = _top_rows(source, "\t")
    if not rows:
        raise source.error(None, "the table has no header")
    return Header(rows[0], "\t", _label_place(rows[0], label))


def _refuse_repeats(source: Source, header: Header) -> None:
    seen = set()
    for name in filter(None, header.row.cells):
        if name in seen:
            cause = f"two columns are named {quoted(name)}: the first row must be a header"
            raise source.error(header.row.line, cause)
        seen.add(name)


def _fitted(source: Source, row: Row, header: Header, n_names: int) -> Row:
    """`n_names` counts the header's cells up to its last name."""
    width = len(header.row.cells)
    if len(row.cells) < n_names or any(row.cells[n_names:]):
        hint = f" (put a cell that holds {header.separator!r} in quotes)" if len(row.cells) > n_names else ""
        raise source.error(row.line, f"the row has {len(row.cells)} cells, but the header {n_names}{hint}")
    has_line_end = "\n" in "".join(row.cells)
    if has_line_end and any("\n" in cell and header.separator in cell for cell in row.cells):
        source.note("a quoted cell runs over several lines (is a quote missing?)", row.line)
    return row if len(row.cells) == width else Row(row.line, (row.cells + [""] * width)[:width])


def _note_summary(source: Source, rows: list[Row]) -> None:
    """A spreadsheet's closing row has a word such as "Total", which no other row has, and then numbers."""
    if len(rows) < 2:
        return
    *earlier, last = rows
    word, *others = filter(None, last.cells)
    if not (_SUMMARY.fullmatch(word) and others) or any(_LETTERS.search(cell) for cell in others):
        return
    if not any(word in row.cells for row in earlier):
        source.note(f"the row {word!r} is read as a sample: if it sums up the others, delete it", last.line)


def _check_is_header(source: Source, header: Row, rows: list[Row]) -> None:
    """Without a label's column to go by, the first row may be a sample, which must not be lost."""
    for name in header.cells:
        if is_number(name) or has_entities(name) or is_bracketed(name):
            cause = f"a table needs a header that names its columns, but {quoted(name)} is data"
            raise source.error(header.line, cause)
    if any(name.lower() in _USUAL_NAMES for name in header.cells):
        return
    for place, name in enumerate(header.cells):
        if all(_look(row.cells[place]) != _look(name) for row in rows[:_ROWS_INSPECTED]):
            return
    source.note("the row is taken for the header, though it looks like the rows below it", header.line)


def _look(cell: str) -> tuple[bool, ...]:
    has_digits = any(map(str.isdigit, cell))
    return cell.isupper(), has_digits, " " in cell, _SIGN.search(cell) is not None


def _top_rows(source: Source, separator: str) -> list[Row]:
    """The first rows, however bad their quotes, since the separator is only a guess."""
    rows = _rows(source, separator, strict=False)
    return list(itertools.islice(rows, _ROWS_INSPECTED))


def _all_rows(source: Source, separator: str) -> list[Row]:
    try:
        return list(_rows(source, separator))
    except FormatError:
        if separator != "\t":
            raise
    # Scripts join cells with tabs and quote nothing, so a quote is then part of the text.
    return list(_rows(source, separator, has_quotes=False))


def _rows(source: Source, separator: str, *, has_quotes: bool = True, strict: bool = True) -> Iterator[Row]:
    """The rows that are neither empty nor comments, with their cells stripped."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))  # a genome may be one cell
    padding = " \t\n".replace(separator, "")
    lines = (line.rstrip(padding) + "\n" for line in source.raw_lines())
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            texts = list(map(str.strip, cells))
            is_comment = len(cells) == 1 and is_true_comment(cells[0])
            if any(texts) and not is_comment:
                yield Row(line, texts)
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(line, f"a quote is not closed, or text follows it ({error})") from None
