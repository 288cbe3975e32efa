from collections.abc import Callable, Sequence

from kelpy.structures.dependencies import Role

class Reader:
    def __init__(
        self,
        n_columns: int,
        places: Sequence[int],
        key_of: Callable[[str], str],
        role_of: Callable[[str, str, str], Role],
    ) -> None: ...
    def read(
        self, data: bytes, columns_key: str, declared: str | None
    ) -> list[tuple[dict[str, str], list[int], list[str], list[str], list[Role], list[int]]] | None: ...
