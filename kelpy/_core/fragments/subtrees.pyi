from kelpy._core.trees.forest import Forest
from kelpy._types import Indices, Numbers

class Subtrees:
    first: int
    count: int
    n_productions: int
    numbers: Numbers
    def __init__(
        self, forest: Forest, lam: float, include_leaves: bool, base: Subtrees | None = None
    ) -> None: ...
    def __len__(self) -> int: ...
    def production_sizes(self) -> Indices: ...
    def common_fragment(self, members: Numbers, most_nodes: int) -> list[int]: ...
