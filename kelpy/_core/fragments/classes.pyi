from typing import TypeAlias

from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._types import Indices, Numbers, Vector

_Lists: TypeAlias = tuple[Numbers, Indices]

def find(
    subtrees: Subtrees,
    first: int,
    stop: int,
    limits: tuple[float, float, float, int],
    budget: Budget,
    given_up: Interner | None = None,
) -> tuple[Vector, _Lists, _Lists, _Lists, _Lists]: ...
