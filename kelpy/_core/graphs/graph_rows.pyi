from kelpy._types import Indices, Numbers, Vector

class GraphRows:
    def __init__(
        self,
        starts: Indices,
        arc_starts: Indices,
        targets: Numbers,
        labels: Numbers,
        arc_labels: Numbers | None = None,
        weights: Vector | None = None,
    ) -> None: ...
