from kelpy._core.trees.forest import Forest
from kelpy._types import Indices

class TreePair:
    def __init__(
        self, row_forest: Forest, row_trees: Indices, column_forest: Forest, column_trees: Indices
    ) -> None: ...
    def matches(self) -> Indices: ...
