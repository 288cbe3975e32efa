from collections.abc import Callable

from kelpy._types import Indices, Numbers
from kelpy.structures.flat.arcs import Arcs

class GraphRows:
    def __init__(self, arcs: list[Arcs], labels: Numbers, arc_labels: Numbers | None) -> None: ...

def number_labels(
    groups: list[tuple[str, ...]], number_of: Callable[[str], int]
) -> tuple[Numbers, Indices]: ...
