from kelpy._core.subsequences.row_stack import RowStack
from kelpy._core.subsequences.subtrees import Subtrees
from kelpy._core.support.budget import Budget
from kelpy._types import Indices

def features(subtrees: Subtrees, chosen: Indices, budget: Budget) -> RowStack: ...
