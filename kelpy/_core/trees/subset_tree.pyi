from kelpy._core.support.interner import Interner
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._core.trees.tree_pair import TreePair
from kelpy._types import Indices, Matrix, Numbers, Vector

def productions(forest: Forest, numbers: Interner) -> Numbers: ...
def fill(
    forest: Forest, rows: Indices, block: TreeBlock, out: Matrix, lam: float, include_leaves: bool
) -> bool: ...
def paired(pairs: TreePair, lam: float, include_leaves: bool) -> Vector: ...
