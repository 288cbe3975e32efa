from kelpy._core.trees.tree_pair import TreePair
from kelpy._types import Vector

def paired(
    pairs: TreePair, parameters: tuple[float, float, float, int], sigmas: Vector | None = None
) -> Vector: ...
