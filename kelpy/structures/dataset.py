"""Samples with their labels, as `kelpy.read` returns them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpy._files.text import parse_number
from kelpy._types import Vector
from kelpy.structures.collection import as_list, as_samples
from kelpy.structures.examples import named_part


class Dataset:
    """An immutable collection of samples. `labels` gives each sample a label, or a tuple of them."""

    __slots__ = ("_labels", "_samples")
    ndim = 1

    def __init__(self, samples: Iterable[Any], labels: Iterable[Any] | None = None) -> None:
        self._samples = as_list(as_samples(samples, "samples"))
        self._labels: list[tuple[str, ...]] = [()] * len(self._samples)
        if labels is not None:
            self._labels = [tuple(map(str, x)) if isinstance(x, tuple | list) else (str(x),) for x in labels]
        if len(self._labels) != len(self._samples):
            raise ValueError(f"there are {len(self._samples)} samples, but {len(self._labels)} labels")

    @property
    def shape(self) -> tuple[int]:
        return (len(self._samples),)

    @property
    def labels(self) -> NDArray[np.str_]:
        """Each sample's first label, or "" where it has none."""
        return np.array([labels[0] if labels else "" for labels in self._labels], np.str_)

    @property
    def all_labels(self) -> list[tuple[str, ...]]:
        return list(self._labels)

    @property
    def targets(self) -> Vector:
        """Each sample's first ``name:number`` label, or else its first label that is a number."""
        return np.array([_target(position, labels) for position, labels in enumerate(self._labels)])

    def column(self, name: str) -> Dataset:
        """One representation of every example, with the same labels."""
        return Dataset([named_part(x, name, position) for position, x in enumerate(self)], self._labels)

    def __len__(self) -> int:
        return len(self._samples)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._samples)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if isinstance(key, int | np.integer):
            return self._samples[operator.index(key)]
        if isinstance(key, str):
            raise TypeError(f"index a Dataset by position; for a representation, use column({key!r})")
        chosen = np.arange(len(self))[key].tolist()
        return Dataset([self._samples[k] for k in chosen], [self._labels[k] for k in chosen])

    def __add__(self, other: Dataset) -> Dataset:
        if not isinstance(other, Dataset):
            return NotImplemented
        return Dataset(self._samples + other._samples, self._labels + other._labels)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.fromiter(self._samples, object, len(self)).astype(dtype or object, copy=False)

    def __repr__(self) -> str:
        first = self._samples[0] if self._samples else ()
        content = f"examples with {', '.join(map(str, first))}" if _is_example(first) else "samples"
        return f"<Dataset: {len(self):,} {content}>"


def _is_example(sample: Any) -> Any:
    return isinstance(sample, dict) and not all(isinstance(value, float) for value in sample.values())


def _target(position: int, labels: tuple[str, ...]) -> float:
    named = [label.rpartition(":")[2] for label in labels if ":" in label and not label.startswith("qid:")]
    for text in (*named, *labels):
        try:
            return parse_number(text)
        except ValueError:
            continue
    raise ValueError(f"sample {position} has no regression target: its labels are {list(labels)}")
