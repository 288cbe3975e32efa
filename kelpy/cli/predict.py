"""`kelpy predict`: applies a saved model to a file, and writes CSV."""

from __future__ import annotations

import collections
import itertools
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from kelpy import _checks
from kelpy._errors import InputError, InvalidValueError, SampleError
from kelpy.cli.files import as_examples, naming_rows, output_suffix, read_samples, replacing_text
from kelpy.engine.progress import progress_bar
from kelpy.io import writing
from kelpy.storage.model_file import load
from kelpy.structures.collection import NamedColumns
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import is_named_vector, representations_of

if TYPE_CHECKING:
    from kelpy.kernels.base import Kernel
    from kelpy.kernels.explanation import Explanation
    from kelpy.sklearn import KernelClassifier, KernelRegressor

Columns: TypeAlias = dict[str, list[Any]]  # the cells under each heading


def predict(options: Namespace) -> None:
    from sklearn.base import is_classifier

    output_suffix("-o", options.output, (".csv",), [options.model, options.data])
    model = _load_model(options.model).set_params(n_jobs=options.jobs)
    if options.scores and not is_classifier(model):
        raise InvalidValueError("--scores is for a classifier: a regressor's prediction is its score")
    n_reasons = _checks.whole("--reasons", options.reasons, 1)
    data = _read_as_in_training(options, getattr(model, "read_options_", None))
    with naming_rows([], {options.data: data}):
        samples = _samples_for(model, data, options.representation)
        columns: Columns = {"sample": list(range(len(samples)))}
        if is_classifier(model):
            columns |= _classes(model, samples, options.scores)
        else:
            columns["prediction"] = model.predict(samples).tolist()
    if options.explain:
        columns |= _reasons(model, samples, n_reasons)

    rows = zip(*columns.values(), strict=True)
    if options.output is None:
        writing.write_csv(sys.stdout, list(columns), rows)
    else:
        with replacing_text(options.output) as file:
            writing.write_csv(file, list(columns), rows)


def _load_model(path: str) -> KernelClassifier | KernelRegressor:
    from kelpy.sklearn import KernelClassifier, KernelRegressor

    model = load(path)
    if not isinstance(model, KernelClassifier | KernelRegressor):
        raise InvalidValueError(f"{path} holds a {type(model).__name__}, which cannot predict")
    if not hasattr(model, "intercept_"):
        raise InvalidValueError(f"{path} holds a model that was saved before it was fitted")
    return model


def _read_as_in_training(options: Namespace, trained_with: Mapping[str, str] | None) -> Dataset[Any]:
    """Other atom labels would match nothing, and a column of targets would pass for a feature."""
    if trained_with is None:  # the model comes from Python
        return read_samples(options.data, options)
    atom_label = trained_with.get("atom_label")
    if options.atom_label not in (None, atom_label or "element"):
        raise InvalidValueError(f"the model was trained with --atom-label {atom_label or 'element'}")
    own = vars(options) | {"atom_label": atom_label}
    if options.label is None and "label" in trained_with:
        try:
            return read_samples(options.data, Namespace(**own | {"label": trained_with["label"]}))
        except InputError:
            pass  # new samples need have no such column, and any other fault is met again
    return read_samples(options.data, Namespace(**own))


def _samples_for(
    model: KernelClassifier | KernelRegressor, data: Dataset[Any], column: str | None
) -> list[Any]:
    if column is None and hasattr(model, "feature_names_in_"):  # of a frame, whose columns go by position
        return list(map(_as_frame_row, _cut_to(model.feature_names_in_.tolist(), data)))
    if column is None and (names := _table_columns(model)):
        return _cut_to(names, data)
    return _named_for(model.kernel_, data, column)


def _table_columns(model: KernelClassifier | KernelRegressor) -> list[str]:
    """Their names, if `kelpy train` read a table of numbers. LIBSVM's features, in digits, may be absent."""
    kept = model._fitted_samples()
    if not (hasattr(model, "read_options_") and isinstance(kept, list) and kept and is_named_vector(kept[0])):
        return []
    return [] if all(str(name).isdigit() for name in kept[0]) else list(kept[0])


def _cut_to(names: list[str], data: Dataset[Any]) -> list[dict[str, Any]]:
    """A missing column would pass for zeros, and a further one would change the norms and distances."""
    return [{name: _cell(row, name, position) for name in names} for position, row in enumerate(data)]


def _as_frame_row(cells: dict[str, Any]) -> NamedColumns:
    row = np.array(list(cells.values())).view(NamedColumns)
    row.names = tuple(cells)
    return row


def _cell(row: Any, name: str, position: int) -> Any:
    cells = row if isinstance(row, Mapping) else {}
    if name in cells:
        return cells[name]
    in_any_case = [cell for key, cell in cells.items() if str(key).lower() == name.lower()]
    if len(in_any_case) != 1:
        raise SampleError(position, f"it lacks the column {name!r}, which the model was trained on")
    return in_any_case[0]


def _named_for(kernel: Kernel[Any], data: Dataset[Any], column: str | None) -> list[Any]:
    """A chosen column, or a bare structure such as an SDF's, takes the name that it had in training."""
    name, *others = {reader.representation for reader in kernel._readers()}
    if column is None:
        if others or name is None:
            return list(data)
        return list(as_examples(data, name))
    if others:
        raise InvalidValueError("--representation cannot stand for the several that this model reads")
    if name is not None and name.lower() != column.lower() and _has_part(data[0], name):
        warnings.warn(
            f"the model was trained on {name!r}, which this file has too, but reads {column!r}", stacklevel=2
        )
    return [part if name is None else {name: part} for part in data.column(column)]


def _has_part(sample: Any, name: str) -> bool:
    return name.lower() in (str(key).lower() for key in representations_of(sample) or ())


def _classes(model: KernelClassifier, samples: list[Any], with_scores: bool) -> Columns:
    from kelpy.sklearn.targets import Classes

    decisions = model.decision_function(samples)
    predictions = Classes(model.classes_, model.multilabel_).predictions(decisions)
    if model.multilabel_:
        texts = [" ".join(map(str, np.flatnonzero(flags))) for flags in predictions]
    else:
        texts = list(map(str, predictions.tolist()))
    columns: Columns = {"prediction": texts}
    if with_scores:
        # Two classes have one score, which is above 0 for the second.
        scored = model.classes_[1:] if decisions.ndim == 1 else model.classes_
        for name, scores in zip(scored.tolist(), decisions.reshape(len(samples), -1).T, strict=True):
            columns[f"score_{name}"] = scores.tolist()
    return columns


def _reasons(model: KernelClassifier | KernelRegressor, samples: list[Any], n_reasons: int) -> Columns:
    """Each sample's weightiest parts. With the rest and the intercept, their shares add up to the score."""
    columns: Columns = collections.defaultdict(list)
    for explanation in _explanations(model, samples):
        shown = explanation[:n_reasons]
        for rank, part in itertools.zip_longest(range(1, n_reasons + 1), shown):
            columns[f"reason_{rank}"].append("" if part is None else part.description)
            columns[f"share_{rank}"].append("" if part is None else part.value)
        is_whole = len(shown) == len(explanation)
        columns["rest"].append(0.0 if is_whole else explanation.value - sum(part.value for part in shown))
        columns["intercept"].append(explanation.intercept)
    return columns


def _explanations(model: KernelClassifier | KernelRegressor, samples: list[Any]) -> Iterator[Explanation]:
    with progress_bar(len(samples), None, "samples") as advance:
        for sample in samples:
            yield model.explain(sample)
            advance(1)
