from kelpy._core.subsequences.row_stack import RowStack

class Step:
    def __init__(
        self, rows: RowStack, decay: float, factor: float, min_length: int, max_length: int
    ) -> None: ...
