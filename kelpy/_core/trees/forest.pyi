from kelpy._types import Indices, Numbers

class Forest:
    def __init__(
        self,
        starts: Indices,
        arities: Numbers,
        keys: Numbers,
        kinds: Numbers | None = None,
        twin: Forest | None = None,
    ) -> None: ...
