from kelpy._core.graphs.graph_rows import GraphRows
from kelpy._core.support.interner import Interner
from kelpy._types import Indices, Numbers, Vector

class PathOverflow(OverflowError):
    graph: int
    def __init__(self, graph: int) -> None: ...

def features(
    graphs: GraphRows, product: bool, share: int, n_shares: int
) -> tuple[tuple[Indices, Numbers, Vector], Interner]: ...
