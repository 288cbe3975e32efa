"""What the tree kernels share: each explains its value by pairs of nodes, and a score by nodes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from kelpy._errors import SampleFault
from kelpy._types import Vector
from kelpy.engine.encoding import Codebook
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.scores import LinearScore, Score
from kelpy.kernels.explaining.tree_nodes import by_nodes, linear_node_scores, walked_node_scores
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.trees.walk import NodeDeltas, TreeEncoding
from kelpy.structures.examples import select
from kelpy.structures.flat.trees import TREE
from kelpy.structures.tree import Tree, short_brackets

SUBTREE_WIDTH = 44  # characters, so that a contribution fits a line

# Among the trees [x, y], the pairs (x, y), (x, x) and (y, y).
PAIR_ROWS = np.array([0, 0, 1], np.int64)
PAIR_COLUMNS = np.array([1, 0, 1], np.int64)


class TreeKernel(Kernel[Codebook]):
    representation: str | None

    _structure = TREE

    def _one_pair(self, x: object, y: object, with_norms: bool) -> Vector:
        """Both trees share one encoding."""
        try:
            both = self._encode([x, y], None)
        except SampleFault:
            both = None
        if both is None:
            return super()._one_pair(x, y, with_norms)  # its error names the side
        if with_norms:
            return both.paired(PAIR_ROWS, both, PAIR_COLUMNS)
        return both.paired(PAIR_ROWS[:1], both, PAIR_COLUMNS[:1])

    def _node_deltas(self, x: object, y: object, exponent: int) -> NodeDeltas:
        columns = self._encode([y], None)
        rows = self._encode([x], columns.codebook)
        assert isinstance(rows, TreeEncoding) and isinstance(columns, TreeEncoding)
        return rows.node_deltas(columns, exponent)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        first, second = select([x, y], self.representation, TREE)
        ours = list(first.subtrees())
        theirs = list(second.subtrees())
        row_nodes, column_nodes, deltas = self._node_deltas(x, y, exponent)

        def describe(k: int) -> tuple[str, tuple[int, int]]:
            a = int(row_nodes[k])
            b = int(column_nodes[k])
            texts = [short_brackets(subtree, SUBTREE_WIDTH) for subtree in (ours[a], theirs[b])]
            return "  ~  ".join(texts), (a, b)

        our_weights = np.bincount(row_nodes, deltas, len(ours)).astype(float)
        their_weights = np.bincount(column_nodes, deltas, len(theirs)).astype(float)
        regroup = self._by_fragments(first, second, exponent)
        return Explanation(deltas, describe, (first, second), (our_weights, their_weights), regroup)

    def _by_fragments(self, first: Tree, second: Tree, exponent: int) -> Callable[[], Explanation] | None:
        """A function that splits the same value by fragments, for a kernel that can."""
        return None

    def _explain_score(self, x: object, score: Score) -> Explanation:
        return by_nodes(self._tree(x), self._node_scores(x, score))

    def _explain_linear(self, x: object, score: LinearScore) -> Explanation:
        tree = self._tree(x)
        return by_nodes(tree, linear_node_scores(self, tree, self.representation, score))

    def _node_scores(self, x: object, score: Score) -> Vector:
        row = self._encode([x], score.columns.codebook)
        assert isinstance(row, TreeEncoding)
        return walked_node_scores(row, score)

    def _tree(self, sample: object) -> Tree:
        return select([sample], self.representation, TREE)[0]
