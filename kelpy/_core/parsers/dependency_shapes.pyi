from collections.abc import Callable, Iterable, Sequence

from kelpy.structures.dependencies import ParsedExample, Role
from kelpy.structures.tree import Flat, Tree

class Parse:
    def __init__(self, lemmas: Iterable[str], roles: Iterable[Role], heads: list[int]) -> None: ...
    def example(
        self, forms: Sequence[str], make_tree: Callable[[Callable[[], Flat], int], Tree]
    ) -> ParsedExample: ...
    def crossed_places(self) -> list[int] | None: ...
