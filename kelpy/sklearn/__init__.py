"""Lets scikit-learn's learners take structures. ``SVC(kernel=kernel)`` needs nothing from here."""

from kelpy._errors import import_extra as _import_extra
from kelpy.storage import pickles as _pickles

_import_extra("sklearn", "sklearn")

from kelpy.sklearn.classifier import KernelClassifier  # noqa: E402
from kelpy.sklearn.process import GaussianProcessKernel  # noqa: E402
from kelpy.sklearn.regressor import KernelRegressor  # noqa: E402
from kelpy.sklearn.search.grid import KernelSearchCV  # noqa: E402
from kelpy.sklearn.transformer import GramTransformer  # noqa: E402

__all__ = [
    "GaussianProcessKernel",
    "GramTransformer",
    "KernelClassifier",
    "KernelRegressor",
    "KernelSearchCV",
]

_pickles.use_public_names(__name__)
