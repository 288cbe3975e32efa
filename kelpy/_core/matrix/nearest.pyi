from kelpy._types import Indices, Matrix

def offer(
    tile: Matrix, first_query: int, first_candidate: int, transposed: bool, values: Matrix, positions: Indices
) -> None: ...
