from kelpy._errors import InvalidValueError

class BracketError(InvalidValueError):
    cause: str
    line: int
    def __init__(self, cause: str, line: int) -> None: ...

def parse(
    text: str, shared: dict[str, str] | None = None, comments: bool = False
) -> list[tuple[tuple[str, ...], bytes]]: ...
