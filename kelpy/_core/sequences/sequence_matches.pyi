from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix

class MatchBlock:
    def __init__(
        self, tokens: TokenRows, columns: Indices, places: Indices, parameters: tuple[float, float, int, int]
    ) -> None: ...
    def fill(self, tokens: TokenRows, rows: Indices, places: Indices, out: Matrix) -> None: ...
