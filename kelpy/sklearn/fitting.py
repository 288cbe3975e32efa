"""What our estimators share."""

import copy
from typing import Any

from kelpy._types import Samples
from kelpy.kernels.base import Kernel, require_kernel


def fitted_copy(kernel: Kernel[Any], samples: Samples) -> Kernel[Any]:
    """A copy whose latent kernels are fitted on the samples, as they would have to be after `clone`."""
    own = copy.deepcopy(require_kernel("kernel", kernel))
    own._fit_latent(samples, again=True)
    return own
