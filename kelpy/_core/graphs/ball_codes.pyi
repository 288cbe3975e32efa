import numpy as np
from numpy.typing import NDArray

from kelpy._core.graphs.adjacency import Adjacency
from kelpy._types import Indices

def sketches(graphs: Adjacency, first: int, stop: int, n_radii: int) -> NDArray[np.uint64]: ...
def first_equals(known: Adjacency, graphs: Adjacency, balls: Indices, n_radii: int) -> Indices: ...
