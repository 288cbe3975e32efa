from kelpy._types import Indices, Numbers

class TokenRows:
    arrays: tuple[Indices, Numbers]
    def __init__(self, starts: Indices, letters: Numbers) -> None: ...
