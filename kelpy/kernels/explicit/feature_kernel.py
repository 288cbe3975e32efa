"""A user's kernel that is a dot product of features which they count."""

from __future__ import annotations

import array
import math
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, SampleError
from kelpy._types import Csr, Samples
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.features import SparseEncoding, counted
from kelpy.structures.collection import as_list
from kelpy.structures.examples import named_part
from kelpy.structures.flat.ranges import stack_rows

Sample: TypeAlias = Any  # of whatever type the subclass counts
SAMPLES_AT_A_TIME = 256  # whose mappings are held together


class FeatureKernel(DotProductKernel[Vocabulary]):
    """The base of your own kernel, where that is a dot product of features. Define `count`.

    ``K(x, y) = Σ count(x)[f] count(y)[f]``

    `count` runs once for each sample, and the compiled engine does the rest. The kernel then has all that a
    built-in one has, apart from a spec. If you write a constructor, store each argument under its own name.

    Parameters
    ----------
    representation : str, optional
        The part of each example that `count` gets. By default, it gets the whole sample.

    Examples
    --------
    >>> import collections
    >>> import kelpy
    >>> class Bigrams(kelpy.FeatureKernel):
    ...     def count(self, sample):
    ...         return collections.Counter(zip(sample, sample[1:]))
    >>> Bigrams().gram(["banana", "bandana"])
    array([[9., 7.],
           [7., 8.]])
    """

    representation: str | None = None  # for a subclass whose constructor has none

    _has_counts = True

    def __init__(self, representation: str | None = None) -> None:
        self.representation = representation

    def count(self, sample: Sample) -> Mapping[Hashable, float]:
        """Return one sample's features. A subclass defines this.

        Parameters
        ----------
        sample : sample
            The sample, as it was passed.

        Returns
        -------
        mapping
            From each feature's name, which is any hashable value, to a finite number.

        Examples
        --------
        >>> import kelpy
        >>> class Ends(kelpy.FeatureKernel):
        ...     def count(self, sample):
        ...         return {("first", sample[0]): 2, ("last", sample[-1]): 1}
        >>> Ends().value("tree", "tone")
        5.0
        """
        raise InvalidTypeError(f"{type(self).__name__} must define count(self, sample)")

    def _encode(self, samples: Samples, codebook: Vocabulary | None) -> SparseEncoding[Vocabulary]:
        items = as_list(samples)
        names = Vocabulary(codebook)
        firsts = range(0, len(items), SAMPLES_AT_A_TIME)
        rows = stack_rows(
            [self._rows(items[first : first + SAMPLES_AT_A_TIME], first, names) for first in firsts]
        )
        if codebook is None:
            rows, names = _in_order(rows, names)
        return SparseEncoding.of(rows, len(names), names, lambda feature: str(names.lookup(feature)))

    def _rows(self, samples: list[Any], first: int, names: Vocabulary) -> Csr:
        keys = []
        values = array.array("d")  # unlike NumPy, it takes no text for a number
        for position, sample in enumerate(samples, first):
            if self.representation is not None:
                sample = named_part(sample, self.representation, position)
            features = self.count(sample)
            if not isinstance(features, Mapping):
                cause = f"{type(self).__name__}.count must return a mapping, not a {type(features).__name__}"
                raise SampleError(position, cause)
            keys.append(tuple(features))
            values.extend(self._numbers(features, position))
        numbers, starts = names.add_all(keys)
        return counted(starts, numbers, np.array(values))

    def _numbers(self, features: Mapping[Hashable, float], position: int) -> array.array[float]:
        cause = f"{type(self).__name__}.count must give each feature a finite number"
        try:
            numbers = array.array("d", features.values())
        except (TypeError, OverflowError):
            raise SampleError(position, cause) from None
        if not all(map(math.isfinite, numbers)):
            raise SampleError(position, cause)
        return numbers


def _in_order(rows: Csr, names: Vocabulary) -> tuple[Csr, Vocabulary]:
    """Number the names in their texts' order. That of a set, which `count` may use, changes between runs."""
    ordered = Vocabulary()
    ordered.add_all([sorted(names.added, key=_stable_text)])
    numbers, _ = ordered.add_all([names.added])
    return rows._replace(features=numbers[rows.features]), ordered


def _stable_text(name: Hashable) -> str:
    """A name's repr, but with the members of its frozen sets in order."""
    if isinstance(name, frozenset):
        return f"{{{', '.join(sorted(map(_stable_text, name)))}}}"
    if isinstance(name, tuple):
        return f"({', '.join(map(_stable_text, name))})"
    return repr(name)
