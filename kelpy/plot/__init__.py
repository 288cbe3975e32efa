"""Pictures of Gram matrices and explanations. Each function returns the Matplotlib figure that it drew on."""

from kelpy.plot._matrices import embedding, gram
from kelpy.plot._trees import explanation
from kelpy.storage import pickles as _pickles

__all__ = ["embedding", "explanation", "gram"]

_pickles.use_public_names(__name__)
