from collections.abc import Callable

from kelpy._core.parsers.label_table import LabelTable
from kelpy._errors import InvalidValueError

EMPTY: str
UNLABELLED: str
RUNS_ON: str
GLUED: str

class BracketError(InvalidValueError):
    cause: str
    line: int
    def __init__(self, cause: str, line: int) -> None: ...

def parse(
    text: str | bytes,
    shared: LabelTable | None = None,
    comments: bool = False,
    escapes: bool = True,
    note: Callable[[str, int], None] | None = None,
) -> list[tuple[tuple[str, ...], bytes]]: ...
