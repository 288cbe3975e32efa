"""Some of a kernel's parameters as a vector of logarithms, and its Gram matrix's gradient by those."""

import copy
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import InvalidTypeError, InvalidValueError, suggestion
from kelpy._types import Matrix, SampleCollection, Vector
from kelpy.kernels.base import Kernel
from kelpy.kernels.latent.kernel import LatentSemanticKernel

Bounds: TypeAlias = Mapping[str, tuple[float, float]]

# In the logarithm. A term λ**m has a relative error of (m * STEP)**2 / 6, and rounding adds 1e-16 / STEP.
STEP = 2e-6
ROUNDING = 1e-12  # of exp(log(bound)), which must not carry a value past its bound


class Learned(NamedTuple):
    name: str
    limits: tuple[float, float]
    values: list[float]
    is_list: bool


class Tuning:
    """A kernel, and the parameters that `bounds` names."""

    def __init__(self, kernel: Kernel[Any], bounds: Bounds) -> None:
        if not isinstance(bounds, Mapping):
            raise InvalidTypeError(f"bounds must be a dict such as {{'lam': (0.01, 1)}}, not {bounds!r}")
        self._kernel = kernel
        self.learned = [_learned(kernel, name, limits) for name, limits in bounds.items()]
        self.values = np.array([value for each in self.learned for value in each.values])

    def kernel_at(self, theta: Vector) -> Kernel[Any]:
        """A copy with these logarithms of the values."""
        if np.shape(theta) != self.values.shape:
            raise InvalidValueError(f"theta must have {len(self.values)} numbers, not {np.size(theta)}")
        if not self.learned:
            return self._kernel
        values = iter(np.exp(theta).tolist())
        changes: dict[str, Any] = {}
        for each in self.learned:
            own = [_snapped(next(values), each.limits) for _ in each.values]
            changes[each.name] = own if each.is_list else own[0]
        return copy.deepcopy(self._kernel).set_params(**changes)

    def gradient(self, X: SampleCollection, gram: Matrix) -> NDArray[np.float64]:
        """By each logarithm. `gram` is the kernel's own matrix of X."""
        gradient = np.empty((*gram.shape, len(self.values)))
        for k in range(len(self.values)):
            gradient[:, :, k] = self._derivative(k, X, gram)
        return gradient

    def _derivative(self, k: int, X: SampleCollection, gram: Matrix) -> Matrix:
        def moved(n_steps: int) -> Kernel[Any]:
            theta = np.log(self.values)
            theta[k] += n_steps * STEP
            return self.kernel_at(theta)

        if _is_valid(moved(1)) and _is_valid(moved(-1)):
            return (moved(1).gram(X) - moved(-1).gram(X)) / (2 * STEP)
        # At the end of its domain, as a decay of 1 is, a difference on one side has the same order.
        side = 1 if _is_valid(moved(1)) else -1
        return side * (4 * moved(side).gram(X) - moved(2 * side).gram(X) - 3 * gram) / (2 * STEP)


def _learned(kernel: Kernel[Any], name: str, limits: Any) -> Learned:
    params = kernel.get_params()
    if name not in params:
        raise InvalidValueError(f"bounds names {name!r}, which the kernel lacks: {suggestion(name, params)}")
    if np.shape(limits) != (2,) or not all(map(_is_positive, limits)) or not limits[0] < limits[1]:
        raise InvalidValueError(f"the bounds of {name} must be (low, high), with 0 < low < high: {limits!r}")
    words = name.split("__")
    owners = [kernel, *(params["__".join(words[:n])] for n in range(1, len(words)))]
    if any(isinstance(owner, LatentSemanticKernel) for owner in owners):
        raise InvalidValueError(f"{name} cannot be learned, since a latent kernel keeps its fit")
    value = params[name]
    if value is None and words[-1] == "weights":
        value = [1.0] * len(owners[-1].get_params()["kernels"])
    is_list = np.ndim(value) == 1
    values = list(value) if is_list else [value]
    if not all(map(_is_positive, values)):
        raise InvalidValueError(f"{name} must start at a positive number to be learned, not at {value!r}")
    low, high = map(float, limits)
    for probe in low, high, low + (high - low) / np.pi:  # the last is no whole number
        try:
            copy.deepcopy(kernel).set_params(**{name: [probe] * len(values) if is_list else probe})._checked()
        except (TypeError, ValueError) as error:
            raise InvalidValueError(
                f"the bounds of {name} hold values that it cannot take: {error}"
            ) from None
    return Learned(name, (low, high), list(map(float, values)), is_list)


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < np.inf


def _snapped(value: float, limits: tuple[float, float]) -> float:
    return next((limit for limit in limits if abs(value - limit) <= ROUNDING * limit), value)


def _is_valid(kernel: Kernel[Any]) -> bool:
    try:
        kernel._checked()
    except ValueError:
        return False
    return True
