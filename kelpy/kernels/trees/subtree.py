"""The subtree kernel, whose features are the distinct complete subtrees."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kelpy._core.matrix.sparse import SparseRows
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees import subtree
from kelpy._core.trees.tree_pair import TreePair
from kelpy._parameters import DECAY, FLAG, NAME, parameter
from kelpy._types import Numbers, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import span
from kelpy.engine.threads import Once
from kelpy.kernels.explaining.features import weighted_products
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.features import SharedRows, SparseEncoding, WholeRows, counted, without_private
from kelpy.kernels.parameters import registered
from kelpy.kernels.trees.base import TreeKernel
from kelpy.kernels.trees.shared_subtrees import shared_rows
from kelpy.kernels.trees.walk import NodeDeltas
from kelpy.structures.flat.trees import FlatTrees

LONGEST_NAME = 200  # characters


class SubtreeCodebook(NamedTuple):
    labels: Vocabulary
    subtrees: Interner  # of the tuples (children..., label)

    def name(self, number: int) -> str:
        """The subtree in brackets, or its start."""
        pieces: list[str] = []
        length = 0
        pending: list[int | None] = [number]  # the next one last; None closes a bracket
        while pending and length < LONGEST_NAME:
            node = pending.pop()
            if node is None:
                pieces.append(")")
            else:
                *children, label = self.subtrees.lookup(node)
                pieces.append(
                    f" ({self.labels.lookup(label)}" if children else f" {self.labels.lookup(label)}"
                )
                if children:
                    pending += [None, *reversed(children)]
            length += len(pieces[-1])
        return "".join([*pieces, "..." if pending else ""]).lstrip(" ")


# Trees that meet only each other need no full numbering, so it is made when other trees ask for it.
LazyCodebook = Callable[[], SubtreeCodebook]


class _Nodes(NamedTuple):
    trees: FlatTrees
    subtrees: Numbers  # each node's
    weights: Vector  # √Δ of each node with itself
    codebook: SubtreeCodebook


@registered("SubTreeKernel", spec="stk")
class SubTreeKernel(TreeKernel[LazyCodebook]):
    """Counts the complete subtrees that two trees share. It is the strictest of the tree kernels.

    ``K(s, t) = Σ Δ(x, y)``, over the nodes x of s and y of t

    ``Δ(x, y) = lam ** m`` where the subtrees under x and y are identical, and have m nodes besides leaves

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    lam : float in (0, 1], default 0.4
        The decay λ. A lower one gives large subtrees less weight.
    include_leaves : bool, default True
        Whether two equal leaves count. Their Δ is then `lam`.

    References
    ----------
    Vishwanathan and Smola (2003). Fast kernels for string and tree matching.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SubTreeKernel(lam=1).value("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    2.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    lam: float = parameter(DECAY, default=0.4, key="lambda")
    include_leaves: bool = parameter(FLAG, default=True)

    def _nodes(self, trees: FlatTrees, known: SubtreeCodebook | None) -> _Nodes:
        subtrees = Interner(None if known is None else known.subtrees)
        numbers, weights = subtree.features(trees.forest(), subtrees, self.lam, self.include_leaves)
        return _Nodes(trees, numbers, weights, SubtreeCodebook(trees.vocabulary, subtrees))

    def _encode(self, samples: Samples, codebook: LazyCodebook | None) -> SparseEncoding[LazyCodebook]:
        known = None if codebook is None else codebook()
        trees = FlatTrees.read(samples, self.representation, None if known is None else known.labels)

        def number_all() -> tuple[WholeRows, SubtreeCodebook]:
            nodes = self._nodes(trees, known)
            rows = SparseRows(*counted(trees.starts, nodes.subtrees, nodes.weights))
            return WholeRows(rows, len(nodes.codebook.subtrees)), nodes.codebook

        def whole() -> WholeRows:
            return numbered()[0]

        def own_codebook() -> SubtreeCodebook:
            return numbered()[1]

        def shared() -> SharedRows:
            found = shared_rows(trees, self.lam, self.include_leaves) if known is None else None
            return found or without_private(whole().rows)

        numbered = Once(number_all)
        return SparseEncoding(
            own_codebook, trees.sizes, whole, Once(shared, threaded=True), lambda k: own_codebook().name(k)
        )

    def _node_deltas(self, x: object, y: object, exponent: int) -> NodeDeltas:
        nodes = self._nodes(FlatTrees.read([x, y], self.representation, None), None)
        forest = nodes.trees.forest(nodes.subtrees)
        ours, theirs = TreePair(forest, span(0, 1), forest, span(1, 2)).matches()
        weights = Wide(nodes.weights[ours])
        return NodeDeltas(ours, theirs - nodes.trees.starts[1], (weights * weights).floats(-exponent))

    def _node_scores(self, x: object, score: Score) -> Vector:
        """A subtree's part of the score is shared out among its occurrences."""
        columns = score.columns
        ours = self._encode([x], columns.codebook).features(columns, math.inf)
        assert ours is not None
        theirs = columns.features(columns, math.inf)
        features, values = weighted_products(ours.matrix, theirs.matrix, score.weights)
        of_subtrees = dict(zip(features.tolist(), values.tolist(), strict=True))
        known = columns.codebook()
        tree = FlatTrees.read([x], self.representation, known.labels)
        subtrees = self._nodes(tree, known).subtrees.tolist()
        n_occurrences = Counter(subtrees)
        return np.array([of_subtrees.get(own, 0.0) / n_occurrences[own] for own in subtrees])
