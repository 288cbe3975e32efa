"""The subtree kernel's rows for a collection against itself, which are found on all the threads."""

import numpy as np

from kelpy._core.matrix.sparse import SparseRows
from kelpy._core.trees.shared_subtrees import N_SHARDS, SharedSubtrees
from kelpy._types import Csr, Vector
from kelpy.engine.threads import parallel_map
from kelpy.engine.tiles import cut
from kelpy.kernels.features import SharedRows, counted
from kelpy.structures.flat.ranges import stack_rows
from kelpy.structures.flat.trees import FlatTrees

FEWEST_NODES = 30_000  # fewer are numbered in about a millisecond, by one thread
MOST_NODES = 2**30
NODES_OF_A_PART = 20_000
MOST_PARTS = 256


def shared_rows(trees: FlatTrees, lam: float, include_leaves: bool) -> SharedRows | None:
    """None where the plain numbering must do: for few nodes, or if two subtrees had one hash."""
    n_nodes = len(trees.labels)
    if not FEWEST_NODES <= n_nodes < MOST_NODES:
        return None
    parts = cut(trees.sizes / max(NODES_OF_A_PART, n_nodes / MOST_PARTS))
    subtrees = SharedSubtrees(trees.forest(), np.array([0, *(part.stop for part in parts)], np.int64))

    def rows_of(k: int) -> tuple[Csr, Vector] | None:
        if (found := subtrees.features(k, lam, include_leaves)) is None:
            return None
        numbers, weights = found
        starts = trees.starts[parts[k].start : parts[k].stop + 1]
        starts = starts - starts[0]
        sizes = trees.sizes[parts[k]]
        private = np.zeros(len(sizes))
        squares = np.where(numbers < 0, weights * weights, 0)
        has_nodes = sizes > 0  # reduceat would give an empty tree the next one's first node
        private[has_nodes] = np.add.reduceat(squares, starts[:-1][has_nodes])
        return counted(starts, numbers, weights), private

    parallel_map(subtrees.deal, range(len(parts)))
    parallel_map(subtrees.merge, range(N_SHARDS))
    pieces = [piece for piece in parallel_map(rows_of, range(len(parts))) if piece is not None]
    if len(pieces) < len(parts):
        return None
    rows = stack_rows([rows for rows, _ in pieces])
    return SharedRows(SparseRows(*rows), np.concatenate([private for _, private in pieces]))
