"""A graph's edges in the form that it keeps them, and that the compiled searches read in place."""

from __future__ import annotations

import itertools
from typing import NamedTuple, TypeVar

import numpy as np

from kelpy._arrays import for_core
from kelpy._core.graphs.arcs import LabelClash, merged_arcs
from kelpy._errors import InvalidValueError
from kelpy._types import Indices, Numbers, Vector
from kelpy.structures.graph_arguments import joined_parallel_labels

NUMBER_BYTES = 4  # of a degree or a target

_Items = TypeVar("_Items", bytes, tuple[str, ...])


class Arcs(NamedTuple):
    """They are sorted by source and then by target. An undirected edge is two arcs."""

    degrees: bytes  # of int32: the number of arcs that leave each node
    targets: bytes  # of int32
    labels: tuple[str, ...] | None
    weights: bytes | None  # of float64

    @classmethod
    def of_edges(
        cls,
        ends: Indices,
        n_nodes: int,
        directed: bool,
        labels: tuple[str, ...] | None = None,
        weights: Vector | None = None,
    ) -> Arcs:
        """A repeated edge counts once, with its lowest weight."""
        if weights is not None:
            weights = for_core(weights) if (weights != 1).any() else None
        try:
            return cls(*merged_arcs(for_core(ends), n_nodes, directed, labels, weights))
        except LabelClash as clash:
            edge, one, other = clash.args
            raise InvalidValueError(f"edge {edge} has two labels, {one!r} and {other!r}") from None

    @classmethod
    def of_parallel_edges(
        cls, ends: Indices, n_nodes: int, directed: bool, labels: tuple[str, ...] | None
    ) -> Arcs:
        """A repeated edge counts once, with all its labels joined."""
        ends = for_core(ends)
        try:
            return cls(*merged_arcs(ends, n_nodes, directed, labels, None))
        except LabelClash:
            assert labels is not None
            return cls.of_edges(ends, n_nodes, directed, joined_parallel_labels(ends, labels, directed))

    def degree_array(self) -> Numbers:
        return np.frombuffer(self.degrees, np.int32)

    def target_array(self) -> Numbers:
        return np.frombuffer(self.targets, np.int32)

    def weight_array(self) -> Vector | None:
        return None if self.weights is None else np.frombuffer(self.weights)

    def is_symmetric(self) -> bool:
        """Whether every arc has its reverse, with the same label."""
        degrees = self.degree_array()
        reverses = np.empty((len(self.targets) // NUMBER_BYTES, 2), np.int64)
        reverses[:, 0] = self.target_array()
        reverses[:, 1] = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
        return self == Arcs.of_edges(reverses, len(degrees), True, self.labels, self.weight_array())

    def split(self, starts: Indices) -> list[Arcs]:
        """The unweighted arcs of each range of nodes, where none leads from one range to another."""
        ends_of_nodes = np.cumsum(self.degree_array(), dtype=np.int64)
        arc_starts = np.concatenate([[0], ends_of_nodes])[starts]
        first_nodes = np.repeat(starts[:-1].astype(np.int32), np.diff(arc_starts))
        degrees = cut_at(self.degrees, NUMBER_BYTES * starts)
        targets = cut_at((self.target_array() - first_nodes).tobytes(), NUMBER_BYTES * arc_starts)
        labels = itertools.repeat(None) if self.labels is None else cut_at(self.labels, arc_starts)
        return list(map(Arcs, degrees, targets, labels, itertools.repeat(None)))


def cut_at(items: _Items, starts: Indices) -> list[_Items]:
    return [items[start:stop] for start, stop in itertools.pairwise(starts.tolist())]
