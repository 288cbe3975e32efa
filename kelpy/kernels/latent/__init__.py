"""The latent semantic kernel."""

from kelpy.kernels.latent.kernel import LatentSemanticKernel, Projection

__all__ = ["LatentSemanticKernel", "Projection"]
