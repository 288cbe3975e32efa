from kelpy._core.sequences.token_rows import TokenRows
from kelpy._types import Indices

class SlicedColumns:
    def __init__(
        self, tokens: TokenRows, columns: Indices, length: int, n_bits: int, both_strands: bool
    ) -> None: ...
