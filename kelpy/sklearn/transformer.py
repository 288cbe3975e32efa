"""Gram matrices as a step of a pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kelpy._types import Matrix, SampleCollection
from kelpy.engine.index import Index
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel
from kelpy.sklearn.fitting import Estimator, fitted_copy, kernel_of, stored_part
from kelpy.storage.registry import stored_as
from kelpy.structures.collection import as_samples


@stored_as("GramTransformer")
class GramTransformer(TransformerMixin, Estimator):
    """Maps samples to their kernel values with the training samples, for a "precomputed" estimator.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A copy of any latent kernel inside it is fitted on the training samples.
    n_jobs : int, optional
        As in `kelpy.Kernel.gram`.

    Attributes
    ----------
    kernel_ : Kernel
        The fitted copy.
    index_ : Index
        The training samples.

    Examples
    --------
    >>> import kelpy.sklearn
    >>> from sklearn.kernel_ridge import KernelRidge
    >>> from sklearn.pipeline import make_pipeline
    >>> step = kelpy.sklearn.GramTransformer(kelpy.SubTreeKernel(lam=1))
    >>> model = make_pipeline(step, KernelRidge(kernel="precomputed")).fit(["(a b)", "(c d)"], [3, 6])
    >>> model.predict(["(c d)"])
    array([4.])
    """

    def __init__(self, kernel: Kernel[Any], *, n_jobs: int | None = None) -> None:
        self.kernel = kernel
        self.n_jobs = n_jobs

    def fit(self, X: SampleCollection, y: object = None) -> Self:
        """Keep the training samples, in an index.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GramTransformer(kelpy.LinearKernel()).fit([[1, 0], [1, 2]]).index_
        <Index of 2 samples under LinearKernel()>
        """
        samples = as_samples(X)
        with job(self.n_jobs):
            kernel = fitted_copy(self.kernel, samples)
            self.index_ = kernel.index(samples)
        self.kernel_ = kernel
        return self

    def fit_transform(self, X: SampleCollection, y: object = None) -> Matrix:
        """Do `fit`, and compute the training Gram matrix, which is exactly symmetric.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        ndarray of shape (len(X), len(X))

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GramTransformer(kelpy.LinearKernel()).fit_transform([[1, 0], [1, 2]])
        array([[1., 1.],
               [1., 5.]])
        """
        samples = as_samples(X)
        return self.fit(samples).kernel_.gram(samples, n_jobs=self.n_jobs)

    def transform(self, X: SampleCollection) -> Matrix:
        """Compute the samples' kernel values with the training samples.

        Parameters
        ----------
        X : collection of samples
            Any samples.

        Returns
        -------
        ndarray of shape (len(X), n_training_samples)

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GramTransformer(kelpy.LinearKernel()).fit([[1, 0], [1, 2]]).transform([[0, 3]])
        array([[0., 6.]])
        """
        check_is_fitted(self)
        return self.index_.gram(X, n_jobs=self.n_jobs)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Name each column after its training sample's position.

        Parameters
        ----------
        input_features : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GramTransformer(kelpy.LinearKernel()).fit([[1], [2]]).get_feature_names_out()
        array(['gramtransformer0', 'gramtransformer1'], dtype=object)
        """
        check_is_fitted(self)
        return np.array([f"gramtransformer{k}" for k in range(len(self.index_))], object)

    def _stored_fit(self) -> dict[str, Any] | None:
        return {"index": self.index_} if hasattr(self, "index_") else None

    def _restore_fit(self, stored: Any) -> None:
        self.index_ = stored_part(stored, "index", Index)
        self.kernel_ = kernel_of(self.index_)
