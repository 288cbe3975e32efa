"""`kelpy evaluate`: trains SVMs, and reports how well they predict."""

import contextlib
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpy._types import Vector
from kelpy.cli.files import as_examples, naming_rows
from kelpy.cli.learning import Labelled, Learner, read_labelled
from kelpy.engine.threads import job


class _Split(NamedTuple):
    train: Labelled
    test: Labelled


class _Outcome(NamedTuple):
    """Of one split."""

    guesses: NDArray[Any]
    auc: float | None = None  # where training and test have the same two classes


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
    learner = Learner(options)
    stopwatch = _Stopwatch()
    paths = [options.train] if options.test is None else [options.train, options.test]
    with stopwatch.timing("reading"):
        files = read_labelled(paths, options)
    if options.test is None:
        [data] = files
        splits = [_Split(data.part(train), data.part(test)) for train, test in learner.folds(data.y)]
        where = f"{len(splits)} folds"
    else:
        if options.representation is not None:
            files[1] = Labelled(as_examples(files[1].samples, options.representation), files[1].y)
        splits = [_Split(*files)]
        where = "the test file"
        if not options.regression:
            _warn_of_unseen_classes(splits[0])

    outcomes = []
    best_settings = []
    with naming_rows(learner.kernels, {path: file.samples for path, file in zip(paths, files, strict=True)}):
        for split in splits:
            with stopwatch.timing("training"):
                model, best, _ = learner.train(split.train)
            with stopwatch.timing("predicting"), job(options.jobs):
                outcomes.append(_regress(model, split) if options.regression else _classify(model, split))
            best_settings.append(best.description)

    truths = np.concatenate([split.test.y for split in splits])
    guesses = np.concatenate([outcome.guesses for outcome in outcomes])
    if options.regression:
        _report_errors(truths, guesses, where)
    else:
        _report_classes(truths, guesses, [own.auc for own in outcomes if own.auc is not None], where)
    if len(learner.settings) > 1:
        print("\nbest on the training samples:", "; ".join(best_settings))
    print("\nseconds:", ", ".join(f"{step} {spent:.2f}" for step, spent in stopwatch.seconds.items()))


def _warn_of_unseen_classes(split: _Split) -> None:
    if unseen := sorted(set(split.test.y.tolist()) - set(split.train.y.tolist())):
        cause = f"the training file lacks {len(unseen):,} of the test file's classes, such as {unseen[0]!r}"
        warnings.warn(cause, stacklevel=2)


def _regress(model: Any, split: _Split) -> _Outcome:
    return _Outcome(model.predict(split.test.samples))


def _classify(model: Any, split: _Split) -> _Outcome:
    from sklearn.metrics import roc_auc_score

    from kelpy.sklearn.targets import Classes

    decisions = model.decision_function(split.test.samples)
    guesses = Classes(model.classes_, is_multilabel=False).predictions(decisions)
    if len(model.classes_) != 2 or set(split.test.y) != set(model.classes_):
        return _Outcome(guesses)
    return _Outcome(guesses, roc_auc_score(split.test.y == model.classes_[1], decisions))


def _report_errors(truths: Vector, guesses: Vector, where: str) -> None:
    squared_error = np.mean((truths - guesses) ** 2)
    print(f"RMSE {np.sqrt(squared_error):#.5g} ({len(truths):,} samples, on {where})")
    print(f"MAE {np.abs(truths - guesses).mean():#.5g}")
    if np.ptp(truths) > 0:
        print(f"R2 {1 - squared_error / truths.var():.4f}")
    else:
        print("R2 is undefined, since the targets are all equal")


def _report_classes(truths: NDArray[Any], guesses: NDArray[Any], aucs: list[float], where: str) -> None:
    from sklearn.metrics import precision_recall_fscore_support

    classes = np.union1d(truths, guesses).tolist()
    precisions, recalls, f1s, sizes = precision_recall_fscore_support(
        truths, guesses, labels=classes, zero_division=0
    )
    n_right = np.count_nonzero(truths == guesses)
    print(f"accuracy {n_right / len(truths):.4f} ({n_right:,} of {len(truths):,}, on {where})")
    print(f"macro-F1 {f1s.mean():.4f}")
    if aucs:
        print(f"AUC {np.mean(aucs):.4f}")  # each fold's scores have a scale of their own
    width = max(len(name) for name in ["class", *classes])
    print(f"\n{'class':{width}}  precision  recall      F1  samples")
    for name, precision, recall, f1, size in zip(classes, precisions, recalls, f1s, sizes, strict=True):
        print(f"{name:{width}}  {precision:9.4f}  {recall:6.4f}  {f1:6.4f}  {int(size):7,}")
