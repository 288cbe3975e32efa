"""The smoothed partial tree kernel."""

from __future__ import annotations

from collections.abc import Callable

from kelpy._parameters import DECAY, NAME, NON_NEGATIVE, Interval, OrNone, Whole, parameter
from kelpy._types import Samples
from kelpy.kernels.parameters import registered
from kelpy.kernels.trees.partial_tree import PartialTreeKernel
from kelpy.kernels.trees.smoothed.contextual import ContextualScores, ContextualTrees
from kelpy.kernels.trees.smoothed.encoding import SmoothedCodebook, SmoothedTrees
from kelpy.kernels.trees.smoothed.function_scores import FunctionScores
from kelpy.kernels.trees.smoothed.similarity import (
    NODE_SIMILARITY,
    ContextualSimilarity,
    ExactSimilarity,
    NodeSimilarity,
)
from kelpy.kernels.trees.smoothed.tables import Scores
from kelpy.kernels.trees.smoothed.vector_scores import VectorScores
from kelpy.structures.flat.trees import FlatTrees

KELPS_MAX_LENGTH = 20


@registered("SmoothedPartialTreeKernel", spec="sptk")
class SmoothedPartialTreeKernel(PartialTreeKernel):
    """The partial tree kernel in which similar labels match too, such as "car" and "truck".

    ``Δ(x, y) = σ(x, y)`` times the Δ of `PartialTreeKernel`, for any two nodes

    Equal labels have σ = 1, except for words under `ContextualSimilarity`.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    similarity : node similarity or callable, optional
        `LexicalSimilarity`, `ContextualSimilarity`, `CompositionalSimilarity` or `ExactSimilarity` gives σ.
        So does a symmetric function of two different labels. By default σ is 0 for those.
    lam, mu, terminal_factor, max_length
        As in `PartialTreeKernel`.
    threshold : float in [0, 1], default 0.01
        A lower σ counts as 0, which can make the matrix slightly indefinite.

    References
    ----------
    Croce, Moschitti and Basili (2011). Structured lexical similarity via convolution kernels on dependency
    trees.

    Examples
    --------
    >>> import kelpy
    >>> vectors = kelpy.WordVectors(["car", "truck"], [[1, 0], [3, 4]])
    >>> kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.LexicalSimilarity(vectors), lam=1, mu=1)
    >>> round(kernel.value("(N car)", "(N truck)"), 3)
    2.2
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    similarity: NodeSimilarity | Callable[[str, str], float] | None = parameter(
        NODE_SIMILARITY, default=None, key="nodeSimilarity"
    )
    lam: float = parameter(DECAY, default=0.4, key="lambda")
    mu: float = parameter(DECAY, default=0.4)
    terminal_factor: float = parameter(NON_NEGATIVE, default=1)
    max_length: int | None = parameter(
        OrNone(Whole(1)), default=None, key="maxSubseqLeng", spec_default=KELPS_MAX_LENGTH
    )
    threshold: float = parameter(Interval(0, 1), default=0.01, key="similarityThreshold")

    def _encode(self, samples: Samples, codebook: SmoothedCodebook | None) -> SmoothedTrees:
        known = None if codebook is None else codebook.trees.vocabulary
        is_contextual = isinstance(self.similarity, ContextualSimilarity)
        read = FlatTrees.read_with_vectors if is_contextual else FlatTrees.read
        trees = read(samples, self.representation, known)
        scores = self._first_scores(trees) if codebook is None else codebook.scores.extended(trees)
        encoding = ContextualTrees if is_contextual else SmoothedTrees
        return encoding(trees, scores, codebook, self._rule(), self.threshold)

    def _first_scores(self, trees: FlatTrees) -> Scores:
        similarity = ExactSimilarity() if self.similarity is None else self.similarity
        if isinstance(similarity, ContextualSimilarity):
            return ContextualScores(trees, similarity.same_pos)
        if isinstance(similarity, NodeSimilarity):
            return VectorScores(trees, similarity)
        return FunctionScores.of(trees, similarity)
