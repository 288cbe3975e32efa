"""kelpy's kernels in scikit-learn's Gaussian processes."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import kernels as process_kernels

from kelpy._types import Matrix, SampleCollection, Vector
from kelpy.kernels.base import Kernel, require_kernel


class GaussianProcessKernel(process_kernels.GenericKernelMixin, process_kernels.Kernel):
    """A kelpy kernel for scikit-learn's Gaussian processes, which keep its parameters fixed.

    To learn a scale or the noise, multiply it by a ``ConstantKernel`` or add a ``WhiteKernel``.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A latent kernel inside it must be fitted first, and keeps that fit.

    Examples
    --------
    >>> import kelpy.sklearn
    >>> from sklearn.gaussian_process import GaussianProcessRegressor
    >>> kernel = kelpy.sklearn.GaussianProcessKernel(kelpy.SubTreeKernel(lam=1))
    >>> GaussianProcessRegressor(kernel).fit(["(a b)", "(c d)"], [3, 6]).predict(["(e d)"]).round(3)
    array([3.])
    """

    def __init__(self, kernel: Kernel[Any]) -> None:
        self.kernel = kernel

    def __call__(
        self, X: SampleCollection, Y: SampleCollection | None = None, eval_gradient: bool = False
    ) -> Matrix | tuple[Matrix, NDArray[np.float64]]:
        """Compute the Gram matrix and, with `eval_gradient`, its gradient, which is empty."""
        gram = require_kernel("kernel", self.kernel).gram(X, Y)
        return (gram, np.empty((*gram.shape, 0))) if eval_gradient else gram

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

    def __repr__(self) -> str:
        return f"GaussianProcessKernel({self.kernel!r})"
