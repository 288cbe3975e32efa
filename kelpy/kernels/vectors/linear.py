"""The linear kernel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kelpy._core.support.vocabulary import Vocabulary
from kelpy._parameters import NAME, parameter
from kelpy._types import Samples
from kelpy.engine.encoding import Encoding
from kelpy.kernels.dot_product import DotProductKernel
from kelpy.kernels.features import DenseEncoding, SparseEncoding
from kelpy.kernels.parameters import registered
from kelpy.kernels.vectors.mixed import SparseQueries
from kelpy.structures.collection import count
from kelpy.structures.flat.vectors import VECTOR, FlatVectors, Space


class LinearCodebook(NamedTuple):
    space: Space
    is_dense: bool

    def name(self, feature: int) -> str:
        if isinstance(self.space, Vocabulary):
            return self.space.lookup(feature)
        return self.space.names[feature] if self.space.names else f"feature {feature}"


@registered("LinearKernel", spec="linear")
class LinearKernel(DotProductKernel[LinearCodebook | None]):
    """The dot product of two vectors.

    ``K(x, y) = Σ x[f] y[f]``

    The samples are the rows of an array or of a SciPy sparse matrix, or dicts from feature to value.

    Parameters
    ----------
    representation : str, optional
        The part of each example to compare. By default, a sample is the structure itself, or an example
        with only one structure of that kind.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.LinearKernel().value({"cat": 2, "sat": 1}, {"cat": 3, "ran": 1})
    6.0
    """

    representation: str | None = parameter(NAME, default=None, kw_only=False)

    _structure = VECTOR
    _has_counts = True

    def _encode(self, samples: Samples, codebook: LinearCodebook | None) -> Encoding[LinearCodebook | None]:
        vectors = FlatVectors.read(samples, self.representation, None if codebook is None else codebook.space)
        is_dense = isinstance(vectors.rows, np.ndarray) if codebook is None else codebook.is_dense
        own = LinearCodebook(vectors.space, is_dense)
        fixed = own if count(samples) else None  # an empty side leaves the other free
        if not is_dense:
            return SparseEncoding.of(vectors.sparse(), vectors.width, fixed, own.name)
        if isinstance(vectors.rows, np.ndarray):
            return DenseEncoding(vectors.rows, fixed, own.name)
        if not count(samples):
            return DenseEncoding(np.empty((0, vectors.width)), fixed, own.name)
        return SparseQueries.of(vectors.rows, vectors.width, fixed, own.name)
