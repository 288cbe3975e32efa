"""kelpy's kernels in scikit-learn's Gaussian processes."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import kernels as process_kernels

from kelpy._errors import InvalidValueError
from kelpy._types import Matrix, SampleCollection, Vector
from kelpy.kernels.base import Kernel, require_kernel
from kelpy.sklearn.identity import key_of
from kelpy.sklearn.tuning import Bounds, Tuning


class GaussianProcessKernel(process_kernels.GenericKernelMixin, process_kernels.Kernel):
    """A kelpy kernel for scikit-learn's Gaussian processes, which can learn its parameters.

    They go by the marginal likelihood. To learn a scale or the noise too, multiply this by a
    ``ConstantKernel`` or add a ``WhiteKernel``. After a fit, ``process.kernel_`` holds the tuned copy.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A latent kernel inside it must be fitted first, and keeps that fit.
    bounds : dict, optional
        The parameters to learn, by the names that ``kernel.get_params()`` gives, each with its (low, high).
        They must be positive numbers, or a list of those such as ``weights``. The others stay fixed. Each
        number costs two more matrices at each step, for its central difference.

    Examples
    --------
    >>> import kelpy.sklearn
    >>> from sklearn.gaussian_process import GaussianProcessRegressor
    >>> kernel = kelpy.sklearn.GaussianProcessKernel(kelpy.SubTreeKernel(), bounds={"lam": (0.01, 1)})
    >>> process = GaussianProcessRegressor(kernel).fit(["(a b)", "(c d)"], [0.5, -0.5])
    >>> round(process.kernel_.kernel.lam, 3)
    0.125
    """

    _limits: Bounds | None = None  # release 1's pickles have none

    def __init__(self, kernel: Kernel[Any], bounds: Mapping[str, tuple[float, float]] | None = None) -> None:
        self.kernel = kernel
        self._limits = bounds  # scikit-learn has its own meaning for the attribute `bounds`

    def __call__(
        self, X: SampleCollection, Y: SampleCollection | None = None, eval_gradient: bool = False
    ) -> Matrix | tuple[Matrix, NDArray[np.float64]]:
        """Compute the Gram matrix and, with `eval_gradient`, its gradient by the logarithms in `theta`."""
        if eval_gradient and Y is not None and self._limits:
            raise InvalidValueError("the gradient is of X against itself, so Y must be None")
        gram = require_kernel("kernel", self.kernel).gram(X, Y)
        return (gram, self._tuning().gradient(X, gram)) if eval_gradient else gram

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments, by name.

        Parameters
        ----------
        deep : bool, default True
            Whether to list the kernel's own parameters too, under names such as ``kernel__lam``.

        Returns
        -------
        dict

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GaussianProcessKernel(kelpy.SubTreeKernel()).get_params()["kernel__lam"]
        0.4
        """
        params = {"kernel": self.kernel, "bounds": self._limits}
        if deep and isinstance(self.kernel, Kernel):
            params |= {f"kernel__{name}": value for name, value in self.kernel.get_params().items()}
        return params

    def set_params(self, **params: object) -> Self:
        """Change parameters in place.

        Parameters
        ----------
        **params
            The new values, under the names that `get_params` gives.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GaussianProcessKernel(kelpy.SubTreeKernel()).set_params(bounds={"lam": (0.1, 1)})
        GaussianProcessKernel(SubTreeKernel(), bounds={'lam': (0.1, 1)})
        """
        self._limits = params.pop("bounds", self._limits)  # type: ignore[assignment]
        return super().set_params(**params)

    @property
    def hyperparameters(self) -> list[process_kernels.Hyperparameter]:
        """The parameters that are learned, as scikit-learn describes them."""
        return [
            process_kernels.Hyperparameter(f"kernel__{each.name}", "numeric", each.limits, len(each.values))
            for each in self._tuning().learned
        ]

    @property
    def theta(self) -> Vector:
        """The logarithms of the numbers that are learned. Setting it replaces `kernel` by a changed copy."""
        return np.log(self._tuning().values)

    @theta.setter
    def theta(self, theta: Vector) -> None:
        self.kernel = self._tuning().kernel_at(theta)

    def diag(self, X: SampleCollection) -> Vector:
        """Compute K(X[i], X[i]) for each i.

        Parameters
        ----------
        X : collection of samples
            The samples.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GaussianProcessKernel(kelpy.LinearKernel()).diag([[3, 4]])
        array([25.])
        """
        return require_kernel("kernel", self.kernel).diag(X)

    def is_stationary(self) -> bool:
        """Say whether a value depends only on the difference of two samples, which structures lack.

        Returns
        -------
        bool

        Examples
        --------
        >>> import kelpy.sklearn
        >>> kelpy.sklearn.GaussianProcessKernel(kelpy.LinearKernel()).is_stationary()
        False
        """
        return False

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)  # a process clones its kernel at every step, and never fits it

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        is_same_kernel = self.kernel is other.kernel or key_of(self.kernel) == key_of(other.kernel)
        return is_same_kernel and self.hyperparameters == other.hyperparameters

    def __repr__(self) -> str:
        bounds = f", bounds={self._limits!r}" if self._limits else ""
        return f"GaussianProcessKernel({self.kernel!r}{bounds})"

    def _tuning(self) -> Tuning:
        return Tuning(require_kernel("kernel", self.kernel), self._limits or {})
