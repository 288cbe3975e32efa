"""The tree kernels. Each is the sum of Δ(x, y) over all the nodes x and y of the two trees."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from kelpy import _checks
from kelpy._core.matrix.sparse import add_up
from kelpy._core.support.interner import Interner
from kelpy._core.trees import subtree
from kelpy._core.trees.tree_pair import TreePair
from kelpy._types import Indices, Numbers, Samples, Vector
from kelpy.engine.encoding import span
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.features import SparseFeatures
from kelpy.kernels.trees.similarity import NodeSimilarity
from kelpy.kernels.trees.smoothing import SmoothedTrees
from kelpy.kernels.trees.walk import TREE, FlatTrees, PartialRule, PartialTrees, SubsetTrees
from kelpy.structures.examples import select
from kelpy.structures.tree import abridged


class TreeKernel(Kernel):
    representation: str | None

    def _read(self, samples: Samples, reference: Any) -> FlatTrees:
        return FlatTrees.read(
            samples, self.representation, None if reference is None else reference.trees.vocabulary
        )

    def _node_deltas(self, x: Any, y: Any) -> tuple[Indices, Vector]:
        columns: Any = self._encode([y], None)
        rows: Any = self._encode([x], columns)
        return rows.node_deltas(columns)

    def _explain(self, x: Any, y: Any) -> Explanation:
        first, second = select([x, y], self.representation, TREE)
        nodes, deltas = self._node_deltas(x, y)
        ours, theirs = list(first.subtrees()), list(second.subtrees())

        def describe(k: int) -> tuple[str, tuple[int, int]]:
            a, b = nodes[:, k].tolist()
            return f"{abridged(ours[a], 44)}  ~  {abridged(theirs[b], 44)}", (a, b)

        weights = np.bincount(nodes[0], deltas, len(ours)), np.bincount(nodes[1], deltas, len(theirs))
        return Explanation(
            deltas, describe, (first, second), (weights[0].astype(float), weights[1].astype(float))
        )


class _FragmentKernel(TreeKernel):
    def __init__(
        self, representation: str | None = None, *, lam: float = 0.4, include_leaves: bool = True
    ) -> None:
        self.representation, self.lam, self.include_leaves = representation, lam, include_leaves

    def _rule(self) -> tuple[float, bool]:
        return _checks.decay("lam", self.lam), _checks.flag("include_leaves", self.include_leaves)


class SubTreeKernel(_FragmentKernel):
    """``Δ = lam ** m`` for identical complete subtrees of m non-leaf nodes (Vishwanathan and Smola 2003).

    Two equal leaves give `lam`, or 0 without `include_leaves`.
    """

    _spec_type = "stk"

    def _subtrees(self, samples: Samples, numbering: Any) -> tuple[FlatTrees, Numbers, Vector, Any]:
        rule, (labels, subtrees) = self._rule(), numbering or (None, None)
        trees, subtrees = FlatTrees.read(samples, self.representation, labels), Interner(subtrees)
        return trees, *subtree.features(trees.forest(), subtrees, *rule), (trees.vocabulary, subtrees)

    def _encode(self, samples: Samples, reference: Any) -> SparseFeatures:
        trees, numbers, weights, numbering = self._subtrees(samples, getattr(reference, "numbering", None))
        return SparseFeatures(add_up(trees.starts, numbers, weights), len(numbering[1]), numbering)

    def _node_deltas(self, x: Any, y: Any) -> tuple[Indices, Vector]:
        trees, numbers, weights, _ = self._subtrees([x, y], None)
        forest = trees.forest(numbers)
        nodes = TreePair(forest, span(0, 1), forest, span(1, 2)).matches()
        return nodes - trees.starts[:2, None], weights[nodes[0]] ** 2


class SubSetTreeKernel(_FragmentKernel):
    """``Δ = lam ∏ (1 + Δ(xᵢ, yᵢ))`` for equal productions (Collins and Duffy 2001).

    A leaf child contributes the factor 1. Two equal leaves give `lam`, or 0 without `include_leaves`.
    """

    _spec_type = "sstk"

    def _encode(self, samples: Samples, reference: Any) -> SubsetTrees:
        rule = self._rule()
        return SubsetTrees(self._read(samples, reference), reference, *rule)


class PartialTreeKernel(TreeKernel):
    """``Δ = mu (lam² + Σ lam^gaps ∏ Δ(children))`` for equal labels (Moschitti 2006).

    The sum is over pairs of equally long child subsequences, of up to `max_length` children. Where either
    node is a leaf, ``Δ = mu lam² terminal_factor``. A `terminal_factor` above 1 makes the matrix indefinite
    when a label occurs both on leaves and on inner nodes.
    """

    _spec_type = "ptk"

    def __init__(
        self,
        representation: str | None = None,
        *,
        lam: float = 0.4,
        mu: float = 0.4,
        terminal_factor: float = 1,
        max_length: int | None = None,
    ) -> None:
        self.representation, self.lam, self.mu = representation, lam, mu
        self.terminal_factor, self.max_length = terminal_factor, max_length

    def _rule(self) -> PartialRule:
        return (
            _checks.decay("lam", self.lam),
            _checks.decay("mu", self.mu),
            _checks.real("terminal_factor", self.terminal_factor, 0),
            _checks.length_limit("max_length", self.max_length),
        )

    def _encode(self, samples: Samples, reference: Any) -> PartialTrees | SmoothedTrees:
        rule = self._rule()
        return PartialTrees(self._read(samples, reference), rule)


class SmoothedPartialTreeKernel(PartialTreeKernel):
    """The partial tree kernel's Δ for any two nodes, times their similarity σ (Croce et al. 2011).

    `similarity` is one of kelpy's, or a symmetric function of two labels; None is `ExactSimilarity()`.
    Equal labels have σ = 1, and σ below `threshold` counts as 0, which can make the matrix slightly
    indefinite.
    """

    _spec_type = "sptk"
    _spec_defaults: ClassVar[Mapping[str, Any]] = {"max_length": 20}

    def __init__(
        self,
        representation: str | None = None,
        *,
        similarity: NodeSimilarity | Callable[[str, str], float] | None = None,
        lam: float = 0.4,
        mu: float = 0.4,
        terminal_factor: float = 1,
        max_length: int | None = None,
        threshold: float = 0.01,
    ) -> None:
        super().__init__(
            representation, lam=lam, mu=mu, terminal_factor=terminal_factor, max_length=max_length
        )
        self.similarity, self.threshold = similarity, threshold

    def _encode(self, samples: Samples, reference: Any) -> SmoothedTrees:
        rule, threshold = self._rule(), _checks.real("threshold", self.threshold, 0, 1)
        return SmoothedTrees(self._read(samples, reference), reference, rule, self.similarity, threshold)
