"""Samples with their labels, as `kelpy.read` returns them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import EllipsisType
from typing import Any, Generic, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy._types import Vector
from kelpy.structures.collection import as_list, as_samples, plain_items
from kelpy.structures.examples import named_part
from kelpy.structures.labels import target_of, text_array

Sample = TypeVar("Sample", covariant=True)
Selection: TypeAlias = slice | Sequence[int] | NDArray[np.integer] | NDArray[np.bool_]


class Dataset(Generic[Sample]):
    """An immutable collection of samples, with their labels.

    A position gives one sample. A slice, a list of positions or a mask gives a smaller `Dataset`, and ``+``
    joins two. Every kernel takes one as its samples, and so do scikit-learn's splitters and searches.

    Parameters
    ----------
    samples : collection
        A list or any other ordered collection of samples. A matrix gives its rows. A pandas, Polars or
        Arrow table gives its rows as vectors if it holds only numbers, and otherwise as examples.
    labels : iterable, optional
        One label for each sample, or a tuple of them. Labels are kept as text.
    metadata : iterable of mappings, optional
        What else is known of each sample, such as its id. Keys and values are kept as text.

    Examples
    --------
    >>> import kelpy
    >>> data = kelpy.Dataset(["GATTACA", "CCGTA", "TTAG"], ["gene", "noise", ("gene", "length:4")])
    >>> data[0]
    'GATTACA'
    >>> data[data.labels == "gene"].all_labels
    [('gene',), ('gene', 'length:4')]
    """

    __slots__ = ("_labels", "_metadata", "_samples")
    _samples: list[Sample]
    _labels: list[tuple[str, ...]]
    _metadata: list[dict[str, str]] | None

    #: Always 1: NumPy and scikit-learn must not look inside the samples.
    ndim = 1

    def __init__(
        self,
        samples: Iterable[Sample],
        labels: Iterable[object] | None = None,
        *,
        metadata: Iterable[Mapping[str, object]] | None = None,
    ) -> None:
        self._samples = as_list(as_samples(samples, "samples"))
        if labels is None:
            self._labels = [()] * len(self._samples)
        else:
            self._labels = [_label_texts(own) for own in plain_items(labels)]
        if len(self._labels) != len(self._samples):
            raise InvalidValueError(f"there are {len(self._samples)} samples, but {len(self._labels)} labels")
        self._metadata = None if metadata is None else [_metadata_texts(own) for own in metadata]
        if self._metadata is not None and len(self._metadata) != len(self):
            raise InvalidValueError(f"there are {len(self)} samples, but metadata for {len(self._metadata)}")

    @property
    def shape(self) -> tuple[int]:
        """The number of samples, as the shape of an array with one axis."""
        return (len(self._samples),)

    @property
    def labels(self) -> NDArray[Any]:
        """Each sample's first label, or "" where it has none.

        Where a few labels are so long that an array of one width would be huge, it holds them as objects.
        """
        return text_array([labels[0] if labels else "" for labels in self._labels])

    @property
    def all_labels(self) -> list[tuple[str, ...]]:
        """All the labels of each sample."""
        return list(self._labels)

    @property
    def metadata(self) -> list[dict[str, str]]:
        """A mapping of texts for each sample, such as CoNLL-U's comments or a table's other columns."""
        if self._metadata is None:
            return [{} for _ in self._samples]
        return list(self._metadata)

    @property
    def targets(self) -> Vector:
        """Each sample's first ``name:number`` label, or else its first label that is a number.

        SVM-light's ``qid:`` and ``cost:`` are no targets.
        """
        targets = []
        for position, labels in enumerate(self._labels):
            target = target_of(labels)
            if target is None:
                cause = f"has no regression target: its labels are {list(labels)}"
                raise InvalidValueError(f"sample {position} {cause}")
            targets.append(target)
        return np.array(targets)

    def column(self, name: str) -> Dataset[Any]:
        """Take one representation out of every example.

        Parameters
        ----------
        name : str
            The representation's name, which every example must have.

        Returns
        -------
        Dataset
            Those structures, with the same labels and metadata.

        Examples
        --------
        >>> import kelpy
        >>> data = kelpy.Dataset([{"dna": "GAT", "tree": "(a b)"}, {"dna": "TTA", "tree": "(a c)"}])
        >>> list(data.column("dna"))
        ['GAT', 'TTA']
        """
        parts = [named_part(sample, name, position) for position, sample in enumerate(self)]
        return Dataset(parts, self._labels, metadata=self._metadata)

    def __len__(self) -> int:
        return len(self._samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._samples)

    @overload
    def __getitem__(self, key: int | np.integer) -> Sample: ...
    @overload
    def __getitem__(self, key: Selection | tuple[Selection, EllipsisType]) -> Dataset[Sample]: ...
    def __getitem__(self, key: Any) -> Sample | Dataset[Sample]:
        if isinstance(key, tuple) and len(key) == 2 and key[-1] is Ellipsis:
            key, _ = key  # scikit-learn writes X[rows, ...]
        if isinstance(key, int | np.integer):
            return self._samples[operator.index(key)]
        if isinstance(key, str):
            raise InvalidTypeError(f"index a Dataset by position; for a representation, use column({key!r})")
        positions = np.arange(len(self))[key].tolist()
        samples = [self._samples[position] for position in positions]
        labels = [self._labels[position] for position in positions]
        metadata = None if self._metadata is None else [self._metadata[position] for position in positions]
        return Dataset(samples, labels, metadata=metadata)

    def __add__(self, other: Dataset[Sample]) -> Dataset[Sample]:
        if not isinstance(other, Dataset):
            return NotImplemented
        metadata = self.metadata + other.metadata if self._metadata or other._metadata else None
        return Dataset(self._samples + other._samples, self._labels + other._labels, metadata=metadata)

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        _, slots = state
        self._metadata = None  # which the pickles of release 1 lack
        for name, value in slots.items():
            setattr(self, name, value)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.fromiter(self._samples, object, len(self)).astype(dtype or object, copy=False)

    def __repr__(self) -> str:
        if self._samples and (names := _representation_names(self._samples[0])):
            return f"<Dataset: {len(self):,} examples with {', '.join(names)}>"
        return f"<Dataset: {len(self):,} samples>"


def as_read(
    samples: list[Sample],
    labels: list[tuple[str, ...]] | None = None,
    metadata: list[dict[str, str]] | None = None,
) -> Dataset[Sample]:
    """A Dataset that keeps a reader's own lists, one item a sample. Checking and copying them is slow."""
    dataset: Dataset[Sample] = Dataset.__new__(Dataset)
    dataset._samples = samples
    dataset._labels = [()] * len(samples) if labels is None else labels
    dataset._metadata = metadata
    return dataset


def _label_texts(labels: object) -> tuple[str, ...]:
    if isinstance(labels, tuple | list):
        return tuple(map(str, labels))
    return (str(labels),)


def _metadata_texts(metadata: Mapping[str, object]) -> dict[str, str]:
    if not isinstance(metadata, Mapping):
        raise InvalidTypeError(f"each sample's metadata must be a mapping, not {type(metadata).__name__}")
    return {str(key): str(value) for key, value in metadata.items()}


def _representation_names(sample: object) -> list[str]:
    """An example's names. A dict of floats is a vector, and has none."""
    if isinstance(sample, dict) and not all(isinstance(value, float) for value in sample.values()):
        return [str(name) for name in sample]
    return []
