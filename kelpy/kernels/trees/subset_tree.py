"""The subset tree kernel."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable
from typing import NamedTuple, Self

from kelpy import _simd
from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.support.budget import Budget, OverBudget
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_pair import TreePair
from kelpy._core.trees.wide.wide_walk import SubsetWalk
from kelpy._parameters import DECAY, FLAG, NAME, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy._wide import Wide
from kelpy.engine.affordable import Affordable
from kelpy.engine.encoding import Features, Sides
from kelpy.engine.threads import job
from kelpy.kernels.explaining.features import by_features, weighted_products
from kelpy.kernels.explaining.fragments import Productions, by_fragments, dual_class_scores
from kelpy.kernels.explaining.scores import LinearScore, Score
from kelpy.kernels.explaining.tree_nodes import linear_node_scores, walked_node_scores
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.explicit.feature_space import FeatureSpace
from kelpy.kernels.explicit.shortcut import through_features
from kelpy.kernels.parameters import registered
from kelpy.kernels.trees.base import TreeKernel
from kelpy.kernels.trees.fragments.features import FragmentFeatures
from kelpy.kernels.trees.fragments.space import FragmentSpace
from kelpy.kernels.trees.walk import ColumnTrees, TreeEncoding
from kelpy.structures.flat.trees import FlatTrees
from kelpy.structures.tree import Tree

# In nanoseconds. Most nodes cost little, since their subtrees are repeats.
FEATURE_COST = 2e6
NODE_COST = 250
NUMBERING_COST = 80  # of a node
QUERY_SHARE = 0.2  # of the training trees' cost, which queries pay again

WIDENING = 2  # of the blocks, for a large matrix of trees against themselves


class SubsetCodebook(NamedTuple):
    labels: Vocabulary
    productions: Interner  # of the tuples (children's labels..., label)


@registered("SubSetTreeKernel", spec="sstk")
class SubSetTreeKernel(TreeKernel[SubsetCodebook]):
    """Counts the fragments that two trees share, where a fragment keeps all of a node's children or none.

    ``K(s, t) = Σ Δ(x, y)``, over the nodes x of s and y of t

    ``Δ(x, y) = lam ∏ (1 + Δ(xᵢ, yᵢ))`` where x and y have equal labels, and so do their children

    A position at which either child is a leaf has the factor 1. This kernel suits constituency parses.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    lam : float in (0, 1], default 0.4
        The decay λ. A lower one gives large fragments less weight.
    include_leaves : bool, default True
        Whether two equal leaves count. Their Δ is then `lam`.

    References
    ----------
    Collins and Duffy (2001). Convolution kernels for natural language.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.SubSetTreeKernel(lam=1).value("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    4.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    lam: float = parameter(DECAY, default=0.4, key="lambda")
    include_leaves: bool = parameter(FLAG, default=True)

    def _encode(self, samples: Samples, codebook: SubsetCodebook | None) -> SubsetTrees:
        trees = FlatTrees.read(samples, self.representation, None if codebook is None else codebook.labels)
        productions = Interner(None if codebook is None else codebook.productions)
        return SubsetTrees(trees, productions, self.lam, self.include_leaves)

    def _by_fragments(self, first: Tree, second: Tree, exponent: int) -> Callable[[], Explanation]:
        return functools.partial(_shared_fragments, first, second, self.lam, self.include_leaves, exponent)

    def _explain_score(self, x: object, score: Score) -> Explanation:
        columns = score.columns
        row = self._encode([x], columns.codebook)
        subtrees = Subtrees(columns.forest, self.lam, self.include_leaves).numbers
        nodes = Productions(columns.keys, columns.trees.arities, subtrees)
        class_scores = dual_class_scores(score, subtrees)
        return by_fragments(self._tree(x), row, nodes, class_scores, walked_node_scores(row, score))

    def _explain_linear(self, x: object, score: LinearScore) -> Explanation:
        if not score.has_own_features:
            return super()._explain_linear(x, score)
        columns = score.columns
        tree = self._tree(x)
        space = columns.fragment_space()
        nodes = Productions(columns.keys, columns.trees.arities, space.subtrees.numbers)
        class_scores = functools.partial(space.class_scores, score.weights)
        node_scores = linear_node_scores(self, tree, self.representation, score)
        return by_fragments(tree, self._encode([x], columns.codebook), nodes, class_scores, node_scores)


def _shared_fragments(
    first: Tree, second: Tree, lam: float, include_leaves: bool, exponent: int
) -> Explanation:
    both = SubsetTrees(FlatTrees.read([first, second], None, None), Interner(), lam, include_leaves)
    with job(None):
        features = FeatureSpace(both).training
    shared, values = weighted_products(features.matrix[0], features.matrix[1], Wide([1], exponent))
    return by_features(shared, values, features.name)


class SubsetTrees(TreeEncoding[SubsetCodebook]):
    """A node's key is its production."""

    positional = True
    most_nodes = 64_000

    def __init__(self, trees: FlatTrees, productions: Interner, lam: float, include_leaves: bool) -> None:
        by_label = trees.forest()
        keys = _simd.subset_tree.productions(by_label, productions)
        forest = Forest(trees.starts, trees.arities, keys, twin=by_label)
        super().__init__(trees, forest, SubsetCodebook(trees.vocabulary, productions))
        self.keys = keys
        self.lam = lam
        self.include_leaves = include_leaves
        self.feature_cost = FEATURE_COST + NODE_COST * len(keys)
        self._features: Affordable[FragmentFeatures] = Affordable()

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        return _simd.subset_tree.fill(self.forest, rows, block.block, out, self.lam, self.include_leaves)

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        return _simd.subset_tree.paired(pairs, self.lam, self.include_leaves)

    def wide_walk(self, row: int, block: ColumnTrees) -> SubsetWalk:
        return SubsetWalk(self.forest, row, block.block, self.lam, self.include_leaves)

    def shortcut(self, columns: Self) -> Sides | None:
        sides = through_features(self, columns)
        if sides is None and columns is self and self.loads.sum() > WIDENING:
            wider = self._with_wider_blocks()
            return Sides(wider, wider)
        return sides

    def _with_wider_blocks(self) -> Self:
        """Groups of one production are small, so much of the walk is lookups, which a block shares.

        Its own loads stay as they are, since they also tell what the walk costs beside the features.
        """
        twin = copy.copy(self)
        twin.loads = self.loads / WIDENING
        twin.most_tile_load = self.most_tile_load / WIDENING**2
        return twin

    def query_cost(self, columns: Self) -> float:
        return self.feature_cost + QUERY_SHARE * columns.feature_cost

    def features(self, columns: Self, budget: float) -> Features | None:
        training = columns._features.within(budget, columns._training_features)
        if training is None:
            return None
        name = functools.partial(training.name, *columns.codebook)
        if columns is self:
            return training.of_training(name)
        try:
            steps = Budget(budget)
            subtrees = self._subtrees(steps, training.space.subtrees)
            return training.of_queries(self, subtrees, self.trees.starts, steps, name)
        except OverBudget:
            return None

    def fragment_space(self) -> FragmentSpace:
        """Of an encoding that has given its features."""
        training = self._features.within(math.inf, self._training_features)
        assert training is not None
        return training.space

    def _training_features(self, budget: float) -> FragmentFeatures | None:
        try:
            steps = Budget(budget)
            # A copy without the features, or they and this would form a cycle, which is freed only late.
            walk = copy.copy(self)
            walk._features = Affordable()
            return FragmentFeatures(walk, self._subtrees(steps, None), self.trees.starts, steps)
        except OverBudget:
            return None

    def _subtrees(self, steps: Budget, training: Subtrees | None) -> Subtrees:
        steps.charge(NUMBERING_COST * len(self.trees.labels))
        return Subtrees(self.forest, self.lam, self.include_leaves, training)
