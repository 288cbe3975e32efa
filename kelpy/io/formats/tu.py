"""The TU Dortmund graph collections: NAME_A.txt, NAME_graph_indicator.txt, and files of labels and vectors.

The first has a line for each arc, with its two nodes. The second has a line for each node, with its graph.
Both count from 1, and the nodes are numbered through the whole collection.
"""

import functools
import itertools
import re

import numpy as np
from numpy.typing import NDArray

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidValueError
from kelpy._types import Indices, PathLike
from kelpy.io.fields import parse_whole
from kelpy.io.formats.tu_files import read_parts
from kelpy.io.formats.tu_vectors import vectors_by_graph
from kelpy.io.source import SPREADSHEET_ERROR, Source, is_true_comment
from kelpy.io.words import NOT_PLAIN, Words
from kelpy.structures.dataset import Dataset
from kelpy.structures.flat.arcs import Arcs, cut_at
from kelpy.structures.flat.ranges import starts_of
from kelpy.structures.graph import Graph, from_arcs
from kelpy.structures.graph_arguments import UNLABELLED
from kelpy.structures.labels import is_number

_SEPARATORS = re.compile(r"[\s,;]+")
_PUNCTUATION = re.compile(r"[,;]")
_COMMENT = re.compile(rf"^[^\S\n]*(?!{SPREADSHEET_ERROR.pattern})#.*", re.MULTILINE)
_CHUNK = 1 << 17  # characters, whose arrays stay in the cache


def read(path: PathLike, encoding: str | None) -> Dataset[Graph]:
    parts = read_parts(path, encoding)
    indicator = parts["graph_indicator"]
    adjacency = parts["a"]
    owners = _numbers(indicator, width=1).ravel() - 1  # the graph of each node
    arcs = _numbers(adjacency, width=2) - 1
    graph_labels = _graph_labels(parts.get("graph_labels"), parts.get("graph_attributes"))
    n_graphs = len(np.unique(owners)) if graph_labels is None else len(graph_labels)
    _check_owners(indicator, owners, n_graphs)
    _check_arcs(adjacency, arcs, owners)
    _check_last_graph(indicator, owners, n_graphs)
    node_labels = _labels_for(parts.get("node_labels"), len(owners), "nodes")
    arc_labels = _labels_for(parts.get("edge_labels"), len(arcs), "edges")
    if len(arcs):
        _note_restarted_ids(adjacency, arcs, owners)
    else:
        adjacency.oddities.note("the file is empty, so no graph has an edge", None)
    if node_labels is None:
        node_labels = (UNLABELLED,) * len(owners)
    if (np.diff(owners) < 0).any():  # bring each graph's nodes together
        order = np.argsort(owners, kind="stable")
        node_labels = tuple([node_labels[node] for node in order.tolist()])
        arcs = np.argsort(order)[arcs]

    forward = Arcs.of_parallel_edges(arcs, len(owners), True, arc_labels)
    directed = not forward.is_symmetric()
    if directed:
        cause = "the format lists each edge both ways, and this file does not, so its graphs are directed"
        adjacency.oddities.note(cause, None)

    starts = starts_of(np.bincount(owners, minlength=n_graphs))
    vectors = vectors_by_graph(parts.get("node_attributes"), owners, starts)
    directions = itertools.repeat(directed)
    graphs = map(from_arcs, cut_at(node_labels, starts), forward.split(starts), directions, vectors)
    for name in "graph_labels", "node_labels", "edge_labels":
        if name in parts:
            _note_spreadsheet_errors(parts[name])
    if "graph_attributes" in parts and "graph_labels" not in parts:
        _note_spreadsheet_errors(parts["graph_attributes"])
    for part in parts.values():
        part.oddities.warn(stacklevel=3)
    return Dataset(list(graphs), graph_labels)


def _numbers(source: Source, width: int) -> Indices:
    """A table with `width` whole numbers on each line."""
    table = _plain_numbers(source.text, width)
    if table is not None:
        return table
    rows = []
    for number, line in source.lines():
        with source.at(number):
            row = [parse_whole(text, "a node or graph") for text in _SEPARATORS.split(line.strip(",;"))]
            if len(row) != width:
                expected = "1 number" if width == 1 else f"{width} numbers"
                raise InvalidValueError(f"expected {expected}, but found {len(row)}")
        rows.append(row)
    return np.array(rows, np.int64).reshape(-1, width)


