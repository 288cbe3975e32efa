from kelpy._types import Indices, Matrix

def add_to(
    out: Matrix, weights: Matrix, gamma: float, x: Matrix, x_owners: Indices, y: Matrix, y_owners: Indices
) -> None: ...
