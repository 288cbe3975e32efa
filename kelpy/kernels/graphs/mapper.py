"""The Weisfeiler-Lehman kernel's features, as a scikit-learn transformer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidValueError
from kelpy._parameters import FLAG, NAME, Whole, parameter
from kelpy._types import SampleCollection
from kelpy.engine.threads import job
from kelpy.kernels.features import as_matrix
from kelpy.kernels.graphs import relabelling
from kelpy.kernels.graphs.numbering import Numbering
from kelpy.kernels.graphs.weisfeiler_lehman import WeisfeilerLehmanKernel
from kelpy.kernels.output import framed
from kelpy.kernels.parameters import Parameterized, registered
from kelpy.kernels.transformer import Transformer
from kelpy.structures.collection import as_samples
from kelpy.structures.flat.graphs import FlatGraphs

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@registered("WLSubtreeMapper")
class WLSubtreeMapper(Transformer, Parameterized):
    """Turns graphs into the counts whose dot product is `WeisfeilerLehmanKernel`.

    It is a scikit-learn transformer.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.
    n_iter : int of at least 0, default 5
        The number of rounds of relabelling.
    edge_labels : bool, default False
        Whether each neighbour comes with the label of the edge to it.

    Examples
    --------
    >>> import kelpy
    >>> ether = kelpy.Graph([(0, 1), (1, 2)], ["C", "O", "C"])
    >>> kelpy.WLSubtreeMapper(n_iter=1).fit_transform([ether]).toarray()
    array([[2., 1., 2., 1.]])
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)
    n_iter: int = parameter(Whole(0), default=5)
    edge_labels: bool = parameter(FLAG, default=False)

    _why_no_spec = "it is not a kernel; WeisfeilerLehmanKernel has one"

    def fit(self, X: SampleCollection, y: object = None) -> Self:
        """Give a column to each label that X has in any round.

        Parameters
        ----------
        X : collection of graphs
            The training graphs.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy
        >>> mapper = kelpy.WLSubtreeMapper(n_iter=2).fit([kelpy.Graph([(0, 1)], "CO")])
        >>> len(mapper.get_feature_names_out())
        6
        """
        self.fit_transform(X)
        return self

    @framed
    def fit_transform(self, X: SampleCollection, y: object = None) -> csr_matrix:
        """Do `fit` and `transform` in one pass.

        Parameters
        ----------
        X : collection of graphs
            The training graphs.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        scipy.sparse.csr_matrix

        Examples
        --------
        >>> import kelpy
        >>> kelpy.WLSubtreeMapper(n_iter=0).fit_transform([kelpy.Graph([], "CCO")]).toarray()
        array([[2., 1.]])
        """
        kernel = WeisfeilerLehmanKernel(self.representation, n_iter=self.n_iter, edge_labels=self.edge_labels)
        numbering = Numbering.after(None)
        with job(None):
            checked = kernel._checked()
            rows = relabelling.all_counts(
                _read(checked, X, numbering.labels), checked.n_iter, numbering.features
            )
        self._fit = kernel, numbering
        return as_matrix(rows, len(numbering.features), len(numbering.features)).sorted_indices()

    @framed
    def transform(self, X: SampleCollection) -> csr_matrix:
        """Count each graph's labels, leaving out the ones that `fit` never saw.

        Parameters
        ----------
        X : collection of graphs
            Any graphs.

        Returns
        -------
        scipy.sparse.csr_matrix

        Examples
        --------
        >>> import kelpy
        >>> mapper = kelpy.WLSubtreeMapper(n_iter=0).fit([kelpy.Graph([], "CO")])
        >>> mapper.transform([kelpy.Graph([], "CCN")]).toarray()
        array([[2., 0.]])
        """
        kernel, numbering = self._fitted()
        kernel = kernel._checked()
        with job(None):
            graphs = _read(kernel, X, Vocabulary(numbering.labels))
            rows, n_labels = relabelling.query_counts(graphs, kernel.n_iter, numbering.features)
        return as_matrix(rows, n_labels, self._n_features_out()).sorted_indices()

    def _n_features_out(self) -> int:
        _, numbering = self._fitted()
        return len(numbering.features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.sparse = False
        return tags

    def _stored_fit(self) -> tuple[Any, ...] | None:
        if self._fit is None:
            return None
        kernel, numbering = self._fit
        return kernel, numbering.labels.added, *numbering.features.tuples()

    def _restore_fit(self, stored: Any) -> None:
        kernel, *parts = stored
        if not isinstance(kernel, WeisfeilerLehmanKernel):
            raise InvalidValueError("a mapper's fit must start with its kernel")
        self._fit = kernel, Numbering.restored(*parts)


def _read(kernel: WeisfeilerLehmanKernel, X: SampleCollection, labels: Vocabulary) -> FlatGraphs:
    graphs = FlatGraphs.read(
        as_samples(X), kernel.representation, labels, with_edge_labels=kernel.edge_labels
    )
    relabelling.require_room(graphs, kernel.n_iter)
    return graphs
