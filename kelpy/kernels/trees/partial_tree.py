"""The partial tree kernel."""

from __future__ import annotations

import functools
from typing import Any, Self

from kelpy import _simd
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees import partial_pair
from kelpy._core.trees.tree_pair import TreePair
from kelpy._core.trees.wide.wide_walk import PartialWalk
from kelpy._parameters import DECAY, NAME, NON_NEGATIVE, OrNone, Whole, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.engine.encoding import Features
from kelpy.kernels.explicit.subsequences import within_budget
from kelpy.kernels.parameters import registered
from kelpy.kernels.trees import partial_features
from kelpy.kernels.trees.base import TreeKernel
from kelpy.kernels.trees.partial_rule import PartialRule
from kelpy.kernels.trees.walk import ColumnTrees, TreeEncoding
from kelpy.structures.flat.trees import FlatTrees

NO_LIMIT = 2**31 - 1  # more children than any node has


@registered("PartialTreeKernel", spec="ptk")
class PartialTreeKernel(TreeKernel[Any]):
    """Counts the fragments that two trees share, where a fragment may keep any of a node's children.

    ``K(s, t) = Σ Δ(x, y)``, over the nodes x of s and y of t that have equal labels

    ``Δ(x, y) = mu lam² terminal_factor`` if either node is a leaf, and otherwise

    ``Δ(x, y) = mu (lam² + Σ lam ** (gaps(I) + gaps(J)) ∏ Δ(x[Iₖ], y[Jₖ]))``

    I and J are equally long subsequences of the children, and gaps(I) counts the children that I skips
    between its first and its last. This kernel suits dependency parses and source code.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    lam : float in (0, 1], default 0.4
        The decay λ, for each child that is skipped.
    mu : float in (0, 1], default 0.4
        The decay μ, for each node of a fragment.
    terminal_factor : float of at least 0, default 1
        The weight of leaves. Above 1, it makes the matrix indefinite if a label occurs both on leaves and on
        inner nodes.
    max_length : int, optional
        The most children of one node that a fragment keeps. By default there is no limit.

    References
    ----------
    Moschitti (2006). Efficient convolution kernels for dependency and constituent syntactic trees.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.PartialTreeKernel(lam=1, mu=1).value("(NP a cat)", "(NP a black cat)")
    6.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    lam: float = parameter(DECAY, default=0.4, key="lambda")
    mu: float = parameter(DECAY, default=0.4)
    terminal_factor: float = parameter(NON_NEGATIVE, default=1)
    max_length: int | None = parameter(OrNone(Whole(1)), default=None, key="maxSubseqLeng")

    def _rule(self) -> PartialRule:
        return PartialRule(
            self.lam, self.mu, self.terminal_factor, min(self.max_length or NO_LIMIT, NO_LIMIT)
        )

    def _encode(self, samples: Samples, codebook: Any) -> TreeEncoding[Any]:
        return PartialTrees(FlatTrees.read(samples, self.representation, codebook), self._rule())


class PartialTrees(TreeEncoding[Vocabulary]):
    """A node's key is its label."""

    def __init__(self, trees: FlatTrees, rule: PartialRule) -> None:
        super().__init__(trees, trees.forest(), trees.vocabulary)
        self.rule = rule
        label = partial_features.indefinite_label(trees, rule)
        if label is None:
            self.feature_cost = partial_features.least_cost(trees)
        else:
            self.why_no_features = (
                f"terminal_factor is above 1 and the label {label!r} is both on a leaf and on an inner node, "
                "so the matrix can be indefinite"
            )

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        return _simd.partial_tree.fill(self.forest, rows, block.block, out, self.rule)

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        return partial_pair.paired(pairs, self.rule)

    def wide_walk(self, row: int, block: ColumnTrees) -> PartialWalk:
        return PartialWalk(self.forest, row, block.block, self.rule)

    def features(self, columns: Self, budget: float) -> Features | None:
        queries = None if self is columns else self.trees
        find = functools.partial(partial_features.features, columns.trees, queries, self.rule)
        return within_budget(find, self._least_costs(columns), budget)

    def query_cost(self, columns: Self) -> float:
        return sum(self._least_costs(columns))

    def _least_costs(self, columns: Self) -> list[float]:
        """The columns' features are found again, with the queries beside them, which may have any labels."""
        if self is columns:
            return [self.feature_cost]
        return [columns.feature_cost, partial_features.least_cost(self.trees)]
