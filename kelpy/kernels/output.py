"""Gives a transformer's results as the frames that `set_output` asks for."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from kelpy._errors import InvalidValueError

OUTPUTS = ("default", "pandas", "polars")

Method = TypeVar("Method", bound=Callable[..., Any])


def framed(transform: Method) -> Method:
    """Make `transform` or `fit_transform` follow `set_output`, or else scikit-learn's own setting."""

    @functools.wraps(transform)
    def in_frame(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        matrix = transform(self, X, *arguments, **options)
        own = getattr(self, "_sklearn_output_config", {}).get("transform")
        library = own or _global_output()
        if library == "default":
            return matrix
        if hasattr(matrix, "tocsr"):
            if own is None:  # a setting for the whole program cannot mean these
                return matrix
            raise InvalidValueError(
                f"{library.capitalize()} output does not support sparse data, which this "
                f"{type(self).__name__} gives: call its set_output(transform='default')"
            )
        return _frame(library, np.asarray(matrix), self.get_feature_names_out().tolist(), X)

    return cast(Method, in_frame)


def _global_output() -> str:
    sklearn = sys.modules.get("sklearn")
    return "default" if sklearn is None else sklearn.get_config()["transform_output"]


def _frame(library: str, matrix: Any, names: list[str], samples: Any) -> Any:
    frame_class = importlib.import_module(library).DataFrame
    if library == "polars":
        return frame_class(matrix, schema=names, orient="row")
    return frame_class(matrix, index=samples.index if hasattr(samples, "iloc") else None, columns=names)
