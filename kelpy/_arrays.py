"""Arrays in the form that the compiled core reads."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


def for_core(array: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """The array, or a copy if it is not contiguous and aligned. Dask delivers arrays at any address."""
    contiguous = np.ascontiguousarray(array, dtype)  # several times quicker than `np.require`
    return contiguous if contiguous.flags.aligned else contiguous.copy()
