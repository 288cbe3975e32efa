"""What the kernels that are dot products of explicit features share."""

from typing import Any

import numpy as np

from kelpy.engine.encoding import Codebook, Encoding
from kelpy.engine.features import affordable_features
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.features import by_features, by_linear_weights, weighted_products
from kelpy.kernels.explaining.graph_places import Places
from kelpy.kernels.explaining.scores import LinearScore, Score
from kelpy.kernels.explanation import Explanation

FEATURE_BUDGET = 2e10  # nanoseconds. Past it, an explanation is one contribution


class DotProductKernel(Kernel[Codebook]):
    """A kernel whose encoding has explicit features. It explains a value by the ones that are shared."""

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        score = Score.of_one(self, y, exponent)
        parts = self._by_features([x, y], score)
        return super()._explain_scaled(x, y, exponent) if parts is None else parts

    def _explain_score(self, x: object, score: Score) -> Explanation:
        parts = self._by_features([x], score)
        return super()._explain_score(x, score) if parts is None else parts

    def _explain_linear(self, x: object, score: LinearScore) -> Explanation:
        row = score.features(self._encode([x], score.columns.codebook))
        places = self._places(x, score.columns) if score.has_own_features else None
        return by_linear_weights(row, score.weights, places)

    def _by_features(self, samples: list[object], score: Score) -> Explanation | None:
        """Split the first sample's score, and place the features in each of the samples."""
        columns = score.columns
        ours = affordable_features(self._encode(samples[:1], columns.codebook), columns, FEATURE_BUDGET)
        theirs = None if ours is None else affordable_features(columns, columns, FEATURE_BUDGET)
        if ours is None or theirs is None:
            return None
        features, values = weighted_products(ours.matrix, theirs.matrix, score.weights)
        if not np.isfinite(values).all():  # a feature overflowed, which the value need not
            return None
        return by_features(features, values, theirs.name, [self._places(own, columns) for own in samples])

    def _places(self, sample: object, columns: Encoding[Any]) -> Places | None:
        """Where in a graph the features of `columns` are, for a kernel that can tell."""
        return None
