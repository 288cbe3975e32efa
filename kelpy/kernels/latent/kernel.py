"""The latent semantic kernel, over any kernel."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np

from kelpy import _checks
from kelpy._errors import OVERFLOW_REMEDY, InvalidValueError, SampleOverflow
from kelpy._types import Indices, Matrix, PathLike, Samples, Vector
from kelpy.engine.gram import paired_values
from kelpy.engine.threads import job
from kelpy.kernels.base import Kernel, checked_kernel
from kelpy.kernels.features import DenseFeatures
from kelpy.kernels.latent.low_rank import Basis, PartialCholesky, exact_basis
from kelpy.kernels.transformer import Transformer
from kelpy.structures.collection import as_samples, count, take

LARGEST_EXACT = 6000  # samples, for method="auto"
LARGEST_PROJECTION = 1 << 25  # values


class LatentSemanticKernel(Transformer, Kernel):
    """The base kernel, projected on its training Gram matrix's `n_components` leading eigenvectors.

    This is Cristianini, Shawe-Taylor and Lodhi's (2002); over a linear kernel it is LSI. Nothing is centred.
    `method` is "exact"; "greedy" (Smola and Schölkopf 2000) or "cholesky" (randomly pivoted), which pick
    `n_landmarks` samples; or "auto", which is exact up to 6,000 samples. It is a scikit-learn transformer.
    """

    def __init__(
        self,
        base: Kernel,
        *,
        n_components: int = 100,
        method: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.base, self.n_components, self.method = base, n_components, method
        self.n_landmarks, self.random_state = n_landmarks, random_state

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        """Find the latent space of X. A latent kernel inside the base must be fitted already."""
        base, k = checked_kernel("base", self.base), _checks.whole("n_components", self.n_components, 1)
        method = _checks.choice("method", self.method, ("auto", "exact", "greedy", "cholesky"))
        most = (
            max(4 * k, 200) if self.n_landmarks is None else _checks.whole("n_landmarks", self.n_landmarks, 1)
        )
        samples, rng = as_samples(X), _generator(self.random_state)
        if (n := count(samples)) == 0:
            raise InvalidValueError("X has no samples to fit")
        import scipy.linalg  # noqa: F401  # loads SciPy's own BLAS, for the job to hold

        with job(n_jobs):
            encoding = base._encode(samples, None)
            diagonal = paired_values(encoding, encoding)
            if not np.isfinite(trace := float(diagonal.sum())):
                raise SampleOverflow(
                    int(diagonal.argmax()), f"the trace does not fit float64: {OVERFLOW_REMEDY}"
                )
            if method == "exact" or (method == "auto" and n <= LARGEST_EXACT):
                basis = exact_basis(encoding, min(k, n), rng)
            else:
                partial = PartialCholesky(encoding, diagonal, min(most, n))
                (partial.grow_greedily if method == "greedy" else partial.grow_by_pivoting)(rng)
                basis = partial.basis(k, rng)
            self._fit = Projection(base, take(samples, basis.landmarks), basis, trace)
        if len(basis.eigenvalues) < k:
            warnings.warn(
                f"only {len(basis.eigenvalues)} of the {k} components are kept: "
                f"with {len(basis.landmarks):,} landmarks, the other eigenvalues are negative or negligible",
                stacklevel=2,
            )
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        """`fit`, then `transform`."""
        samples = as_samples(X)
        return self.fit(samples).transform(samples)

    def transform(self, X: Any, *, n_jobs: int | None = None) -> Matrix:
        """The samples' images, whose dot products are the kernel: a column for each of `eigenvalues_`."""
        with job(n_jobs):
            return self._fitted().images(as_samples(X))

    @property
    def eigenvalues_(self) -> Vector:
        """The spectrum that is kept, the largest first."""
        return self._fitted().basis.eigenvalues.copy()

    @property
    def kept_share_(self) -> float:
        """The sum of `eigenvalues_`, as a share of the training Gram matrix's trace."""
        return float(self.eigenvalues_.sum() / self._fit.trace) if self._fitted().trace > 0 else 0.0

    @property
    def landmarks_(self) -> Indices:
        """The positions in X of the samples that it keeps: all of them, for the exact method."""
        return self._fitted().basis.landmarks.copy()

    def save(self, path: PathLike) -> None:
        """Write the fitted model, with its base kernel and its landmarks, to one file, without pickle."""
        from kelpy.storage import model_file

        self._fitted()
        model_file.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> LatentSemanticKernel:
        """Read a model that `save` wrote."""
        from kelpy.storage import model_file

        return model_file.load(path)

    def _encode(self, samples: Samples, reference: Any) -> DenseFeatures:
        return DenseFeatures(self._fitted().images(samples))

    def _fit_latent(self, samples: Samples) -> None:
        super()._fit_latent(samples)
        self.fit(samples)

    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def _identity(self) -> dict[str, Any]:
        return {"fit": self._fit and self._fit.parts()}

    def _why_no_spec(self) -> str:
        return "it holds a fit, so use save and load"


class Projection:
    """A fit. It has its own copy of the base kernel, and never changes."""

    def __init__(self, base: Kernel, landmarks: Samples, basis: Basis, trace: float) -> None:
        self.index, self.basis, self.trace = base.index(landmarks), basis, trace
        # With explicit features, a sample need not meet every landmark.
        features: Any = self.index._columns.features() if len(self.index) else None
        direct = features is not None and features.shape[1] * basis.weights.shape[1] <= LARGEST_PROJECTION
        self.axes: Matrix | None = features.T @ basis.weights if direct else None

    def parts(self) -> tuple[Any, ...]:
        return self.index._kernel, self.index._samples, tuple(self.basis), self.trace

    @classmethod
    def from_parts(cls, base: Kernel, landmarks: Samples, basis: tuple[Any, ...], trace: float) -> Projection:
        return cls(base, landmarks, Basis(*basis), trace)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_parts, self.parts()

    def __deepcopy__(self, memo: dict[int, Any]) -> Projection:
        return self

    def images(self, samples: Samples) -> Matrix:
        if self.axes is None:
            return self.index.dot(samples, self.basis.weights)
        features = self.index._kernel._encode(samples, self.index._columns).features()
        images = features[:, : len(self.axes)] @ self.axes
        if not (finite := np.isfinite(images).all(axis=1)).all():
            raise SampleOverflow(int(finite.argmin()), f"its image does not fit float64: {OVERFLOW_REMEDY}")
        return images


def _generator(state: Any) -> np.random.Generator:
    if isinstance(state, np.random.RandomState):
        state = state.randint(2**31 - 1)
    try:
        return np.random.default_rng(state)
    except (TypeError, ValueError):
        raise InvalidValueError(f"random_state must be None, a seed or a generator, not {state!r}") from None
