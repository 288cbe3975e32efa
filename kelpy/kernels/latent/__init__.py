"""The latent semantic kernel."""

from kelpy.kernels.latent.kernel import LatentSemanticKernel
from kelpy.kernels.latent.projection import Projection

# Release 1's pickles look for these here. A new kernel needs no entry.
__all__ = ["LatentSemanticKernel", "Projection"]
