from typing import Any

from numpy.typing import NDArray

from kelpy._core.graphs.graph_rows import GraphRows
from kelpy._types import Indices, Matrix

def diameters(graphs: GraphRows) -> Indices: ...
def table(
    graphs: GraphRows, graph: int, diameter: int, vectors: Matrix | None, wide: bool
) -> NDArray[Any]: ...
