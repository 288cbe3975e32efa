from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix, Vector

class MatchBlock:
    def __init__(self, tokens: TokenRows, columns: Indices) -> None: ...
    def fill(
        self, tokens: TokenRows, rows: Indices, out: Matrix, parameters: tuple[float, float, int, int]
    ) -> None: ...

def paired(
    tokens: TokenRows,
    rows: Indices,
    other: TokenRows,
    columns: Indices,
    parameters: tuple[float, float, int, int],
) -> Vector: ...
