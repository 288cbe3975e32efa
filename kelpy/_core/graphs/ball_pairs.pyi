import numpy as np
from numpy.typing import NDArray

from kelpy._core.graphs.adjacency import Adjacency
from kelpy._types import Indices, Numbers, Vector

def features(
    graphs: Adjacency, first: int, stop: int, codes: Numbers, is_wanted: NDArray[np.bool_], distance: int
) -> tuple[Indices, Numbers, Vector, Vector]: ...
