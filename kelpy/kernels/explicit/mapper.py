"""A kernel's exact features, as a scikit-learn transformer."""

from __future__ import annotations

import contextlib
import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InputError, InvalidValueError
from kelpy._parameters import Domain, parameter
from kelpy._types import Matrix, SampleCollection, Samples
from kelpy.engine.columns import Columns
from kelpy.engine.threads import job
from kelpy.kernels.base import KERNEL, Kernel, require_kernel
from kelpy.kernels.explicit.feature_space import FeatureSpace
from kelpy.kernels.output import framed
from kelpy.kernels.parameters import Parameterized, registered
from kelpy.kernels.transformer import Transformer
from kelpy.storage import model_file
from kelpy.storage.trimming import trimmed
from kelpy.structures.collection import as_samples, count

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

PICKLE_VERSION = 1
PROBE_TOLERANCE = 1e-7


@registered("FeatureMapper")
class FeatureMapper(Transformer, Parameterized):
    """Maps samples to a kernel's exact explicit features, so that a linear model needs no Gram matrix.

    ``transform(Z) @ fit_transform(X).T == kernel.gram(Z, X)``, to rounding, for any Z

    The columns tell the training samples apart, and no more. So the product of two new samples' rows is not
    their kernel value. This is a scikit-learn transformer, and a change of its parameters takes effect at the
    next `fit`.

    Parameters
    ----------
    kernel : Kernel
        A kernel that has features. It is copied, and any unfitted latent kernel in the copy is fitted.
    n_jobs : int, optional
        As in `Kernel.gram`.

    Examples
    --------
    >>> import kelpy
    >>> mapper = kelpy.FeatureMapper(kelpy.SubSetTreeKernel(lam=1))
    >>> train = mapper.fit_transform(["(NP (D a) (N cat))", "(NP (D a) (N dog))"])
    >>> (mapper.transform(["(NP (D the) (N dog))"]) @ train.T).toarray()
    array([[1., 4.]])
    """

    kernel: Kernel[Any] = parameter(KERNEL, kw_only=False)
    n_jobs: int | None = parameter(Domain(), default=None)

    _why_no_spec = "it is not a kernel, but its kernel may have one"

    def fit(self, X: SampleCollection, y: object = None) -> Self:
        """Fix the columns, from some training samples.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        self

        Raises
        ------
        TypeError, MemoryError
            As in `Kernel.features`.

        Examples
        --------
        >>> import kelpy
        >>> kelpy.FeatureMapper(kelpy.LinearKernel()).fit([{"cat": 1, "dog": 2}]).get_feature_names_out()
        array(['cat', 'dog'], dtype=object)
        """
        samples = as_samples(X)
        if count(samples) == 0:
            raise InvalidValueError("X has no samples to fit")
        kernel = copy.deepcopy(require_kernel("kernel", self.kernel))
        with job(self.n_jobs):
            kernel._fit_latent(samples, again=False)
            self._fit = FittedMap(kernel, _with_members_as_stored(kernel, samples))
        return self

    @framed
    def fit_transform(self, X: SampleCollection, y: object = None) -> csr_matrix | Matrix:
        """Do `fit`, and return the training samples' features.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        scipy.sparse.csr_matrix or ndarray

        Examples
        --------
        >>> import kelpy
        >>> kelpy.FeatureMapper(kelpy.LinearKernel().normalized()).fit_transform([[3, 4]])
        array([[0.6, 0.8]])
        """
        self.fit(X)
        return self._fitted().space.training.matrix.copy()

    @framed
    def transform(self, X: SampleCollection) -> csr_matrix | Matrix:
        """Compute any samples' features, in the training samples' columns.

        Parameters
        ----------
        X : collection of samples
            Any samples.

        Returns
        -------
        scipy.sparse.csr_matrix or ndarray

        Examples
        --------
        >>> import kelpy
        >>> mapper = kelpy.FeatureMapper(kelpy.LinearKernel()).fit([{"cat": 1, "dog": 2}])
        >>> mapper.transform([{"dog": 3, "owl": 4}]).toarray()
        array([[0., 3.]])
        """
        fitted = self._fitted()
        samples = as_samples(X)
        with job(self.n_jobs):
            return fitted.features(samples).copy()

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Name each column: a fragment, a subsequence, a neighbourhood or a path.

        Features that always occur together are one column, which is named after one of them. A long name is
        cut short, so two columns can have the same name.

        Parameters
        ----------
        input_features : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> import kelpy
        >>> mapper = kelpy.FeatureMapper(kelpy.SubSetTreeKernel(include_leaves=False))
        >>> mapper.fit(["(NP (D a) (N cat))", "(NP (D a) (N dog))"]).get_feature_names_out()[:2]
        array(['(D a)', '(NP (D a) N)'], dtype=object)
        """
        features = self._fitted().space.training
        return np.array([features.name(column) for column in range(features.matrix.shape[1])], object)

    def _prepared(self) -> FittedMap:
        return self._fitted()

    def _n_features_out(self) -> int:
        return self._fitted().space.training.matrix.shape[1]

    def _fitted_samples(self) -> Samples:
        return self._fitted().columns.samples

    def _stored_fit(self) -> tuple[Any, ...] | None:
        if self._fit is None:
            return None
        kernel = self._fit.columns.kernel
        samples = kernel._stored_samples(self._fit.columns.samples)
        probe = self._fit.probe()
        if _has_members(kernel):  # loading may merge other members than the fit did: fail now, if so
            restore_map(PICKLE_VERSION, kernel, model_file.as_loaded(samples), probe)
        return kernel, samples, probe

    def _restore_fit(self, stored: Any) -> None:
        kernel, samples, (n_columns, checksum) = stored
        self._fit = restore_map(PICKLE_VERSION, kernel, as_samples(samples), (n_columns, checksum))


def _has_members(kernel: Kernel[Any]) -> bool:
    return any(reader.members for reader in kernel._readers())


def _with_members_as_stored(kernel: Kernel[Any], samples: Samples) -> Samples:
    """The columns depend on which members are equal, so what a model file leaves out must not count."""
    checked = kernel._checked()
    with contextlib.suppress(InputError):  # encoding names the sample at fault
        if _has_members(checked):
            return trimmed(samples, checked._readers())
    return samples


class FittedMap:
    """It never changes. It pickles as the kernel and the samples, which fix the columns again on loading."""

    def __init__(self, kernel: Kernel[Any], samples: Samples) -> None:
        with job(None):
            self.columns = Columns(kernel, samples)
            self.space = FeatureSpace(self.columns.encoding)

    def features(self, samples: Samples) -> Any:
        with job(None):
            return self.space.features(self.columns.encode(samples)).matrix

    def probe(self) -> tuple[int, float]:
        """The number of columns, and a mean of the features that changes if two columns change places."""
        matrix = abs(self.space.training.matrix.copy())
        row_weights, column_weights = (2 + np.cos(np.arange(n)) for n in matrix.shape)
        return matrix.shape[1], float(row_weights @ (matrix @ column_weights))

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_map, (PICKLE_VERSION, self.columns.kernel, self.columns.samples, self.probe())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def restore_map(version: int, kernel: Kernel[Any], samples: Samples, probe: tuple[int, float]) -> FittedMap:
    """Pickles name this function. Other columns than the pickled ones would spoil the model behind them."""
    if version > PICKLE_VERSION:
        raise InvalidValueError(f"this FeatureMapper has the version {version}, which needs a newer kelpy")
    fitted = FittedMap(kernel, samples)
    if not np.allclose(fitted.probe(), probe, PROBE_TOLERANCE, 0):
        raise InvalidValueError(
            "this FeatureMapper's kernel or training samples have changed since it was fitted: fit it again"
        )
    return fitted
