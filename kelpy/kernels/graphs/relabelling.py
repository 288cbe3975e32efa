"""The rounds of Weisfeiler-Lehman relabelling, and the counts of their labels.

A label of round 0 is numbered as the tuple (FIRST_ROUND, the node's label). A later one is the node's label
of the round before, and then its neighbours', each followed by its edge's label if those count.
"""

import functools
import itertools

import numpy as np

from kelpy._core.graphs import weisfeiler_lehman
from kelpy._core.support.interner import Interner
from kelpy._memory import require_memory
from kelpy._types import Csr, Indices, Numbers
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.features import SharedRows, counted, without_private
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.structures.flat.graphs import FlatGraphs
from kelpy.structures.flat.ranges import lengths_of, stack_rows, starts_of

FIRST_ROUND = -1
BYTES_FOR_A_LABEL = 60
SIZE_FOR_A_THREAD = 200_000  # nodes and arcs that it takes on at a time
LONGEST_NAME = 80


def require_room(graphs: FlatGraphs, n_iter: int) -> None:
    n = len(graphs.labels)
    size = float(BYTES_FOR_A_LABEL) * n * (n_iter + 1)
    require_memory(size, f"{n_iter} rounds on {n:,} nodes", "pass a lower n_iter")


def all_counts(graphs: FlatGraphs, n_iter: int, features: Interner) -> Csr:
    """Each graph's counts of the labels, which are added to `features`."""
    return _counts(graphs, _rounds(graphs, n_iter, features, retire=False))


def shared_counts(graphs: FlatGraphs, n_iter: int) -> SharedRows:
    """A node that is alone with its label stays so, and needs no more rounds. In large graphs, most are."""
    rounds = _rounds(graphs, n_iter, Interner(), retire=True)
    n_rounds_alone = np.count_nonzero(rounds < 0, axis=0)
    private = lengths_of(starts_of(n_rounds_alone)[graphs.starts])
    return without_private(_counts(graphs, rounds), private.astype(float))


def _rounds(graphs: FlatGraphs, n_iter: int, features: Interner, retire: bool) -> Numbers:
    """Each node's label in each round. `retire` gives a lone node a negative one, its own for good."""
    rounds = np.empty((n_iter + 1, len(graphs.labels)), np.int32)
    if not rounds.size:
        return rounds
    rounds[0] = _first_labels(graphs, features)
    for before, after in itertools.pairwise(rounds):
        first_new = len(features)
        active = np.flatnonzero(before >= 0)
        found = parallel_map(functools.partial(_neighbourhoods, graphs, before), _parts(graphs))
        labels = np.concatenate([features.add_all(words, starts) for words, starts in found])
        if retire:
            new = labels - first_new
            is_alone = np.bincount(new)[new] == 1
            labels[is_alone] = -1 - active[is_alone]
        after[:] = before
        after[active] = labels
    return rounds


def _first_labels(graphs: FlatGraphs, features: Interner) -> Numbers:
    used = np.flatnonzero(np.bincount(graphs.labels))
    tuples = np.column_stack([np.full(len(used), FIRST_ROUND), used]).astype(np.int32)
    numbers = np.empty(used[-1] + 1, np.int32)
    numbers[used] = features.add_all(tuples.ravel(), np.arange(0, tuples.size + 1, 2, dtype=np.int64))
    return numbers[graphs.labels]


def _parts(graphs: FlatGraphs) -> list[slice]:
    return cut(graphs.sizes / SIZE_FOR_A_THREAD)


def _neighbourhoods(graphs: FlatGraphs, labels: Numbers, part: slice) -> tuple[Numbers, Indices]:
    return weisfeiler_lehman.neighbourhoods(graphs.rows, part.start, part.stop, labels)


def _counts(graphs: FlatGraphs, rounds: Numbers) -> Csr:
    def count(part: slice) -> Csr:
        starts = graphs.starts[part.start : part.stop + 1]
        node_by_node = rounds[:, starts[0] : starts[-1]].T.ravel()
        return counted((starts - starts[0]) * len(rounds), node_by_node)

    return stack_rows(parallel_map(count, _parts(graphs)))


def label_name(numbering: Numbering, with_edge_labels: bool, feature: int) -> str:
    """The round, and the start of the tree that a label stands for."""
    text = ""
    pending: list[int | str] = [feature]  # labels to spell out and plain text, the next one last
    while pending and len(text) < LONGEST_NAME:
        item = pending.pop()
        if isinstance(item, str):
            text += item
            continue
        text += _origin(numbering, item)[1]
        pending += reversed(_neighbours_of(numbering, with_edge_labels, item))
    if pending:
        text += "..."
    return f"round {_origin(numbering, feature)[0]}: {text}"


def _origin(numbering: Numbering, feature: int) -> tuple[int, str]:
    """A label's round, and the label that its node began with."""
    n_rounds = 0
    earlier, *rest = numbering.features.lookup(feature)
    while earlier != FIRST_ROUND:
        earlier, *rest = numbering.features.lookup(earlier)
        n_rounds += 1
    return n_rounds, numbering.label(rest[0])


def _neighbours_of(numbering: Numbering, with_edge_labels: bool, feature: int) -> list[int | str]:
    """The neighbours' labels, between brackets."""
    earlier, *words = numbering.features.lookup(feature)
    if earlier == FIRST_ROUND or not words:
        return []
    neighbours = words[::2] if with_edge_labels else words
    items: list[int | str] = []
    for k, neighbour in enumerate(neighbours):
        edge = f"{numbering.label(words[2 * k + 1])}:" if with_edge_labels else ""
        items += [f" {edge}" if k else f"({edge}", neighbour]
    return [*items, ")"]
