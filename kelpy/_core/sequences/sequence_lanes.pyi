from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix, Vector

def fill(
    tokens: TokenRows,
    rows: Indices,
    other: TokenRows,
    columns: Indices,
    out: Matrix,
    parameters: tuple[float, float, int, int],
    similarities: Matrix | None = None,
) -> None: ...
def paired(
    tokens: TokenRows,
    rows: Indices,
    other: TokenRows,
    columns: Indices,
    parameters: tuple[float, float, int, int],
    similarities: Matrix | None = None,
) -> Vector: ...
