"""Checks what an estimator is to learn: its labels or targets, and its samples' weights."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from kelpy._errors import InvalidValueError, input_error_for
from kelpy._types import Indices, Matrix, Vector
from kelpy.structures.examples import is_missing

_SEVERAL_LABELS = (
    "for several labels a sample, y must hold only 0 and 1, with a column for each label: "
    "scikit-learn's MultiLabelBinarizer makes such a matrix"
)


class Lesson(NamedTuple):
    """The samples that count. One with the weight 0 is left out, as if it had never been there."""

    positions: Indices
    y: NDArray[Any]
    weights: Vector

    @classmethod
    def of(cls, n_samples: int, y: NDArray[Any], sample_weight: ArrayLike | None) -> Self:
        if n_samples != len(y):
            raise InvalidValueError(f"there are {n_samples} samples, but {len(y)} labels")
        if n_samples == 0:
            raise InvalidValueError("X has no samples to fit")
        weights = np.ones(n_samples) if sample_weight is None else _weights(sample_weight, n_samples)
        positions = np.flatnonzero(weights)
        return cls(positions, y[positions], weights[positions])

    def part_of(self, gram: Matrix) -> Matrix:
        """The matrix of the samples that count."""
        return gram if len(self.positions) == len(gram) else gram[np.ix_(self.positions, self.positions)]


def _weights(sample_weight: ArrayLike, n_samples: int) -> Vector:
    weights = _numbers("sample_weight", sample_weight)
    if weights.shape != (n_samples,):
        raise InvalidValueError(f"sample_weight must have the shape ({n_samples},), not {weights.shape}")
    if (weights < 0).any():
        raise InvalidValueError("sample_weight cannot be negative")
    if not weights.any():
        raise InvalidValueError("sample_weight must have at least one weight that is not zero")
    return weights


def _numbers(name: str, values: ArrayLike) -> Vector:
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise input_error_for(error, f"{name} must be numbers") from None
    if not np.isfinite(numbers).all():
        raise InvalidValueError(f"{name} has a value that is NaN or infinite")
    return numbers


def checked_targets(y: ArrayLike) -> Vector:
    return _numbers("y", column_or_1d(y, warn=True))


def checked_labels(y: Any) -> NDArray[Any]:
    """A label for each sample; or a matrix of flags, with a column for each of several labels."""
    if hasattr(y, "toarray"):
        y = y.toarray()
    if not (isinstance(y, np.ndarray) and y.dtype != object):
        _check_items(np.asarray(y, object))  # among texts, NumPy would make a class "nan" of a missing label
    array = np.asarray(y)
    if array.ndim == 2 and array.shape[1] > 1:
        if not ((array == 0) | (array == 1)).all():
            raise InvalidValueError(_SEVERAL_LABELS)
        return array == 1
    labels = column_or_1d(y, warn=True)
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    return labels


def _check_items(items: NDArray[np.object_]) -> None:
    if items.ndim == 0:
        return  # scikit-learn names this fault
    for position, item in enumerate(items.flat):
        if isinstance(item, list | tuple | set | frozenset | np.ndarray):
            raise InvalidValueError(_SEVERAL_LABELS)
        if is_missing(item):
            sample, *_ = np.unravel_index(position, items.shape)
            raise InvalidValueError(f"y lacks the label of sample {sample}, which is NaN or None")


class Classes(NamedTuple):
    """What a classifier's scores stand for."""

    labels: NDArray[Any]
    is_multilabel: bool

    @classmethod
    def of(cls, y: NDArray[Any]) -> Self:
        if y.ndim == 2:
            return cls(np.arange(y.shape[1]), True)
        labels = np.unique(y)
        if len(labels) < 2:
            raise InvalidValueError(
                f"a classifier needs two classes or more, but the labels are one class: {labels.tolist()}"
            )
        return cls(labels, False)

    def positives(self, y: NDArray[Any]) -> list[NDArray[np.bool_]]:
        """For each score, the samples that have its label."""
        return list(y.T) if self.is_multilabel else [y == label for label in self.labels]

    def decisions(self, scores: Matrix) -> Matrix:
        """scikit-learn expects one number for two classes."""
        is_binary = len(self.labels) == 2 and not self.is_multilabel
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def predictions(self, decisions: Matrix) -> NDArray[Any]:
        if self.is_multilabel:
            return (decisions > 0).astype(np.int64)
        codes = np.where(decisions > 0, 1, 0) if decisions.ndim == 1 else decisions.argmax(axis=1)
        return self.labels[codes]
