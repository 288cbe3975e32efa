from collections.abc import Callable
from typing import Any

from kelpy.structures.tree import Flat, Tree

class Reader:
    def __init__(
        self,
        labels_of: Callable[[str], tuple[str, ...] | None],
        spell: Callable[[str], str] | None = None,
        make_tree: Callable[[Callable[[], Flat], int], Tree] | None = None,
        make_text: Callable[[str], str] | None = None,
        make_pair: Callable[[Any, Any, dict[str, Any]], object] | None = None,
    ) -> None: ...

class LibsvmReader(Reader):
    def read(self, line: bytes) -> tuple[tuple[str, ...], dict[str, float]] | None: ...

class SvmlightTkReader(Reader):
    def read(
        self, line: bytes
    ) -> tuple[tuple[str, ...], list[Tree], list[dict[str, float]], str | None, bool] | None: ...

class KlpReader(Reader):
    def read(self, line: bytes) -> tuple[tuple[str, ...], Any] | None: ...
