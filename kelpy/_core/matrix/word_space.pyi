import numpy as np
from numpy.typing import NDArray

from kelpy._types import Matrix, Numbers

def compose(vectors: NDArray[np.float32], heads: Numbers, modifiers: Numbers, operation: int) -> Matrix: ...
