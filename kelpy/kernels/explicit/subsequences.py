"""What the features of partial trees and of sequences share: a limit on their work, and their names."""

import math
from collections.abc import Callable

from kelpy._core.support.budget import Budget, OverBudget
from kelpy._types import Numbers
from kelpy.engine.encoding import Features
from kelpy.engine.features import WAY_OUT

# Shared subsequences can be exponentially many, and can take many minutes to fill the memory. So even
# without a budget, a collection gets only so many steps, which are about nanoseconds: a multiple of its
# estimate, within two bounds, and a smaller multiple with no bound, so that size alone is never refused.
BOUNDED_OVERRUN = 100
LEAST_PATIENCE = 10e9
MOST_PATIENCE = 40e9
FREE_OVERRUN = 10


def within_budget(
    find: Callable[[Budget], Features], estimates: list[float], budget: float
) -> Features | None:
    """The features, or None if they pass the budget or the memory. With no budget, that is a MemoryError.

    `estimates` has the least cost of each collection that `find` works on.
    """
    try:
        return find(Budget(min(budget, sum(map(_most_steps, estimates)))))
    except (OverBudget, MemoryError):
        # Raising from here would keep all the unfinished work alive, in the traceback.
        pass
    if budget < math.inf:
        return None
    raise MemoryError(f"listing the features of these samples would take too much memory or time: {WAY_OUT}")


def _most_steps(estimate: float) -> float:
    patience = min(max(BOUNDED_OVERRUN * estimate, LEAST_PATIENCE), MOST_PATIENCE)
    return patience + FREE_OVERRUN * estimate


def spell(links: Numbers, name: int) -> tuple[int, list[int]]:
    """The label that a RowStack's named subsequence is under, and the names of its symbols."""
    symbols = []
    shorter, last = links[name].tolist()
    while shorter >= 0:
        symbols.append(last)
        shorter, last = links[shorter].tolist()
    return last, symbols[::-1]
