"""What scikit-learn asks of a transformer, without importing it until it asks."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


class NotFittedError(ValueError, AttributeError):
    """It has the bases of scikit-learn's error of the same name."""


class Transformer:
    _fit: Any = None  # what `fit` learned

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        raise NotImplementedError

    def _n_features_out(self) -> int:
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit`, then `transform`."""
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """A name for each column that `transform` gives."""
        return np.array([f"{type(self).__name__.lower()}{k}" for k in range(self._n_features_out())], object)

    def _fitted(self) -> Any:
        if self._fit is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit(X) first")
        return self._fit

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(False), TransformerTags(), input_tags=InputTags(one_d_array=True))
