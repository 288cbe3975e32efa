from collections.abc import Callable

from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.subsequences.row_stack import RowStack
from kelpy._core.support.budget import Budget
from kelpy._types import Indices, Vector

def features(
    tokens: TokenRows,
    n_training: int,
    n_letters: int,
    parameters: tuple[float, float, int, int],
    budget: Budget,
    paired: Callable[[Indices, Indices], Vector],
) -> RowStack: ...
