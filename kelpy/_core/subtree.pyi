from kelpy._core.forest import Forest
from kelpy._core.interner import Interner
from kelpy._types import Numbers, Vector

def features(
    forest: Forest, subtrees: Interner, lam: float, include_leaves: bool
) -> tuple[Numbers, Vector]: ...
