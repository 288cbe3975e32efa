"""What scikit-learn asks of a transformer, without importing it until it asks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InputError


class NotFittedError(InputError, ValueError, AttributeError):
    """It has the bases of scikit-learn's error of the same name."""


class Transformer:
    """A subclass brings `fit`, `transform` and `fit_transform`."""

    _fit: Any = None  # what `fit` learned

    def _n_features_out(self) -> int:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return a name for each column that `transform` gives.

        Parameters
        ----------
        input_features : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> import kelpy
        >>> kelpy.WLSubtreeMapper(n_iter=0).fit([kelpy.Graph([(0, 1)], "CO")]).get_feature_names_out()
        array(['wlsubtreemapper0', 'wlsubtreemapper1'], dtype=object)
        """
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
