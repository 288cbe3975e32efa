"""The TU Dortmund graph collections: NAME_A.txt, NAME_graph_indicator.txt, and files of labels.

The first has a line for each arc, with its two nodes. The second has a line for each node, with its graph.
Both count from 1, and the nodes are numbered through the whole collection.
"""

import io
import itertools
import re
import sys
import warnings
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InputError, InvalidValueError
from kelpy._types import Indices, PathLike
from kelpy.io.fields import parse_whole
from kelpy.io.formats.tu_files import read_parts
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.graph import Graph

_Labels: TypeAlias = NDArray[np.object_]

_SEPARATORS = re.compile(r"[\s,;]+")
_DIGIT = re.compile(r"[0-9]")
_NEITHER_DIGIT_NOR_SPACE = re.compile(r"[^0-9\s]")
_NEAR_THE_END_OF_INT64 = re.compile(r"[0-9]{18}")


def read(path: PathLike, encoding: str | None) -> Dataset[Graph]:
    parts = read_parts(path, encoding)
    indicator = parts["graph_indicator"]
    adjacency = parts["a"]
    owners = _numbers(indicator, width=1).ravel() - 1  # the graph of each node
    arcs = _numbers(adjacency, width=2) - 1
    graph_labels = _labels(parts.get("graph_labels") or parts.get("graph_attributes"))
    n_graphs = len(np.unique(owners)) if graph_labels is None else len(graph_labels)
    _check_owners(indicator, owners, n_graphs)
    _check_arcs(adjacency, arcs, owners)
    _check_last_graph(indicator, owners, n_graphs)
    node_labels = _labels_for(parts.get("node_labels"), len(owners), "nodes")
    arc_labels = _labels_for(parts.get("edge_labels"), len(arcs), "edges")

    directed = not _is_symmetric(arcs, len(owners), arc_labels)
    if directed:
        cause = "the format lists each edge both ways, and this file does not, so its graphs are directed"
        warnings.warn(f"{adjacency.name}: {cause}", stacklevel=3)

    nodes_by_graph = _grouped(owners, n_graphs)
    arcs_by_graph = _grouped(owners[arcs[:, 0]], n_graphs)
    places = np.empty(len(owners), np.int64)  # of each node, in its own graph
    graphs = []
    for number, (own_nodes, own_arcs) in enumerate(zip(nodes_by_graph, arcs_by_graph, strict=True), 1):
        places[own_nodes] = np.arange(len(own_nodes))
        try:
            graph = Graph(
                places[arcs[own_arcs]],
                None if node_labels is None else node_labels[own_nodes],
                n_nodes=len(own_nodes),
                edge_labels=None if arc_labels is None else arc_labels[own_arcs],
                directed=directed,
            )
        except InputError as error:
            raise adjacency.error(_line_of(adjacency, own_arcs[0]), f"in graph {number}, {error}") from None
        graphs.append(graph)
    return Dataset(graphs, graph_labels)


def _numbers(source: Source, width: int) -> Indices:
    """A table with `width` whole numbers on each line."""
    table = _plain_numbers(source.text)
    if table is not None and table.shape[1] == width:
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


def _plain_numbers(text: str) -> Indices | None:
    """The table, if it is a clean one. NumPy is quick, but cannot name a bad line."""
    text = text.replace(",", " ").replace(";", " ")
    # Its older versions round what is not whole, so it is given digits alone.
    if (
        not _DIGIT.search(text)
        or _NEITHER_DIGIT_NOR_SPACE.search(text)
        or _NEAR_THE_END_OF_INT64.search(text)
    ):
        return None
    try:
        return np.loadtxt(io.StringIO(text), np.int64, ndmin=2)
    except ValueError:
        return None


def _labels(source: Source | None) -> _Labels | None:
    if source is None:
        return None
    return np.array([sys.intern("".join(line.split())) for _, line in source.lines()], object)


def _labels_for(source: Source | None, count: int, of_what: str) -> _Labels | None:
    labels = _labels(source)
    if source is not None and labels is not None and len(labels) != count:
        raise source.error(None, f"it has {len(labels)} labels for {count} {of_what}")
    return labels


def _check_owners(indicator: Source, owners: Indices, n_graphs: int) -> None:
    is_outside = (owners < 0) | (owners >= n_graphs)
    _refuse_rows(indicator, is_outside, f"graphs must be numbered from 1 to {n_graphs}")


def _check_last_graph(indicator: Source, owners: Indices, n_graphs: int) -> None:
    last_graph = owners.max(initial=-1) + 1
    if last_graph < n_graphs:
        raise indicator.error(None, f"it has {last_graph} graphs, but there are {n_graphs} labels")


def _check_arcs(adjacency: Source, arcs: Indices, owners: Indices) -> None:
    sources, targets = arcs.T
    is_outside = (np.minimum(sources, targets) < 0) | (np.maximum(sources, targets) >= len(owners))
    cause = f"the edge names a node that does not exist: they run from 1 to {len(owners)}"
    _refuse_rows(adjacency, is_outside, cause)
    _refuse_rows(adjacency, owners[sources] != owners[targets], "the edge joins two different graphs")


def _refuse_rows(source: Source, is_bad: NDArray[np.bool_], cause: str) -> None:
    if is_bad.any():
        raise source.error(_line_of(source, int(is_bad.argmax())), cause)


def _line_of(source: Source, row: int) -> int:
    number, _ = next(itertools.islice(source.lines(), row, None))
    return number


def _is_symmetric(arcs: Indices, n_nodes: int, labels: _Labels | None) -> bool:
    """Whether every arc has its reverse, with the same label."""
    sources, targets = arcs.T
    forward, forward_rows = np.unique(sources * n_nodes + targets, return_index=True)
    backward, backward_rows = np.unique(targets * n_nodes + sources, return_index=True)
    if not np.array_equal(forward, backward):
        return False
    return labels is None or np.array_equal(labels[forward_rows], labels[backward_rows])


def _grouped(owners: Indices, n_groups: int) -> list[Indices]:
    """The positions that each group owns, in order."""
    ends = np.cumsum(np.bincount(owners, minlength=n_groups))
    *groups, _after_the_last = np.split(np.argsort(owners, kind="stable"), ends)
    return groups
