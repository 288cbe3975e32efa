from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix

def count(
    tokens: TokenRows,
    sequences: Indices,
    length: int,
    both_strands: bool,
    patterns: Indices,
    radix: int,
    out: Matrix,
) -> None: ...
