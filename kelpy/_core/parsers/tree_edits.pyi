from collections.abc import Callable

PLAIN: int
WORD: int
ANCHOR: int

def pruned(
    labels: tuple[str, ...], arities: bytes, is_dropped: Callable[[str], object]
) -> tuple[tuple[str, ...], bytes, bytes]: ...
def marked(
    labels: tuple[str, ...], arities: bytes, roles: bytes, up: int, down: int, mark: Callable[[str], str]
) -> tuple[str, ...]: ...
