"""The graph kernels. Both are dot products of explicit counts."""

from __future__ import annotations

from typing import Any, Self

from kelpy import _checks
from kelpy._types import Samples
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.features import SparseFeatures
from kelpy.kernels.graphs.weisfeiler_lehman import (
    FlatGraphs,
    Numbering,
    WeisfeilerLehmanFeatures,
    path_counts,
    path_text,
    subtree_text,
)
from kelpy.kernels.parameters import Parameterized
from kelpy.kernels.transformer import Transformer
from kelpy.structures.collection import as_samples


class GraphKernel(Kernel):
    def _features(self, samples: Samples, known: Numbering | None) -> SparseFeatures:
        raise NotImplementedError

    def _feature_text(self, feature: int, numbering: Numbering) -> str:
        raise NotImplementedError

    def _encode(self, samples: Samples, reference: Any) -> SparseFeatures:
        return self._features(samples, None if reference is None else reference.numbering)

    def _explain(self, x: Any, y: Any) -> Explanation:
        theirs, kernel = self._encode([y], None), type(self)(**self.get_params())
        ours = self._encode([x], theirs)
        return ours.shared_with(theirs, lambda feature: kernel._feature_text(feature, ours.numbering))


class ShortestPathKernel(GraphKernel):
    """Compares the shortest paths between all ordered pairs of nodes (Borgwardt and Kriegel 2005).

    With `lengths` "match", two paths count 1 if their ends' labels and their lengths are equal; with
    "product", equal labels count the product of the lengths. A weighted length has nine significant digits.
    """

    _spec_type, _not_in_kelp = "shortestPath", ("lengths",)

    def __init__(self, representation: str | None = None, *, lengths: str = "match") -> None:
        self.representation, self.lengths = representation, lengths

    def _features(self, samples: Samples, known: Numbering | None) -> SparseFeatures:
        numbering = Numbering.after(known)
        product = _checks.choice("lengths", self.lengths, ("match", "product")) == "product"
        graphs = FlatGraphs.read(samples, self.representation, numbering.labels)
        rows = path_counts(graphs, product, numbering.features)
        return SparseFeatures(rows, len(numbering.features), numbering)

    def _feature_text(self, feature: int, numbering: Numbering) -> str:
        return path_text(feature, numbering)


class WeisfeilerLehmanKernel(GraphKernel):
    """Counts the equal labels in rounds 0 to `n_iter` of relabelling (Shervashidze et al. 2011).

    A round replaces each label by one for (the label, the sorted labels of its out-neighbours), where
    each neighbour comes with its edge's label if `edge_labels`.
    """

    _spec_type = "wl"

    def __init__(
        self, representation: str | None = None, *, n_iter: int = 5, edge_labels: bool = False
    ) -> None:
        self.representation, self.n_iter, self.edge_labels = representation, n_iter, edge_labels

    def _features(self, samples: Samples, known: Numbering | None) -> SparseFeatures:
        numbering = Numbering.after(known)
        n_iter, labelled = (
            _checks.whole("n_iter", self.n_iter, 0),
            _checks.flag("edge_labels", self.edge_labels),
        )
        graphs = FlatGraphs.read(samples, self.representation, numbering.labels, with_edge_labels=labelled)
        return WeisfeilerLehmanFeatures(graphs, n_iter, numbering, known is not None)

    def _feature_text(self, feature: int, numbering: Numbering) -> str:
        return subtree_text(feature, numbering, bool(self.edge_labels))


class WLSubtreeMapper(Transformer, Parameterized):
    """The Weisfeiler-Lehman kernel's features, as a CSR matrix: a scikit-learn transformer of graphs."""

    def __init__(
        self, representation: str | None = None, *, n_iter: int = 5, edge_labels: bool = False
    ) -> None:
        self.representation, self.n_iter, self.edge_labels = representation, n_iter, edge_labels

    def fit(self, X: Any, y: Any = None) -> Self:
        """Give a column to each label that X has in any round."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform` in one pass."""
        kernel = WeisfeilerLehmanKernel(self.representation, n_iter=self.n_iter, edge_labels=self.edge_labels)
        with job(None):
            encoding = kernel._features(as_samples(X), None)
            self._fit = kernel, encoding.numbering
        return encoding.features()

    def transform(self, X: Any) -> Any:
        """Each graph's counts, without the labels that `fit` never saw."""
        kernel, numbering = self._fitted()
        with job(None):
            return kernel._features(as_samples(X), numbering).features()[:, : self._n_features_out()]

    def _n_features_out(self) -> int:
        return len(self._fitted()[1].features)

    def _why_no_spec(self) -> str:
        return "it is not a kernel; WeisfeilerLehmanKernel has one"
