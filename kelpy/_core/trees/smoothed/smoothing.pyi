from kelpy._types import Indices, Numbers, Vector

class Smoothing:
    def __init__(self, table: Vector, row_offsets: Indices, columns: Numbers, threshold: float) -> None: ...
