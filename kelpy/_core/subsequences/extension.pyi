from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix, Numbers, Vector

def extend(
    tokens: TokenRows,
    places: Indices,
    weights: Vector,
    digits: Numbers,
    n_digits: int,
    lam: float,
    with_ends: bool,
) -> tuple[Matrix, tuple[Indices, Indices, Vector] | None]: ...
