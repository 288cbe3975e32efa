"""A value that is made at most once, and only within a budget."""

import math
from collections.abc import Callable
from typing import Generic, TypeVar

from kelpy.engine.threads import ProcessLock

T = TypeVar("T")

RETRY_FACTOR = 2  # so that all the failed tries together cost no more than twice the last


class Affordable(Generic[T]):
    def __init__(self) -> None:
        self._lock = ProcessLock()
        self._made: T | None = None
        self._too_little = -math.inf  # the largest budget that has failed

    def within(self, budget: float, make: Callable[[float], T | None]) -> T | None:
        """`make` takes the budget, and returns None if that is too little."""
        with self._lock.here():
            if self._made is None and budget > RETRY_FACTOR * self._too_little:
                self._made = make(budget)
                if self._made is None:
                    self._too_little = budget
            return self._made
