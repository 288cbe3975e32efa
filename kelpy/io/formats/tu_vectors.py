"""The node attributes of a TU collection, as its graphs' vectors.

Most kernels never read them. So a fault here is a warning, and leaves the graphs that it touches without
vectors, which a kernel that needs them then refuses by name.
"""

import collections
import io
import itertools
import re

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy._files.text import parse_number
from kelpy._types import Indices, Matrix
from kelpy.io.source import Source
from kelpy.structures.flat.graph_vectors import GraphVectors

_ANY_DIGIT = re.compile(rb"[0-9]")


def vectors_by_graph(source: Source | None, owners: Indices, starts: Indices) -> list[GraphVectors | None]:
    """`owners` has the graph of each line's node, and `starts` each graph's first node."""
    none: list[GraphVectors | None] = [None] * (len(starts) - 1)
    if source is None:
        return none
    table = _clean_table(source)
    if table is None:
        table = _table_with_gaps(source)
    if len(table) != len(owners):
        source.oddities.note(
            f"it has {len(table)} rows for {len(owners)} nodes, so no graph has vectors", None
        )
        return none
    table = table[np.argsort(owners, kind="stable")]
    matrices = (table[start:stop] for start, stop in itertools.pairwise(starts.tolist()))
    return [None if np.isnan(matrix).any() else GraphVectors.of(matrix) for matrix in matrices]


def _clean_table(source: Source) -> Matrix | None:
    if not _ANY_DIGIT.search(source.data):  # NumPy would warn
        return None
    try:
        table = np.loadtxt(io.BytesIO(source.data), delimiter=",", comments=None, ndmin=2, encoding="utf-8")
    except ValueError:
        return None
    return table if np.isfinite(table).all() else None


def _table_with_gaps(source: Source) -> Matrix:
    """A faulty line's row is NaN."""
    rows = {number: cells for number, line in source.lines() if (cells := _cells(line))}
    widths = collections.Counter(map(len, rows.values()))
    width = max(widths, key=widths.__getitem__, default=1)
    table = np.full((len(rows), width), np.nan)
    first_fault = None
    for place, (number, cells) in enumerate(rows.items()):
        try:
            table[place] = _vector(cells, width)
        except InvalidValueError as error:
            first_fault = first_fault or error  # so that one warning counts them all
            source.note(f"the node's graph has no vectors, since {first_fault}", number)
    return table


def _cells(line: str) -> list[str]:
    """A line has one kind of separator, so that a decimal comma is not taken for another."""
    separator = next((mark for mark in ";," if mark in line), None)
    return line.rstrip(",; \t").split(separator) if line.strip(",; \t") else []


def _vector(cells: list[str], width: int) -> list[float]:
    vector = [parse_number(cell.strip()) for cell in cells]
    if len(vector) != width:
        raise InvalidValueError(f"the line has {len(vector)} numbers, and most have {width}")
    return vector
