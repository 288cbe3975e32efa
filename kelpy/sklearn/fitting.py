"""What our estimators share."""

import copy
from typing import Any, Self, TypeVar

from sklearn.base import BaseEstimator

from kelpy._errors import InvalidValueError
from kelpy._types import Samples
from kelpy.engine.index import Index
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel, require_kernel
from kelpy.kernels.transformer import InputColumns

Part = TypeVar("Part")


class Estimator(InputColumns, BaseEstimator):
    """It takes any samples that its kernel does, and `kelpy.save` stores it."""

    kernel: Kernel[Any]
    n_jobs: int | None
    index_: Index

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        tags.input_tags.dict = True
        return tags

    def _fitted_samples(self) -> Samples:
        _, samples = self.index_._contents()
        return samples

    def _stored_parameters(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    def _checked(self) -> Self:
        """Check the parameters that a loaded model uses. `fit` checks the others."""
        with job(self.n_jobs):
            require_kernel("kernel", self.kernel)
        return self


def fitted_copy(kernel: Kernel[Any], samples: Samples) -> Kernel[Any]:
    """A copy whose latent kernels are fitted on the samples, as they would have to be after `clone`."""
    own = copy.deepcopy(require_kernel("kernel", kernel))
    own._fit_latent(samples, again=True)
    return own


def kernel_of(index: Index) -> Kernel[Any]:
    """A copy, which its owner may change."""
    kernel, _ = index._contents()
    return copy.deepcopy(kernel)


def stored_part(stored: dict[str, Any], key: str, cls: type[Part]) -> Part:
    """One item of a fit that comes from a file."""
    if not isinstance(part := stored[key], cls):
        raise InvalidValueError(f"the fit's {key} cannot be a {type(part).__name__}")
    return part
