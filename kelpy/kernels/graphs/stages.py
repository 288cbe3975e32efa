"""Runs many short parallel steps on one set of threads, since starting them for each would cost too much."""

from __future__ import annotations

import queue
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from kelpy._core.support import runtime
from kelpy.engine.threads import for_each

PATIENCE = 0.05  # seconds between looks at whether another thread has failed


class Stage(NamedTuple):
    function: Callable[[Any], Any]
    items: Sequence[Any]


Result = TypeVar("Result")
Stages = Generator[Stage, list[Any], Result]
_Task = tuple[Stage, int, list[Any]]  # one item's place, and where its result goes


def run_stages(stages: Stages[Result], most_threads: int) -> Result:
    """Call each stage's function on all its items, and send back the results. Return what `stages` does."""
    finished: queue.SimpleQueue[None] = queue.SimpleQueue()
    returned: list[Result] = []

    def tasks() -> Iterator[_Task]:
        """A thread that asks for a task beyond the stage's last one waits here, for the stage to finish."""
        try:
            stage = next(stages)
            while True:
                results = [None] * len(stage.items)
                for place in range(len(results)):
                    yield stage, place, results
                _wait_for(finished, len(results))
                stage = stages.send(results)
        except StopIteration as end:
            returned.append(end.value)

    def run(task: _Task) -> None:
        stage, place, results = task
        results[place] = stage.function(stage.items[place])
        finished.put(None)

    for_each(run, tasks(), most_threads)
    return returned[0]


def _wait_for(finished: queue.SimpleQueue[None], n_tasks: int) -> None:
    while n_tasks:
        try:
            finished.get(timeout=PATIENCE)
            n_tasks -= 1
        except queue.Empty:
            runtime.checkpoint()
