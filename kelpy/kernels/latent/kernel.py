"""The latent semantic kernel, over any kernel."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np

from kelpy._errors import OVERFLOW_REMEDY, FormatError, InvalidValueError, SampleOverflow
from kelpy._parameters import Choice, Domain, OrNone, Whole, parameter
from kelpy._types import Indices, Matrix, PathLike, SampleCollection, Samples, Vector
from kelpy.engine.encoding import Encoding
from kelpy.engine.gram import paired_values
from kelpy.engine.threads import job
from kelpy.kernels.base import KERNEL, Kernel
from kelpy.kernels.features import DenseEncoding
from kelpy.kernels.latent.cholesky import PartialCholesky
from kelpy.kernels.latent.exact import cheap_exact_basis, exact_basis
from kelpy.kernels.latent.projection import Basis, Projection
from kelpy.kernels.output import framed
from kelpy.kernels.parameters import registered
from kelpy.kernels.transformer import Transformer
from kelpy.storage import model_file
from kelpy.storage.trimming import Readers
from kelpy.structures.collection import as_samples, count, take

LARGEST_EXACT = 6000  # samples, for method="auto" without features
LANDMARKS_FOR_A_COMPONENT = 4
FEWEST_LANDMARKS = 200


class _RandomState(Domain):
    def checked(self, name: str, value: Any) -> np.random.Generator:
        if isinstance(value, np.random.RandomState):
            value = value.randint(2**31 - 1)
        try:
            return np.random.default_rng(value)
        except (TypeError, ValueError):
            raise InvalidValueError(f"{name} must be None, a seed or a generator, not {value!r}") from None


@registered("LatentSemanticKernel")
class LatentSemanticKernel(Transformer, Kernel[None]):
    """Another kernel, projected on the main directions of some training samples.

    ``K(x, y) = image(x) · image(y)``, where ``image(x) = Λ ** -0.5 Vᵀ t(x)``

    V and Λ are the leading eigenvectors and eigenvalues of the training Gram matrix, and t(x) has the base
    kernel's values between x and the training samples. Nothing is centred. Over a linear kernel, this is
    latent semantic indexing.

    It must be fitted first. It is also a scikit-learn transformer, which gives any kernel dense features. A
    change of parameters takes effect at the next `fit`.

    Parameters
    ----------
    base : Kernel
        The kernel to project.
    n_components : int, default 100
        The number of directions. Those with negative or negligible eigenvalues are dropped, with a warning.
    method : {"auto", "exact", "greedy", "cholesky"}, default "auto"
        "exact" decomposes the whole matrix, which it never builds if the base has explicit features.
        "cholesky" (randomly pivoted) and "greedy" approximate it from landmarks; "greedy" has less error,
        and takes longer. "auto" is exact up to 6,000 samples. Beyond that, it is exact if the features are
        cheap and `n_landmarks` is not given, and otherwise "cholesky".
    n_landmarks : int, optional
        The most samples that an approximation picks. By default it is 4 * `n_components`, and at least 200.
    random_state : int or numpy.random.Generator, optional
        A seed, which makes the fit repeatable.

    References
    ----------
    Cristianini, Shawe-Taylor and Lodhi (2002). Latent semantic kernels.

    Smola and Schölkopf (2000). Sparse greedy matrix approximation for machine learning.

    Examples
    --------
    >>> import kelpy
    >>> texts = [{"car": 1, "auto": 1}, {"car": 2, "auto": 2}, {"fig": 1}]
    >>> latent = kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=2).fit(texts)
    >>> round(latent.value({"car": 1}, {"auto": 1}), 3)
    0.5
    """

    base: Kernel[Any] = parameter(KERNEL, kw_only=False)
    n_components: int = parameter(Whole(1), default=100)
    method: str = parameter(Choice("auto", "exact", "greedy", "cholesky"), default="auto")
    n_landmarks: int | None = parameter(OrNone(Whole(1)), default=None)
    random_state: int | np.random.Generator | np.random.RandomState | None = parameter(
        _RandomState(), default=None
    )

    _is_pointwise = True

    _why_no_spec = "it holds a fit, so use save and load"

    def fit(self, X: SampleCollection, y: object = None, *, n_jobs: int | None = None) -> Self:
        """Find the latent space of some samples. A latent kernel inside the base must be fitted already.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : object
            It is ignored, and is there for scikit-learn.
        n_jobs : int, optional
            As in `Kernel.gram`.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy
        >>> latent = kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=1).fit([[3, 0], [0, 1]])
        >>> latent.eigenvalues_, latent.kept_share_
        (array([9.]), 0.9)
        """
        import scipy.linalg  # noqa: F401  # loads SciPy's own BLAS, for the job to hold

        settings = super()._checked()
        samples = as_samples(X)
        if count(samples) == 0:
            raise InvalidValueError("X has no samples to fit")
        with job(n_jobs):
            encoding = settings.base._encode(samples, None)
            diagonal = paired_values(encoding, encoding)
            trace = float(diagonal.sum())
            if not np.isfinite(trace):
                raise SampleOverflow(
                    int(diagonal.argmax()), f"the trace does not fit float64: {OVERFLOW_REMEDY}"
                )
            basis = settings._find_basis(encoding, diagonal)
            self._fit = Projection(self.base, take(samples, basis.landmarks), basis, trace)
        if len(basis.eigenvalues) < settings.n_components:
            warnings.warn(
                f"only {len(basis.eigenvalues)} of the {settings.n_components} components are kept: "
                f"with {len(basis.landmarks):,} landmarks, the other eigenvalues are negative or negligible",
                stacklevel=2,
            )
        return self

    def _find_basis(self, samples: Encoding[Any], diagonal: Vector) -> Basis:
        n = len(samples)
        k = self.n_components
        rng = np.random.default_rng(self.random_state)
        if self.method == "exact" or (self.method == "auto" and n <= LARGEST_EXACT):
            return exact_basis(samples, min(k, n), rng)
        if self.method == "auto" and self.n_landmarks is None:
            basis = cheap_exact_basis(samples, k, rng, LARGEST_EXACT)
            if basis is not None:
                return basis
        most = self.n_landmarks or max(LANDMARKS_FOR_A_COMPONENT * k, FEWEST_LANDMARKS)
        factor = PartialCholesky(samples, diagonal, min(most, n))
        if self.method == "greedy":
            factor.grow_greedily(rng)
        else:
            factor.grow_by_pivoting(rng)
        return factor.basis(k, rng)

    @framed
    def fit_transform(self, X: SampleCollection, y: object = None) -> Matrix:
        """Do `fit`, and then `transform` on the same samples.

        Parameters
        ----------
        X : collection of samples
            The training samples.
        y : object
            It is ignored, and is there for scikit-learn.

        Returns
        -------
        ndarray of shape (len(X), len(eigenvalues_))

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=1).fit_transform([[3, 4]])
        array([[5.]])
        """
        samples = as_samples(X)
        return self.fit(samples).transform(samples)

    @framed
    def transform(self, X: SampleCollection, *, n_jobs: int | None = None) -> Matrix:
        """Compute the samples' images, whose dot products are the kernel.

        Parameters
        ----------
        X : collection of samples
            Any samples.
        n_jobs : int, optional
            As in `Kernel.gram`.

        Returns
        -------
        ndarray of shape (len(X), len(eigenvalues_))

        Examples
        --------
        >>> import kelpy
        >>> latent = kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=1).fit([[3, 0], [0, 1]])
        >>> latent.transform([[2, 7]])
        array([[2.]])
        """
        with job(n_jobs):
            return self._fitted().images(as_samples(X))

    @property
    def eigenvalues_(self) -> Vector:
        """The spectrum that is kept, the largest first."""
        return self._fitted().basis.eigenvalues.copy()

    @property
    def kept_share_(self) -> float:
        """The sum of `eigenvalues_`, as a share of the training Gram matrix's trace."""
        trace = self._fitted().trace
        return float(self.eigenvalues_.sum() / trace) if trace > 0 else 0.0

    @property
    def landmarks_(self) -> Indices:
        """The positions in X of the samples that it keeps: all of them, for the exact method."""
        return self._fitted().basis.landmarks.copy()

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, with its base kernel and its landmarks, and without pickle.

        It is the same as `kelpy.save`.

        Parameters
        ----------
        path : str or path
            The file, which is written whole or not at all.

        Raises
        ------
        ValueError
            If the model holds a kernel or a function of your own.

        Examples
        --------
        >>> import kelpy
        >>> latent = kelpy.LatentSemanticKernel(kelpy.SubTreeKernel(), n_components=1).fit(["(a b)"])
        >>> latent.save("model.kelpy")
        """
        self._fitted()
        model_file.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> LatentSemanticKernel:
        """Read a model that `save` wrote.

        Parameters
        ----------
        path : str or path
            The file.

        Returns
        -------
        LatentSemanticKernel

        Raises
        ------
        FormatError
            If the file is damaged, or needs a newer kelpy.

        Examples
        --------
        >>> import kelpy
        >>> latent = kelpy.LatentSemanticKernel(kelpy.SubTreeKernel(), n_components=1).fit(["(a b)"])
        >>> latent.save("model.kelpy")
        >>> kelpy.LatentSemanticKernel.load("model.kelpy")
        LatentSemanticKernel(SubTreeKernel(), n_components=1)
        """
        model = model_file.load(path)
        if not isinstance(model, LatentSemanticKernel) or model._fit is None:
            cause = f"its {type(model).__name__} holds no fit of a latent kernel: use kelpy.load"
            raise FormatError(path, None, cause)
        return model

    def _checked(self) -> Self:
        return self  # it computes from its fit, and only `fit` reads the parameters

    def _encode(self, samples: Samples, codebook: None) -> DenseEncoding[None]:
        return DenseEncoding(self._fitted().images(samples), None, "component {}".format)

    def _fit_latent(self, samples: Samples, again: bool) -> None:
        if again or self._fit is None:
            super()._fit_latent(samples, again)
            self.fit(samples)

    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def _fitted_samples(self) -> Samples:
        return self._fitted().columns.samples

    def _readers(self) -> Readers:
        return self._fitted().columns.kernel._readers()

    def _stored_fit(self) -> tuple[Any, ...] | None:
        if self._fit is None:
            return None
        base, landmarks, *rest = self._fit.parts()
        return base, base._stored_samples(landmarks), *rest

    def _restore_fit(self, stored: Any) -> None:
        self._fit = Projection.from_parts(*stored)

    def _identity(self) -> dict[str, Any]:
        return {"fit": None if self._fit is None else self._fit.parts()}
