from kelpy._core.trees.forest import Forest
from kelpy._core.trees.smoothed.smoothing import Smoothing
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._types import Indices, Matrix

def fill(
    forest: Forest,
    rows: Indices,
    block: TreeBlock,
    out: Matrix,
    parameters: tuple[float, float, float, int],
    smoothing: Smoothing | None = None,
) -> bool: ...
