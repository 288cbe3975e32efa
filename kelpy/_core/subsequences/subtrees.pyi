from kelpy._core.support.budget import Budget, Meter
from kelpy._types import Indices, Numbers

class Subtrees:
    def __init__(
        self,
        words: Numbers,
        starts: Indices,
        n_training: int,
        parameters: tuple[float, float, float, int],
        budget: Budget,
    ) -> None: ...

class Deltas:
    def __init__(self, subtrees: Subtrees, meter: Meter) -> None: ...
