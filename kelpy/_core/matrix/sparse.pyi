from kelpy._types import Indices, Numbers, Vector

class SparseRows:
    arrays: tuple[Indices, Numbers, Vector]
    by_minimum: bool
    def __init__(
        self, starts: Indices, features: Numbers, values: Vector, by_minimum: bool = False
    ) -> None: ...
    def paired(self, rows: Indices, other: SparseRows, columns: Indices) -> Vector: ...

def add_up(
    starts: Indices, features: Numbers, values: Vector | None = None
) -> tuple[Indices, Numbers, Vector]: ...
def sum_rows(
    starts: Indices, picks: Numbers, first: SparseRows, second: SparseRows
) -> tuple[Indices, Numbers, Vector]: ...
def shared_rows(rows: SparseRows) -> tuple[SparseRows, Vector]: ...
