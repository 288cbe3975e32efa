from kelpy._core.trees.forest import Forest
from kelpy._core.trees.smoothed.smoothing import Smoothing
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._types import Indices, Vector

class WideWalk:
    def value(self) -> tuple[float, int]: ...
    def node_sums(self, fractions: Vector, exponents: Indices) -> tuple[Vector, Indices]: ...
    def deltas(self, row_nodes: Indices, column_nodes: Indices, exponent: int) -> Vector: ...

class SubsetWalk(WideWalk):
    def __init__(
        self, forest: Forest, row: int, block: TreeBlock, lam: float, include_leaves: bool
    ) -> None: ...

class PartialWalk(WideWalk):
    def __init__(
        self,
        forest: Forest,
        row: int,
        block: TreeBlock,
        parameters: tuple[float, float, float, int],
        smoothing: Smoothing | None = None,
    ) -> None: ...
