from kelpy._core.forest import Forest
from kelpy._core.interner import Interner
from kelpy._core.tree_block import TreeBlock
from kelpy._core.tree_pair import TreePair
from kelpy._types import Indices, Matrix, Numbers, Vector

def productions(forest: Forest, numbers: Interner) -> Numbers: ...
def fill(
    forest: Forest, rows: Indices, block: TreeBlock, out: Matrix, lam: float, include_leaves: bool
) -> bool: ...
def paired(pairs: TreePair, lam: float, include_leaves: bool) -> Vector: ...
