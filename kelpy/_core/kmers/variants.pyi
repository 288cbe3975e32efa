from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.interner import Interner
from kelpy._types import Indices, Numbers

def number_windows(
    tokens: TokenRows, sequences: Indices, length: int
) -> tuple[Indices, Numbers, Numbers]: ...
def number_words(
    windows: Numbers, edits: Numbers, radix: int, both_strands: bool, words: Interner
) -> tuple[Indices, Numbers]: ...
