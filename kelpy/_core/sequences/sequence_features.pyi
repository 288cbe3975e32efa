from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix, Numbers, Vector

def extract(
    tokens: TokenRows,
    rows: Indices,
    digits: Numbers,
    base: int,
    out: Matrix,
    parameters: tuple[float, float, int, int],
) -> None: ...
def products(
    tokens: TokenRows,
    rows: Indices,
    digits: Numbers,
    base: int,
    features: Matrix,
    parameters: tuple[float, float, int, int],
) -> Vector: ...
