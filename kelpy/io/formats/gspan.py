"""gSpan: ``t # id`` starts a graph, ``v id label`` adds a node, and ``e from to label`` an edge.

Each step takes all the lines at once. The fault that is reported is still the first that a reader would meet.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InvalidValueError
from kelpy._types import Indices
from kelpy.io.fields import parse_whole
from kelpy.io.source import Source
from kelpy.io.words import NOT_PLAIN, Words
from kelpy.structures.dataset import Dataset
from kelpy.structures.flat.arcs import Arcs, cut_at
from kelpy.structures.graph import Graph, from_arcs

_END_OF_FILE = "-1"  # as a graph's id
_LOWER_CASE = 0x20  # the bit that an ASCII capital lacks


class _Lines(NamedTuple):
    """Some of the file's lines."""

    numbers: Indices
    firsts: Indices  # of their words
    n_words: Indices

    def where(self, chosen: NDArray[np.bool_] | slice) -> "_Lines":
        return _Lines(self.numbers[chosen], self.firsts[chosen], self.n_words[chosen])


class _Fault(NamedTuple):
    line: int
    cause: str


def read(source: Source) -> Dataset[Graph]:
    words = Words(source.text)
    lines = _Lines(words.line_numbers, words.firsts, words.n_words)
    lines = lines.where(words.initials(lines.firsts) != ord("#"))
    keywords = np.where(words.lengths[lines.firsts] == 1, words.initials(lines.firsts) | _LOWER_CASE, 0)
    is_heading = keywords == ord("t")
    if len(keywords) and not is_heading[0]:
        raise source.error(int(lines.numbers[0]), "expected 't # id'")
    graph_labels = _graph_labels(words, lines.where(is_heading))
    n_read = np.append(np.flatnonzero(is_heading), len(keywords))[len(graph_labels)]
    if n_read + 1 < len(keywords):
        source.note("what follows 't # -1' is not read", int(lines.numbers[n_read + 1]))
    return Dataset(_graphs(source, words, lines.where(slice(n_read)), keywords[:n_read]), graph_labels)


def _graph_labels(words: Words, headings: _Lines) -> list[tuple[str, ...]]:
    """Of the graphs before the end. The class may follow the id, but "* n" is a pattern's support."""
    labels: list[tuple[str, ...]] = []
    for text in _rests(words, headings, 1):
        heading = text.replace("#", " ", 1).split()
        if heading and heading[0] == _END_OF_FILE:
            break
        labels.append(() if "*" in heading else tuple(heading[1:2]))
    return labels


def _graphs(source: Source, words: Words, lines: _Lines, keywords: NDArray[np.uint8]) -> list[Graph]:
    is_heading = keywords == ord("t")
    is_node = (keywords == ord("v")) & (lines.n_words >= 2)
    is_edge = (keywords == ord("e")) & (lines.n_words >= 3)
    faults = []
    if not (is_known := is_heading | is_node | is_edge).all():
        cause = "expected 't # id', 'v id label' or 'e from to label'"
        faults.append(_Fault(int(lines.numbers[is_known.argmin()]), cause))
    nodes = lines.where(is_node)
    edges = lines.where(is_edge)
    owners = is_heading.cumsum() - 1
    node_ids = _ids(words, nodes, 1, faults)
    end_ids = np.column_stack([_ids(words, edges, 1, faults), _ids(words, edges, 2, faults)])
    starts = np.append(is_node.cumsum()[is_heading], len(node_ids))
    places = _Places(node_ids, owners[is_node], starts)
    if (repeat := places.first_repeat()) is not None:
        cause = f"two nodes of one graph have the id {node_ids[repeat]}"
        faults.append(_Fault(int(nodes.numbers[repeat]), cause))
    if faults:
        raise source.error(*min(faults, key=lambda fault: fault.line))
    ends = places.find(end_ids, owners[is_edge])
    if (is_missing := ends < 0).any():
        edge, side = np.argwhere(is_missing)[0]
        cause = f"the edge names the node {end_ids[edge, side]}, which does not exist"
        raise source.error(int(edges.numbers[edge]), cause)

    arcs = Arcs.of_parallel_edges(ends, len(node_ids), False, _rests(words, edges, 3))
    return [
        from_arcs(labels, own if any(own.labels or ()) else own._replace(labels=None), directed=False)
        for labels, own in zip(cut_at(_rests(words, nodes, 2), starts), arcs.split(starts), strict=True)
    ]


def _rests(words: Words, lines: _Lines, n_before: int) -> tuple[str, ...]:
    """Each line without its first words."""
    return words.texts(lines.firsts + n_before, lines.n_words - n_before)


def _ids(words: Words, lines: _Lines, n_before: int, faults: list[_Fault]) -> Indices:
    """One word of each line, as a node's id. The first that is none is added to `faults`."""
    ids = words.plain_wholes(lines.firsts + n_before)
    odd = np.flatnonzero(ids == NOT_PLAIN)
    for k, text in zip(odd.tolist(), words.texts(lines.firsts[odd] + n_before, 1), strict=True):
        try:
            ids[k] = parse_whole(text, "a node's id")
        except InvalidValueError as error:
            faults.append(_Fault(int(lines.numbers[k]), str(error)))
            break
    return ids


class _Places:
    """Finds a node's place in the whole file from its graph and its id."""

    def __init__(self, ids: Indices, owners: Indices, starts: Indices) -> None:
        self._starts = starts
        shifts = ids - np.arange(len(ids))
        self._shifts = np.append(shifts, 0)[starts[:-1]]  # of each graph's first id from its place
        self._are_consecutive = np.array_equal(shifts, self._shifts[owners])
        if not self._are_consecutive:
            self._ids, ranks = np.unique(ids, return_inverse=True)
            self._keys, self._firsts = np.unique(owners * len(self._ids) + ranks, return_index=True)

    def first_repeat(self) -> int | None:
        """The first node that has the id of an earlier one in its graph."""
        if self._are_consecutive or len(self._firsts) == self._starts[-1]:
            return None
        is_first = np.zeros(self._starts[-1], bool)
        is_first[self._firsts] = True
        return int(is_first.argmin())

    def find(self, ids: Indices, owners: Indices) -> Indices:
        """`ids` has a row for each of `owners`. A node that does not exist gets -1."""
        owners = owners[:, None]
        if self._are_consecutive:
            places = ids - self._shifts[owners]
            exists = (self._starts[owners] <= places) & (places < self._starts[owners + 1])
            return np.where(exists, places, -1)
        ranks = self._ids[:-1].searchsorted(ids)
        keys = owners * len(self._ids) + ranks
        found = self._keys[:-1].searchsorted(keys)
        exists = (self._ids[ranks] == ids) & (self._keys[found] == keys)
        return np.where(exists, self._firsts[found], -1)
