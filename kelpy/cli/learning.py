"""What `kelpy train` and `kelpy evaluate` share: from the options and a labelled file to a fitted model."""

from __future__ import annotations

import itertools
import warnings
from argparse import Namespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy import _checks
from kelpy._errors import InvalidValueError, SampleError
from kelpy._memory import require_memory
from kelpy._types import Indices
from kelpy.cli.files import classes_of, in_file, read_samples
from kelpy.cli.kernel_options import Choice, kernel_choices, last_of, values_in
from kelpy.engine.threads import job
from kelpy.structures.dataset import Dataset
from kelpy.structures.labels import is_number, split_label, text_array

if TYPE_CHECKING:
    from kelpy.sklearn import KernelClassifier, KernelRegressor

USUAL_COST = 3.0
MANY_CLASSES = 10  # to have only one sample each

_NO_MATRIX = "pass --solver linear, which trains on the kernel's explicit features and needs no matrix"


class Labelled(NamedTuple):
    samples: Dataset[Any]
    y: NDArray[Any]  # classes or targets

    def part(self, positions: Indices) -> Labelled:
        return Labelled(self.samples[positions], self.y[positions])


class Setting(NamedTuple):
    """One combination of the values that the options list."""

    description: str  # of the values that differ between settings
    parameters: dict[str, Any]  # of the estimator


class Trained(NamedTuple):
    model: KernelClassifier | KernelRegressor
    best: Setting
    scores: list[float]  # each setting's cross-validated accuracy or RMSE; empty if there was only one


def read_labelled(paths: list[str], options: Namespace) -> list[Labelled]:
    """The files are read together, so that they spell their classes alike."""
    files = [read_samples(path, options) for path in paths]
    for path, samples in zip(paths, files, strict=True):
        _check_labels(path, samples, options.regression)
    if options.regression:
        return [Labelled(samples, samples.targets) for samples in files]
    return list(map(Labelled, files, map(text_array, classes_of(*files))))


def _check_labels(path: str, samples: Dataset[Any], is_regression: bool) -> None:
    labels = samples.labels.tolist()
    if not any(labels):
        cause = "sample 0 has no label (for a table or molecules, --label names the column)"
        raise InvalidValueError(f"{path}: {cause}")
    if "" in labels:
        position = labels.index("")
        cause = f"its label is empty, as {labels.count(''):,} are in all: fill them in, or drop those samples"
        raise in_file(path, SampleError(position, cause))
    if is_regression:
        try:
            _ = samples.targets
        except InvalidValueError as error:
            raise InvalidValueError(f"{path}: {error}") from None
    elif _look_measured(labels):
        cause = f"labels such as {labels[0]} are regression targets: pass --regression"
        raise InvalidValueError(f"{path}: {cause}")
    elif len(labels) >= MANY_CLASSES and len(set(labels)) == len(labels):
        cause = f"every sample has a label of its own, such as {labels[0]!r}, so these look like names"
        warnings.warn(f"{path}: {cause} (in a FASTA file, the whole header is the label)", stacklevel=2)


def _look_measured(labels: list[str]) -> bool:
    """Classes may be numbers too, but few, or whole ones."""
    values = [split_label(label).value for label in labels]
    if not all(map(is_number, values)):
        return False
    are_mostly_distinct = len(set(labels)) > len(labels) / 2
    return are_mostly_distinct and not all(float(value).is_integer() for value in values)


class Learner:
    """The estimator that the options describe. Bad ones are refused here, before any samples are read."""

    def __init__(self, options: Namespace, usual_cost: float = USUAL_COST) -> None:
        from kelpy.sklearn import KernelClassifier, KernelRegressor

        self._options = options
        self._estimator_class = KernelRegressor if options.regression else KernelClassifier
        kernels = kernel_choices(options)
        self.kernels = [choice.value for choice in kernels]
        costs = values_in(last_of("-C", options.C)) if options.C else [usual_cost]
        axes = {"kernel": kernels, "C": Choice.each("C", [_checks.positive("-C", cost) for cost in costs])}
        if options.epsilon:
            if not options.regression:
                raise InvalidValueError("--epsilon is for --regression")
            widths = values_in(last_of("--epsilon", options.epsilon))
            axes["epsilon"] = Choice.each("epsilon", [_checks.real("--epsilon", each, 0) for each in widths])
        self.settings = [
            Setting(Choice.described(row), {name: own.value for name, own in zip(axes, row, strict=True)})
            for row in itertools.product(*axes.values())
        ]

    def folds(self, y: NDArray[Any]) -> list[tuple[Indices, Indices]]:
        """The training and the test positions of each fold. They are the same on every run."""
        from sklearn.model_selection import KFold, StratifiedKFold

        n_folds = _checks.whole("--folds", self._options.folds, 2)
        if self._options.regression and len(y) < n_folds:
            raise InvalidValueError(f"there are fewer than {n_folds} samples: pass a lower --folds")
        if not self._options.regression and np.unique(y, return_counts=True)[1].max() < n_folds:
            raise InvalidValueError(f"no class has {n_folds} samples: pass a lower --folds")
        splitter = KFold if self._options.regression else StratifiedKFold
        return list(splitter(n_folds, shuffle=True, random_state=0).split(np.zeros(len(y)), y))

    def train(self, data: Labelled) -> Trained:
        """Of several settings, the one that cross-validates best is trained on all the samples."""
        n = len(data.y)
        if self._options.solver == "kernel":
            require_memory(8 * n * n, f"the Gram matrix of {n:,} samples", _NO_MATRIX)
        with job(self._options.jobs):  # and not the model's n_jobs, which would be saved with it
            return self._search(data) if len(self.settings) > 1 else self._fit(data)

    def _estimator(self) -> KernelClassifier | KernelRegressor:
        return self._estimator_class(**self.settings[0].parameters, solver=self._options.solver)

    def _fit(self, data: Labelled) -> Trained:
        return Trained(self._estimator().fit(data.samples, data.y), self.settings[0], [])

    def _search(self, data: Labelled) -> Trained:
        from kelpy.sklearn import KernelSearchCV

        grid: list[Any] = [{name: [value] for name, value in own.parameters.items()} for own in self.settings]
        scoring = "neg_root_mean_squared_error" if self._options.regression else "accuracy"
        folds = self.folds(data.y)
        search = KernelSearchCV(self._estimator(), grid, cv=folds, scoring=scoring, error_score="raise")
        search.fit(data.samples, data.y)
        scores = np.abs(search.cv_results_["mean_test_score"]).tolist()
        return Trained(search.best_estimator_, self.settings[search.best_index_], scores)
