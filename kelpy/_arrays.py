"""Arrays in the form that the compiled core reads."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


def for_core(array: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """The array, or a copy if it is not contiguous and aligned. Dask delivers arrays at any address."""
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