def _plain_numbers(text: str, width: int) -> Indices | None:
    """The table, if it is a clean one."""
    if "#" in text:
        text = _COMMENT.sub("", text)
    tables = [np.empty(0, np.int64)]
    start = 0
    while start < len(text):
        stop = text.find("\n", start + _CHUNK) + 1 or len(text)
        words = Words(text[start:stop].replace(",", " ").replace(";", " "))
        tables.append(words.plain_wholes(slice(None)))
        if (words.n_words != width).any() or (tables[-1] == NOT_PLAIN).any():
            return None
        start = stop
    table = np.concatenate(tables).reshape(-1, width)
    return table if len(table) else None


def _columns(line: str) -> list[str]:
    """Spaces separate numbers, but not the words of a name."""
    columns = _SEPARATORS.split(line.strip(",; \t"))
    if all(map(is_number, columns)):
        return columns
    return ["".join(column.split()) for column in _PUNCTUATION.split(line.strip(",; \t"))]


def _graph_labels(classes: Source | None, attributes: Source | None) -> list[tuple[str, ...]] | None:
    """Each graph's classes, and then its attributes as regression targets."""
    if classes is None:
        return None if attributes is None else _graph_columns(attributes)
    labels = _graph_columns(classes)
    if attributes is None:
        return labels
    targets = _graph_columns(attributes)
    if len(targets) != len(labels):
        raise attributes.error(None, f"it has {len(targets)} rows for {len(labels)} graph labels")
    for number, line in attributes.lines():
        if not all(map(is_number, _columns(line))):
            attributes.note("an attribute is no number, so targets may give the class in its place", number)
    return [
        (*own, *(f"target:{value}" for value in values)) for own, values in zip(labels, targets, strict=True)
    ]


def _graph_columns(source: Source) -> list[tuple[str, ...]]:
    columns_of = functools.cache(_columns)
    rows = []
    for number, line in source.lines():
        rows.append(tuple(columns_of(line)))
        if len(rows[-1]) > 1:
            source.note("the line has several columns: the first counts, and all_labels has them all", number)
    return rows


def _labels_for(source: Source | None, count: int, of_what: str) -> tuple[str, ...] | None:
    """The columns of a line make one label together."""
    if source is None:
        return None
    distinct = Vocabulary()
    numbers, _ = distinct.add_all([source.text.split("\n")])
    lines = [line.strip() for line in distinct.added]
    is_label = np.array([bool(line) and not is_true_comment(line) for line in lines])
    labels = np.array([",".join(_columns(line)) for line in lines], object)[numbers[is_label[numbers]]]
    if len(labels) != count:
        raise source.error(None, f"it has {len(labels)} labels for {count} {of_what}")
    return tuple(labels.tolist())


def _note_spreadsheet_errors(source: Source) -> None:
    if b"#" in source.data:
        for number, line in source.lines():
            if SPREADSHEET_ERROR.search(line):
                source.note("a label is a spreadsheet's error, and is kept as text", number)


def _note_restarted_ids(adjacency: Source, arcs: Indices, owners: Indices) -> None:
    """If each graph counts its nodes from 1, all the edges seem to lie in the first graphs."""
    sizes = np.bincount(owners)
    if arcs.max() >= sizes.max():
        return
    last_with_edges = owners[arcs.ravel()].max()
    if (sizes[last_with_edges + 1 :] > 1).any():
        cause = f"no graph after number {last_with_edges + 1} has an edge. Do node ids restart in each graph?"
        adjacency.oddities.note(f"{cause} They must run through the whole collection", None)


def _check_owners(indicator: Source, owners: Indices, n_graphs: int) -> None:
    is_outside = (owners < 0) | (owners >= n_graphs)
    cause = f"graphs must be numbered from 1 to {n_graphs}, as the lines of their labels are"
    _refuse_rows(indicator, is_outside, cause)


def _check_last_graph(indicator: Source, owners: Indices, n_graphs: int) -> None:
    last_graph = owners.max(initial=-1) + 1
    if last_graph < n_graphs:
        raise indicator.error(None, f"it has {last_graph} graphs, but there are {n_graphs} labels")


def _check_arcs(adjacency: Source, arcs: Indices, owners: Indices) -> None:
    sources, targets = arcs.T
    is_outside = (np.minimum(sources, targets) < 0) | (np.maximum(sources, targets) >= len(owners))
    cause = f"the edge names a node that does not exist: they run from 1 to {len(owners)}"
    _refuse_rows(adjacency, is_outside, cause)
    _refuse_rows(
        adjacency,
        owners[sources] != owners[targets],
        "the edge joins two different graphs: node ids must run through the whole collection",
    )


def _refuse_rows(source: Source, is_bad: NDArray[np.bool_], cause: str) -> None:
    if is_bad.any():
        raise source.error(_line_of(source, int(is_bad.argmax())), cause)


def _line_of(source: Source, row: int) -> int:
    number, _ = next(itertools.islice(source.lines(), row, None))
    return number
