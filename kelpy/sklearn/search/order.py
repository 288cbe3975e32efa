"""The order of a search's work, by which few matrices are held at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kelpy._types import Samples
from kelpy.engine.threads import for_each, thread_count
from kelpy.kernels.base import Kernel
from kelpy.kernels.latent.kernel import LARGEST_EXACT
from kelpy.sklearn.identity import key_of, latent_parts
from kelpy.sklearn.machine import Machine
from kelpy.sklearn.search.folds import Fold, FoldMatrices, Scoring
from kelpy.sklearn.search.spares import Spares
from kelpy.sklearn.search.tables import Recipe, Tables
from kelpy.structures.collection import count

Outcome: TypeAlias = dict[str, Any] | Exception


class _Task(NamedTuple):
    candidate: int
    fold: int
    matrices: FoldMatrices | None


class Search:
    """Takes the candidates a kernel at a time, and each kernel a fold at a time."""

    def __init__(self, samples: Samples, folds: list[Fold], scoring: Scoring, budget: float) -> None:
        self._samples = samples
        self._folds = folds
        self._scoring = scoring
        # A fold's two matrices are no larger than one table.
        self._n_matrices = int(budget // (8 * max(1, count(samples)) ** 2))

    def run(self, candidates: list[Any], stops_at_an_error: bool) -> list[Outcome]:
        """Each candidate's outcome on each fold, or the error that it met."""
        outcomes: dict[tuple[int, int], Outcome] = {}

        def work(task: _Task) -> None:
            candidate = candidates[task.candidate]
            place = task.candidate, task.fold
            try:
                outcomes[place] = self._scoring.outcome(candidate, self._folds[task.fold], task.matrices)
            except Exception as error:
                if stops_at_an_error:
                    raise
                outcomes[place] = error.with_traceback(None)  # its frames would keep the matrices

        by_kernel: dict[str, list[int]] = {}
        linear = []
        others = []
        for k, candidate in enumerate(candidates):
            if self._scoring.shares_matrices(candidate):
                by_kernel.setdefault(key_of(candidate.kernel), []).append(k)
            elif isinstance(candidate, Machine) and candidate.solver == "linear":
                linear += self._unshared_tasks(k)
            else:
                others += self._unshared_tasks(k)
        for_each(work, linear, most_threads=1)  # LIBLINEAR's threads would share one random generator
        for_each(work, others, len(others))
        groups = list(by_kernel.values())
        self._run_groups(work, groups, [Recipe(candidates[group[0]].kernel) for group in groups])
        return [outcomes[place] for place in sorted(outcomes)]

    def _unshared_tasks(self, candidate: int) -> list[_Task]:
        return [_Task(candidate, fold, None) for fold in range(len(self._folds))]

    def _run_groups(
        self, work: Callable[[_Task], None], groups: list[list[int]], recipes: list[Recipe]
    ) -> None:
        """The candidates of a group have one kernel. Each thread may be on a fold of its own."""
        n_folds = len(self._folds)
        most_leaves = max((len(recipe.leaves) for recipe in recipes), default=0)
        n_folds_held = int(np.clip(self._n_matrices - most_leaves, 1, thread_count(n_folds)))
        spares = Spares()
        tables = Tables(recipes, self._samples, self._n_matrices - n_folds_held, spares)
        for step, group in enumerate(groups):
            kernel = recipes[step].kernel
            make = functools.partial(tables.kernel, step)
            tasks = self._tasks(group, kernel, self._tabled(kernel, make), spares)
            for_each(work, tasks, len(group) * n_folds if n_folds_held == n_folds else n_folds_held)

    def _tabled(self, kernel: Kernel[Any], make: Callable[[], Kernel[Any] | None]) -> Kernel[Any] | None:
        if any(latent_parts(kernel)) and count(self._samples) > LARGEST_EXACT:
            return None  # its fit goes by features or landmarks, and needs no whole matrix
        try:
            return make()
        except (TypeError, ValueError):  # a bad parameter or sample, which each fold then reports
            return None

    def _tasks(
        self, group: list[int], kernel: Kernel[Any], tabled: Kernel[Any] | None, spares: Spares
    ) -> Iterator[_Task]:
        """They are made as they are taken, so a fold's matrices go with its last task."""
        for k, fold in enumerate(self._folds):
            matrices = FoldMatrices(kernel, tabled, fold, spares)
            yield from (_Task(candidate, k, matrices) for candidate in group)
