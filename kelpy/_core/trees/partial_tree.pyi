from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._types import Indices, Matrix, Numbers, Vector

class Smoothing:
    def __init__(self, table: Vector, row_offsets: Indices, columns: Numbers, threshold: float) -> None: ...

def fill(
    forest: Forest,
    rows: Indices,
    block: TreeBlock,
    out: Matrix,
    parameters: tuple[float, float, float, int],
    smoothing: Smoothing | None = None,
) -> bool: ...
