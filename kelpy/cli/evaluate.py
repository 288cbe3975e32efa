"""`kelpy evaluate`: trains SVMs, and reports how well they classify."""

from __future__ import annotations

import contextlib
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy import _checks
from kelpy._errors import InputError, InvalidValueError
from kelpy.cli.files import classes_of, read_samples
from kelpy.cli.kernel_options import kernel_from
from kelpy.structures.dataset import Dataset
from kelpy.structures.labels import is_number, split_label

if TYPE_CHECKING:
    from kelpy.sklearn import KernelClassifier

_LARGEST_SVM_VALUE = float(np.finfo(np.float32).max)  # LIBSVM keeps kernel values in single precision


class _Split(NamedTuple):
    train: Dataset[Any]
    test: Dataset[Any]


class _Stopwatch:
    """Adds up the seconds spent on each step."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextlib.contextmanager
    def timing(self, step: str) -> Iterator[None]:
        begun = time.perf_counter()
        yield
        self.seconds[step] = self.seconds.get(step, 0.0) + time.perf_counter() - begun


def evaluate(options: Namespace) -> None:
    from kelpy.sklearn import KernelClassifier

    model = KernelClassifier(kernel_from(options), _checks.positive("-C", options.C), n_jobs=options.jobs)
    stopwatch = _Stopwatch()
    with stopwatch.timing("reading"):
        train = _read_labelled(options.train, options)
        test = None if options.test is None else _read_labelled(options.test, options)
    if test is None:
        [classes] = classes_of(train)
        splits = _folds(Dataset(train, classes), _checks.whole("--folds", options.folds, 2))
        where = f"{len(splits)} folds"
    else:
        splits = [_given_split(train, test)]
        where = "the test file"

    guesses = []
    for split in splits:
        with stopwatch.timing("training"):
            _fit(model, split.train)
        with stopwatch.timing("predicting"):
            guesses.append(model.predict(split.test))
    truths = [split.test.labels for split in splits]
    _report(np.concatenate(truths), np.concatenate(guesses), where)
    print("\nseconds:", ", ".join(f"{step} {spent:.2f}" for step, spent in stopwatch.seconds.items()))


def _read_labelled(path: str, options: Namespace) -> Dataset[Any]:
    samples = read_samples(path, options)
    labels = samples.labels.tolist()
    if "" in labels:
        raise InvalidValueError(
            f"{path}: sample {labels.index('')} has no label (for a table, --label names the column)"
        )
    if _look_measured(labels):
        cause = f"labels such as {labels[0]} are regression targets, and evaluate only classifies"
        raise InvalidValueError(f"{path}: {cause}")
    return samples


def _look_measured(labels: list[str]) -> bool:
    """Classes may be numbers too, but few, or whole ones."""
    values = [split_label(label).value for label in labels]
    if not all(map(is_number, values)):
        return False
    are_mostly_distinct = len(set(labels)) > len(labels) / 2
    return are_mostly_distinct and not all(float(value).is_integer() for value in values)


def _given_split(train: Dataset[Any], test: Dataset[Any]) -> _Split:
    train_classes, test_classes = classes_of(train, test)
    if unseen := sorted(set(test_classes) - set(train_classes)):
        cause = f"the training file lacks {len(unseen):,} of the test file's classes, such as {unseen[0]!r}"
        warnings.warn(cause, stacklevel=2)
    return _Split(Dataset(train, train_classes), Dataset(test, test_classes))


def _folds(samples: Dataset[Any], n_folds: int) -> list[_Split]:
    from sklearn.model_selection import StratifiedKFold

    _, class_sizes = np.unique(samples.labels, return_counts=True)
    if class_sizes.max() < n_folds:
        raise InvalidValueError(f"no class has {n_folds} samples: pass a lower --folds, or a test file")
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=0)
    folds = splitter.split(np.zeros(len(samples)), samples.labels)
    return [_Split(samples[train], samples[test]) for train, test in folds]


def _fit(model: KernelClassifier, samples: Dataset[Any]) -> None:
    try:
        model.fit(samples, samples.labels)
    except InputError:
        raise
    except ValueError:
        # scikit-learn refuses the solution that such values give. Any other refusal is a bug of ours.
        largest = np.abs(model.kernel.diag(samples)).max()
        if largest > _LARGEST_SVM_VALUE:
            cause = f"the kernel's values reach {largest:.3g}, which is too large for an SVM"
            raise InvalidValueError(f"{cause}: pass --normalize") from None
        raise


def _report(truths: NDArray[np.str_], guesses: NDArray[np.str_], where: str) -> None:
    from sklearn.metrics import precision_recall_fscore_support

    classes = np.union1d(truths, guesses).tolist()
    precisions, recalls, f1s, sizes = precision_recall_fscore_support(
        truths, guesses, labels=classes, zero_division=0
    )
    n_right = np.count_nonzero(truths == guesses)
    print(f"accuracy {n_right / len(truths):.4f} ({n_right:,} of {len(truths):,}, on {where})")
    print(f"macro-F1 {f1s.mean():.4f}")
    width = max(len(name) for name in ["class", *classes])
    print(f"\n{'class':{width}}  precision  recall      F1  samples")
    for name, precision, recall, f1, size in zip(classes, precisions, recalls, f1s, sizes, strict=True):
        print(f"{name:{width}}  {precision:9.4f}  {recall:6.4f}  {f1:6.4f}  {int(size):7,}")
