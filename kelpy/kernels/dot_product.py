"""What the kernels that are dot products of explicit features share."""

import math

from kelpy.engine.encoding import Codebook
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation, by_shared_features


class DotProductKernel(Kernel[Codebook]):
    """A kernel whose encoding has explicit features. It explains a value by the ones that are shared."""

    def _explain(self, x: object, y: object) -> Explanation:
        return self._explain_scaled(x, y, 0)

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        columns = self._encode([y], None)
        ours = self._encode([x], columns.codebook).features(columns, math.inf)
        theirs = columns.features(columns, math.inf)
        assert ours is not None and theirs is not None
        return by_shared_features(ours.matrix, theirs.matrix, theirs.name, exponent)
