"""The TU Dortmund graph collections: a folder or a zip of NAME_A.txt, NAME_graph_indicator.txt and labels."""

import io
import itertools
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from kelpy._errors import FormatError
from kelpy._files.text import damage_reported, read_text, unpacked, whole_text, zip_members
from kelpy._types import Indices, PathLike
from kelpy.io.source import Source, parse_whole
from kelpy.structures.dataset import Dataset
from kelpy.structures.graph import Graph

_PART = re.compile(
    r"(.*)_(A|graph_indicator|graph_labels|graph_attributes|node_labels|edge_labels)\.txt(?:\.gz|\.bz2|\.xz)?",
    re.IGNORECASE,
)


def is_collection(path: PathLike) -> bool:
    """Whether this is a folder, a zip that has a collection's files, or one of those files."""
    import zipfile

    if os.path.isdir(path):
        return True
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    if part := _PART.fullmatch(os.path.basename(path)):
        return any(Path(path).parent.glob(f"{re.sub(r'[][*?]', '?', part[1])}_graph_indicator.txt*"))
    if not zipfile.is_zipfile(path):
        return False
    with damage_reported(path), zipfile.ZipFile(path) as archive:
        return any(_PART.fullmatch(member.filename) for member in zip_members(archive))


def read(path: PathLike, encoding: str | None) -> Dataset:
    parts = _read_parts(path, encoding)
    indicator, adjacency = parts["graph_indicator"], parts["a"]
    owners, arcs = _numbers(indicator, 1)[:, 0] - 1, _numbers(adjacency, 2) - 1
    graph_labels = _labels(parts.get("graph_labels") or parts.get("graph_attributes"))
    n_graphs = len(graph_labels) if graph_labels is not None else len(np.unique(owners))
    _refuse(indicator, (owners < 0) | (owners >= n_graphs), f"graphs must be numbered from 1 to {n_graphs}")
    outside = ((arcs < 0) | (arcs >= len(owners))).any(axis=1)
    _refuse(
        adjacency, outside, f"the edge names a node that does not exist: they run from 1 to {len(owners)}"
    )
    _refuse(adjacency, owners[arcs[:, 0]] != owners[arcs[:, 1]], "the edge joins two different graphs")
    if n_graphs and owners.max(initial=-1) + 1 < n_graphs:
        raise indicator.error(
            None, f"it has {owners.max(initial=-1) + 1} graphs, but there are {n_graphs} labels"
        )
    node_labels = _labels(parts.get("node_labels"), len(owners), "nodes")
    arc_labels = _labels(parts.get("edge_labels"), len(arcs), "edges")

    if directed := not _is_symmetric(arcs, len(owners), arc_labels):
        cause = "the format lists each edge both ways, and this file does not, so its graphs are directed"
        warnings.warn(f"{adjacency.name}: {cause}", stacklevel=3)
    places, graphs = np.empty(len(owners), np.int64), []
    members = zip(_grouped(owners, n_graphs), _grouped(owners[arcs[:, 0]], n_graphs), strict=True)
    for number, (nodes, edges) in enumerate(members, 1):
        places[nodes] = np.arange(len(nodes))
        names = None if node_labels is None else node_labels[nodes]
        bonds = None if arc_labels is None else arc_labels[edges]
        try:
            graphs.append(
                Graph(places[arcs[edges]], names, n_nodes=len(nodes), edge_labels=bonds, directed=directed)
            )
        except ValueError as error:
            raise adjacency.error(_line_of(adjacency, edges[0]), f"in graph {number}, {error}") from None
    return Dataset(graphs, graph_labels)


def _read_parts(path: PathLike, encoding: str | None) -> dict[str, Source]:
    import zipfile

    path = Path(path)
    if path.is_dir() or (part := _PART.fullmatch(path.name)):
        files = [*path.glob("*"), *path.glob("*/*")] if path.is_dir() else list(path.parent.iterdir())
        stem = None if path.is_dir() or not part else str(path.parent / part[1])
        chosen = _choose(path, [str(file) for file in files if not file.name.startswith("._")], stem)
        return {kind: Source(name, read_text(name, encoding)) for kind, name in chosen.items()}
    parts = {}
    with damage_reported(path):
        archive = zipfile.ZipFile(path)
    with archive:
        for kind, member in _choose(path, [member.filename for member in zip_members(archive)], None).items():
            name = f"{path}/{member}"
            with damage_reported(name):
                packed = archive.open(member)
            with packed:
                parts[kind] = Source(
                    name, whole_text(unpacked(packed, name, path.stat().st_size), name, encoding)
                )
    return parts


def _choose(path: Path, names: list[str], stem: str | None) -> dict[str, str]:
    """The files of the one collection, by their part in it."""
    found = [part for name in sorted(names) if (part := _PART.fullmatch(name)) and stem in (None, part[1])]
    if len(stems := sorted({part[1] for part in found})) > 1:
        raise FormatError(path, None, f"it holds several graph collections, so name one: {', '.join(stems)}")
    chosen = {part[2].lower(): part[0] for part in reversed(found)}
    for needed in ("A", "graph_indicator"):
        if needed.lower() not in chosen:
            raise FormatError(
                path, None, f"expected a TU graph collection, but there is no NAME_{needed}.txt"
            )
    return chosen


def _numbers(source: Source, width: int) -> Indices:
    plain = source.text.replace(",", " ").replace(";", " ")
    # NumPy is quick, but cannot name a bad line, and its older versions round what is not whole.
    if re.search("[0-9]", plain) and not re.search(r"[^0-9\s]", plain) and not re.search("[0-9]{18}", plain):
        try:
            if (table := np.loadtxt(io.StringIO(plain), np.int64, ndmin=2)).shape[1] == width:
                return table
        except ValueError:
            pass
    rows = []
    for number, line in source.lines():
        with source.at(number):
            rows.append(
                [parse_whole(text, "a node or graph") for text in re.split(r"[\s,;]+", line.strip(",;"))]
            )
            if len(rows[-1]) != width:
                raise ValueError(f"expected {width} number{'s' * (width > 1)}, but found {len(rows[-1])}")
    return np.array(rows, np.int64).reshape(-1, width)


def _labels(source: Source | None, expected: int | None = None, of_what: str = "") -> Any:
    if source is None:
        return None
    labels = [sys.intern("".join(line.split())) for _, line in source.lines()]
    if expected not in (None, len(labels)):
        raise source.error(None, f"it has {len(labels)} labels for {expected} {of_what}")
    return np.array(labels, object)


def _refuse(source: Source, is_bad: Any, cause: str) -> None:
    if is_bad.any():
        raise source.error(_line_of(source, is_bad.argmax()), cause)


def _line_of(source: Source, row: int) -> int:
    return next(itertools.islice(source.lines(), row, None))[0]


def _is_symmetric(arcs: Indices, n_nodes: int, labels: Any) -> bool:
    """Whether every arc has its reverse, with the same label."""
    sides = []
    for sources, targets in arcs.T, arcs.T[::-1]:
        codes, first = np.unique(sources * n_nodes + targets, return_index=True)
        sides.append((codes, None if labels is None else labels[first]))
    return all(np.array_equal(ours, theirs) for ours, theirs in zip(*sides, strict=True))


def _grouped(owners: Indices, n_groups: int) -> list[Indices]:
    """The positions that each group owns, in order."""
    ends = np.cumsum(np.bincount(owners, minlength=n_groups))
    return np.split(np.argsort(owners, kind="stable"), ends)[:n_groups]
