"""Names for the array types that recur."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Numbers: TypeAlias = NDArray[np.int32]  # of labels, features and the like
PathLike: TypeAlias = str | os.PathLike[str]

# A collection that has been checked: a list, a 2-D array of numbers, or a SciPy CSR matrix.
Samples: TypeAlias = Any
