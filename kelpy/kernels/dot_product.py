"""What the kernels that are dot products of explicit features share."""

import math

from kelpy.engine.encoding import Codebook
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Explanation


class DotProductKernel(Kernel[Codebook]):
    """A kernel whose encoding has explicit features. It explains a value by the ones that are shared."""

    def _explain(self, x: object, y: object) -> Explanation:
        from scipy import sparse

        columns = self._encode([y], None)
        ours = self._encode([x], columns.codebook).features(columns, math.inf)
        theirs = columns.features(columns, math.inf)
        assert ours is not None and theirs is not None
        products = sparse.csr_matrix(ours.matrix).multiply(sparse.csr_matrix(theirs.matrix)).sorted_indices()
        return Explanation(products.data, lambda k: (theirs.name(int(products.indices[k])), None))
