from kelpy._core.support.interner import Interner
from kelpy._core.trees.forest import Forest
from kelpy._types import Numbers, Vector

def features(
    forest: Forest, subtrees: Interner, lam: float, include_leaves: bool
) -> tuple[Numbers, Vector]: ...
