from kelpy._core.kmers.sliced_columns import SlicedColumns
from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices, Matrix, Vector

def fill(
    tokens: TokenRows, rows: Indices, columns: SlicedColumns, coefficients: Vector, out: Matrix
) -> None: ...
def paired(
    tokens: TokenRows,
    rows: Indices,
    other: TokenRows,
    columns: Indices,
    length: int,
    n_bits: int,
    both_strands: bool,
    coefficients: Vector,
) -> Vector: ...
