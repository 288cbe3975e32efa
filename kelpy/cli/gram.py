"""`kelpy gram`: computes a matrix, and prints, writes or draws it."""

import sys
from argparse import Namespace
from typing import Any

from numpy.typing import ArrayLike

from kelpy._errors import InvalidValueError, import_extra
from kelpy._files.atomic import replacing
from kelpy._types import Matrix
from kelpy.cli.files import classes_of, output_suffix, read_samples, replacing_text
from kelpy.cli.kernel_options import kernel_from
from kelpy.io import writing
from kelpy.structures.dataset import Dataset

MOST_PRINTED = 1_000_000  # values

_MATRIX_SUFFIXES = (".npy", ".csv", ".libsvm")
_PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")
_MOST_CLASSES_LISTED = 100
_DOTS_PER_INCH = 150


def gram(options: Namespace) -> None:
    kernel = kernel_from(options)
    inputs = [options.data] if options.against is None else [options.data, options.against]
    matrix_suffix = output_suffix("-o", options.output, _MATRIX_SUFFIXES, inputs)
    picture_suffix = output_suffix("--plot", options.plot, _PICTURE_SUFFIXES, inputs)
    if picture_suffix:
        _require_matplotlib()
    rows = read_samples(options.data, options)
    columns = rows if options.against is None else read_samples(options.against, options)
    is_printed = not matrix_suffix and not picture_suffix
    if is_printed and len(rows) * len(columns) > MOST_PRINTED:
        size = f"{len(rows):,} x {len(columns):,}"
        raise InvalidValueError(f"a {size} matrix is too large to print: pass -o K.npy, K.csv or K.libsvm")

    out = options.output if matrix_suffix == ".npy" else None
    matrix = kernel.gram(rows, columns, n_jobs=options.jobs, out=out)

    if is_printed:
        writing.write_matrix_csv(sys.stdout, matrix)
    elif matrix_suffix == ".csv":
        with replacing_text(options.output) as file:
            writing.write_matrix_csv(file, matrix)
    elif matrix_suffix == ".libsvm":
        _write_libsvm(options.output, matrix, rows, columns)
    if picture_suffix:
        labels = classes_of(rows)[0] if columns is rows and any(rows.labels) else None
        _draw(options.plot, picture_suffix, matrix, labels)


def _write_libsvm(path: str, matrix: Matrix, rows: Dataset[Any], columns: Dataset[Any]) -> None:
    classes = classes_of(rows) if columns is rows else classes_of(columns, rows)
    targets, class_numbers = writing.libsvm_targets(labels=classes[-1], training_labels=classes[0])
    with replacing_text(path) as file:
        writing.write_libsvm(file, matrix, targets)
    if 0 < len(class_numbers) <= _MOST_CLASSES_LISTED:
        legend = ", ".join(f"{number} = {name}" for name, number in class_numbers.items())
        print(f"classes: {legend}", file=sys.stderr)


def _require_matplotlib() -> None:
    """A missing extra, or a bad setting such as MPLBACKEND, is told before the work."""
    try:
        import_extra("matplotlib", "plot")
    except ValueError as error:
        raise InvalidValueError(f"Matplotlib refuses its settings: {error}") from None


def _draw(path: str, suffix: str, matrix: Matrix, labels: ArrayLike | None) -> None:
    from matplotlib.figure import Figure

    from kelpy import plot
    from kelpy.plot._matrices import GRAM_SIZE

    # A figure made without pyplot needs no display, whatever backend the user's settings name.
    figure = Figure(GRAM_SIZE, layout="constrained")
    plot.gram(matrix, labels, ax=figure.subplots())
    with replacing(path) as file:
        figure.savefig(file, format=suffix.removeprefix("."), dpi=_DOTS_PER_INCH)
