"""Tells whether two kernels are the same, by their content."""

from collections.abc import Iterator
from typing import Any

from kelpy.kernels.base import Kernel
from kelpy.kernels.latent.kernel import LatentSemanticKernel
from kelpy.storage.fingerprint import fingerprint


def latent_parts(kernel: Kernel[Any]) -> Iterator[LatentSemanticKernel]:
    """The latent kernels at any depth, this one included."""
    parts = [kernel, *kernel.get_params().values()]
    return (part for part in parts if isinstance(part, LatentSemanticKernel))


def key_of(kernel: Kernel[Any]) -> str:
    """A digest. A latent kernel's fingerprint is of its fit alone, so its parameters are added."""
    return fingerprint([kernel, *(part.get_params(deep=False) for part in latent_parts(kernel))])
