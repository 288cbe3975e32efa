import numpy as np
from numpy.typing import NDArray

from kelpy._types import Indices, Matrix, Numbers, Vector

class Occurrences:
    size: int
    width: int
    def __init__(
        self, matrices: list[NDArray[np.float32]], starts: Indices, rows: Numbers, width: int
    ) -> None: ...
    def units(self, words: Indices) -> Matrix: ...
    def paired(self, rows: Indices, other: Occurrences, columns: Indices) -> Vector: ...
