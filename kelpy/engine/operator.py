"""A Gram matrix as a SciPy operator."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator

from kelpy._errors import InvalidValueError
from kelpy._types import Samples
from kelpy.engine.columns import Columns
from kelpy.engine.encoding import Encoder
from kelpy.engine.gram import require_finite
from kelpy.engine.products import Product
from kelpy.engine.threads import job

EXPECTED_PRODUCTS = 20  # an iterative solver takes at least about so many


class GramOperator(LinearOperator):
    def __init__(self, kernel: Encoder, samples: Samples, n_jobs: int | None) -> None:
        with job(n_jobs):
            columns = Columns(kernel, samples)
            self._product = Product(columns.encoding, columns.side, EXPECTED_PRODUCTS)
        self._n_jobs = n_jobs
        super().__init__(np.float64, (len(columns), len(columns)))

    def _matmat(self, weights: Any) -> NDArray[Any]:
        if np.iscomplexobj(weights):
            return self._matmat(weights.real) + 1j * self._matmat(weights.imag)
        weights = np.asarray(weights.toarray() if hasattr(weights, "toarray") else weights, np.float64)
        if not np.isfinite(weights).all():
            raise InvalidValueError("the operator multiplies only finite values")
        with job(self._n_jobs):
            return require_finite(self._product.times(weights), "weighted sum")

    _matvec = _matmat

    def _adjoint(self) -> Self:
        return self

    _transpose = _adjoint
