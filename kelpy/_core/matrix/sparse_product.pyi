from kelpy._core.matrix.sparse import SparseRows
from kelpy._core.matrix.sparse_block import SparseBlock
from kelpy._types import Indices, Matrix

def fill(samples: SparseRows, rows: Indices, block: SparseBlock, out: Matrix) -> None: ...
