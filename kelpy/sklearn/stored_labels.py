"""A classifier's labels, as a model file holds them: with their NumPy type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InvalidValueError

_LISTED_KINDS = "OT"  # objects and texts of any length, which an array only points to
_RAW_KINDS = "biufUSMm"


def stored_labels(labels: NDArray[Any]) -> tuple[str, Any]:
    if labels.dtype.kind in _LISTED_KINDS:
        return labels.dtype.kind, labels.tolist()
    little_endian = labels.astype(labels.dtype.newbyteorder("<"))
    return little_endian.dtype.str, little_endian.tobytes()


def restored_labels(code: str, content: Any) -> NDArray[Any]:
    dtype = np.dtype(code)
    if dtype.kind in _LISTED_KINDS and isinstance(content, list):
        labels = np.array(content, dtype)
    elif dtype.kind in _RAW_KINDS:
        labels = np.frombuffer(content, dtype).astype(dtype.newbyteorder("="))
    else:
        raise InvalidValueError(f"labels cannot have the type {code!r}")
    if labels.ndim != 1 or not 2 <= len(labels) == len(set(labels.tolist())):
        raise InvalidValueError("there must be two or more labels, which all differ")
    return labels
