"""What scikit-learn asks of a transformer, without importing it until it asks."""

import functools
import sys
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kelpy import _checks
from kelpy._errors import InputError
from kelpy._types import Samples
from kelpy.kernels.output import OUTPUTS


class NotFittedError(InputError, ValueError, AttributeError):
    """It has the bases of scikit-learn's error of the same name."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted_error, self.args


def not_fitted_error(message: str) -> NotFittedError:
    """It is scikit-learn's error too, once that is imported, as it is for anyone who catches it."""
    exceptions = sys.modules.get("sklearn.exceptions")
    return NotFittedError(message) if exceptions is None else _joined(exceptions.NotFittedError)(message)


@functools.cache
def _joined(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {})


class InputColumns:
    """What scikit-learn asks about the training matrix. Other samples have no columns, and so no answer."""

    def _fitted_samples(self) -> Samples:
        """Some of the training samples, in the form in which they came."""
        raise AttributeError(f"a {type(self).__name__} keeps no samples")

    @property
    def n_features_in_(self) -> int:
        """The number of columns, if the training samples were a matrix or a frame of numbers."""
        return self._fitted_samples().shape[1]

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the columns, if the training samples were a frame of numbers."""
        names = getattr(self._fitted_samples(), "names", None)
        if names is None:
            raise AttributeError("the training samples had no named columns")
        return np.array(names, object)


class Transformer(InputColumns):
    """A subclass brings `fit`, and a `transform` and a `fit_transform` that are `framed`."""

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

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` and `fit_transform` return, as in scikit-learn.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            A matrix, or that library's frame, which sparse features cannot be. None changes nothing.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy
        >>> mapper = kelpy.FeatureMapper(kelpy.LinearKernel()).set_output(transform="pandas")
        >>> mapper.fit_transform([[3, 4]])
           feature 0  feature 1
        0        3.0        4.0
        """
        if transform is not None:
            # scikit-learn's `clone` copies the attribute of this name.
            self._sklearn_output_config = {"transform": _checks.choice("transform", transform, OUTPUTS)}
        return self

    def _fitted(self) -> Any:
        if self._fit is None:
            raise not_fitted_error(f"this {type(self).__name__} is not fitted: call fit(X) first")
        return self._fit

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            None,
            TargetTags(False),
            TransformerTags(),
            input_tags=InputTags(sparse=True, string=True, dict=True),
        )
