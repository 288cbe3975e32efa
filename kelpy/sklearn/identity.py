"""Tells whether two kernels are the same, by their content."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from kelpy.kernels.base import Kernel
from kelpy.kernels.latent.kernel import LatentSemanticKernel
from kelpy.storage.fingerprint import fingerprint


def latent_parts(kernel: Kernel[Any]) -> Iterator[LatentSemanticKernel]:
    """The latent kernels at any depth, this one included."""
    return (part for part in _parts(kernel) if isinstance(part, LatentSemanticKernel))


def key_of(kernel: Kernel[Any]) -> str:
    """A digest, which holds within this process.

    A latent kernel's fingerprint is of its fit alone, so its parameters are added. A user's classes and
    functions may differ where no fingerprint looks, as in a class attribute, so their identities are too.
    """
    latent_parameters = [part.get_params(deep=False) for part in latent_parts(kernel)]
    codes = [
        part if isinstance(part, FunctionType) else type(part) for part in _parts(kernel) if callable(part)
    ]
    return fingerprint([kernel, *latent_parameters, *map(id, codes)])


def _parts(kernel: Kernel[Any]) -> list[Any]:
    return [kernel, *kernel.get_params().values()]
