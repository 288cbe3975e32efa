from kelpy._core.matrix.sparse import SparseRows
from kelpy._types import Indices

class SparseBlock:
    by_blas: bool
    n_lines: int
    def __init__(self, samples: SparseRows, columns: Indices) -> None: ...
