"""The subset tree kernel."""

from __future__ import annotations

from typing import NamedTuple, Self

from kelpy import _simd
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees.tree_pair import TreePair
from kelpy._parameters import DECAY, FLAG, NAME, parameter
from kelpy._types import Indices, Matrix, Samples, Vector
from kelpy.kernels.parameters import registered
from kelpy.kernels.trees.base import TreeKernel
from kelpy.kernels.trees.walk import ColumnTrees, TreeEncoding
from kelpy.structures.flat.trees import FlatTrees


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


class SubsetTrees(TreeEncoding[SubsetCodebook]):
    """A node's key is its production."""

    positional = True
    most_nodes = 64_000

    def __init__(self, trees: FlatTrees, productions: Interner, lam: float, include_leaves: bool) -> None:
        keys = _simd.subset_tree.productions(trees.forest(), productions)
        super().__init__(trees, trees.forest(keys), SubsetCodebook(trees.vocabulary, productions))
        self.lam = lam
        self.include_leaves = include_leaves

    def try_fill(self, rows: Indices, block: ColumnTrees, out: Matrix) -> bool:
        return _simd.subset_tree.fill(self.forest, rows, block.block, out, self.lam, self.include_leaves)

    def evaluate(self, pairs: TreePair, other: Self) -> Vector:
        return _simd.subset_tree.paired(pairs, self.lam, self.include_leaves)
