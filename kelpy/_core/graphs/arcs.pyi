from kelpy._types import Indices, Vector

class LabelClash(ValueError): ...

def merged_arcs(
    ends: Indices, n_nodes: int, directed: bool, labels: tuple[str, ...] | None, weights: Vector | None
) -> tuple[bytes, bytes, tuple[str, ...] | None, bytes | None]: ...
