"""`kelpy gram`, `kelpy nearest` and `kelpy evaluate`."""

import errno
import io
import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from kelpy import _checks
from kelpy._files.atomic import replacing
from kelpy.cli.kernel_options import kernel_from
from kelpy.io import writing
from kelpy.io.reading import read
from kelpy.structures.dataset import Dataset

MOST_PRINTED = 1_000_000  # values
_TARGET = r"(.*:)?[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?"


def gram(options: Namespace) -> None:
    kernel, kind = (
        kernel_from(options),
        _checked_output("-o", options.output, (".npy", ".csv", ".libsvm"), options),
    )
    picture = _checked_output("--plot", options.plot, (".png", ".svg", ".pdf", ".jpg"), options)
    if picture:
        from kelpy import plot  # a missing extra is told before the work
    rows = _read(options.data, options)
    columns = rows if options.against is None else _read(options.against, options)
    size = f"{len(rows):,} x {len(columns):,}"
    if not kind and len(rows) * len(columns) > MOST_PRINTED and not picture:
        raise ValueError(f"a {size} matrix is too large to print: pass -o K.npy, K.csv or K.libsvm")
    matrix = kernel.gram(rows, columns, n_jobs=options.jobs, out=options.output if kind == ".npy" else None)
    if kind == ".csv":
        _write(options.output, writing.csv_lines(matrix))
    elif kind == ".libsvm":
        targets, numbers = writing.libsvm_targets(rows, columns)
        _write(options.output, writing.libsvm_lines(matrix, targets))
        if 0 < len(numbers) <= 100:
            print("classes:", ", ".join(f"{n} = {name}" for name, n in numbers.items()), file=sys.stderr)
    elif not kind and not picture:
        sys.stdout.writelines(writing.csv_lines(matrix))
    if picture:
        labels = rows.labels if columns is rows and any(rows.labels) else None
        with replacing(options.plot) as file:
            plot.gram(matrix, labels).savefig(file, format=picture[1:], dpi=150)


def nearest(options: Namespace) -> None:
    kernel, k = kernel_from(options), _checks.whole("-k", options.k, 1)
    samples = _read(options.against, options)
    queries = samples if options.queries == options.against else _read(options.queries, options)
    positions, values = kernel.index(samples, n_jobs=options.jobs).nearest(queries, k, n_jobs=options.jobs)
    labels = [writing.text_cell(label) for label in samples.labels.tolist()]
    print("query,rank,neighbour,value,label")
    for query, found in enumerate(zip(positions.tolist(), values.tolist(), strict=True)):
        for rank, (position, value) in enumerate(zip(*found, strict=True), 1):
            print(f"{query},{rank},{position},{value!r},{labels[position]}")


def evaluate(options: Namespace) -> None:
    from kelpy.sklearn import KernelClassifier

    model = KernelClassifier(kernel_from(options), _checks.positive("-C", options.C), n_jobs=options.jobs)
    begun = time.perf_counter()
    train = _read_labelled(options.train, options)
    test = None if options.test is None else _read_labelled(options.test, options)
    seconds = {"reading": time.perf_counter() - begun, "training": 0.0, "predicting": 0.0}
    splits = (
        [(train, test)] if test is not None else _folds(train, _checks.whole("--folds", options.folds, 2))
    )
    truths, guesses = [], []
    for known, unknown in splits:
        begun = time.perf_counter()
        model.fit(known, known.labels)
        fitted = time.perf_counter()
        guesses.append(model.predict(unknown))
        truths.append(unknown.labels)
        seconds["training"] += fitted - begun
        seconds["predicting"] += time.perf_counter() - fitted
    _report(
        np.concatenate(truths), np.concatenate(guesses), "the test file" if test else f"{len(splits)} folds"
    )
    print("\nseconds:", ", ".join(f"{step} {spent:.2f}" for step, spent in seconds.items()))


def _folds(samples: Dataset, n_folds: int) -> list[tuple[Dataset, Dataset]]:
    from sklearn.model_selection import StratifiedKFold

    _, sizes = np.unique(samples.labels, return_counts=True)
    if sizes.max() < n_folds:
        raise ValueError(f"no class has {n_folds} samples: pass a lower --folds, or a test file")
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=0).split(
        np.zeros(len(samples)), samples.labels
    )
    return [(samples[known], samples[unknown]) for known, unknown in folds]


def _report(truths: Any, guesses: Any, where: str) -> None:
    from sklearn.metrics import precision_recall_fscore_support

    classes = np.union1d(truths, guesses).tolist()
    scores = precision_recall_fscore_support(truths, guesses, labels=classes, zero_division=0)
    right, width = int((truths == guesses).sum()), max(5, *map(len, classes))
    print(f"accuracy {right / len(truths):.4f} ({right:,} of {len(truths):,}, on {where})")
    print(f"macro-F1 {scores[2].mean():.4f}\n\n{'class':{width}}  precision  recall      F1  samples")
    for name, precision, recall, f1, n in zip(classes, *scores, strict=True):
        print(f"{name:{width}}  {precision:9.4f}  {recall:6.4f}  {f1:6.4f}  {int(n):7,}")


def _read(path: str, options: Namespace) -> Dataset:
    if not len(samples := read(path, options.format, encoding=options.encoding)):
        raise ValueError(f"{path}: the file has no samples")
    return samples


def _read_labelled(path: str, options: Namespace) -> Dataset:
    samples = _read(path, options)
    if not all(labels := samples.labels.tolist()):
        raise ValueError(f"{path}: sample {labels.index('')} has no label")
    if all(re.fullmatch(_TARGET, label) for label in labels) and _look_measured(labels):
        raise ValueError(
            f"{path}: labels such as {labels[0]} are regression targets, and evaluate only classifies"
        )
    return samples


def _look_measured(numbers: list[str]) -> bool:
    """Classes may be numbers too, but few, or whole ones."""
    return len(set(numbers)) > len(numbers) / 2 and any(
        float(text.rpartition(":")[2]) % 1 for text in numbers
    )


def _checked_output(flag: str, path: str | None, kinds: Collection[str], options: Namespace) -> str | None:
    """The path's suffix. A path that cannot be written is refused before the work."""
    if path is None:
        return None
    if (suffix := os.path.splitext(path)[1].lower()) not in kinds:
        raise ValueError(f"{flag} takes a file that ends in {', '.join(kinds)}, not {path!r}")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise FileNotFoundError(errno.ENOENT, "No such folder", folder)
    inputs = [name for name in (options.data, options.against) if name and os.path.exists(name)]
    if os.path.exists(path) and any(os.path.samefile(path, name) for name in inputs):
        raise ValueError(f"{flag} would overwrite the input {path!r}")
    return suffix


def _write(path: str, lines: Iterable[str]) -> None:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "ascii", newline="")
        text.writelines(lines)
        text.detach()
