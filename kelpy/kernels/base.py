"""What every kernel can do."""

from __future__ import annotations

import functools
import itertools
import math
import os
import textwrap
from numbers import Real
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Generic

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy._parameters import Domain, SpecForm
from kelpy._types import Matrix, PathLike, SampleCollection, Samples, Vector
from kelpy.engine.encoding import Codebook, Encoding, encode_both, encode_sides, span
from kelpy.engine.gram import checked_dtype, fill_array, paired_values, require_finite, result_array
from kelpy.engine.index import Index
from kelpy.engine.threads import job
from kelpy.kernels.display import kernel_html
from kelpy.kernels.explaining.features import by_linear_weights
from kelpy.kernels.explaining.scores import LinearScore, Score
from kelpy.kernels.explanation import Explanation, single
from kelpy.kernels.explicit.feature_space import FeatureSpace
from kelpy.kernels.parameters import Parameterized, nested_parts
from kelpy.kernels.value_encoding import ValueEncoding
from kelpy.storage.fingerprint import fingerprint_when_needed, former_fingerprint
from kelpy.storage.registry import entry_of
from kelpy.storage.trimming import Reader, Readers, trimmed
from kelpy.structures.collection import apart_from, as_list, as_samples, count
from kelpy.structures.examples import Structure

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix
    from scipy.sparse.linalg import LinearOperator

DESCRIPTION_WIDTH = 80  # characters, of a kernel that is one contribution


class Kernel(Parameterized, Generic[Codebook]):
    """The base of all kernels.

    Kernels combine with ``+``, ``*``, ``/`` and ``**``, and scikit-learn's ``SVC`` and ``SVR`` take one as it
    is. To write your own, subclass this, store each constructor argument under its own name, and define a
    symmetric `value`.

    Examples
    --------
    >>> import kelpy
    >>> class Overlap(kelpy.Kernel):
    ...     def value(self, x, y):
    ...         return len(set(x) & set(y))
    >>> (Overlap() + 1).gram(["abc", "bcd"])
    array([[4., 3.],
           [3., 4.]])
    """

    __array_ufunc__ = None  # so that a NumPy number times a kernel reaches __rmul__

    #: What it compares, for a kernel that reads its samples itself.
    _structure: ClassVar[Structure | None] = None

    #: Whether it hands its samples to its parts as they are, and uses nothing of the parts but their values.
    _is_pointwise: ClassVar[bool] = False

    #: Whether its features are each sample's own counts, whatever the other samples are.
    _has_counts: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.value is not Kernel.value and cls._encode is not Kernel._encode:
            raise InvalidTypeError(
                f"{cls.__name__} cannot override value, which a built-in kernel's gram never calls: "
                "subclass kelpy.Kernel, and hold the other kernel as a parameter"
            )

    def gram(
        self,
        X: SampleCollection,
        Y: SampleCollection | None = None,
        *,
        n_jobs: int | None = None,
        dtype: DTypeLike = np.float64,
        out: NDArray[np.floating[Any]] | PathLike | None = None,
        progress: bool | None = None,
    ) -> NDArray[Any]:
        """Compute the matrix of K(X[i], Y[j]).

        Parameters
        ----------
        X : collection of samples
            The rows.
        Y : collection of samples, optional
            The columns. Without Y, the matrix is X against itself, and exactly symmetric.
        n_jobs : int, optional
            The number of threads. None or -1 is one for each usable core. Any number gives the same bytes.
        dtype : float64 or float32, default float64
            The result's type. float32 rounds only the final values.
        out : ndarray or path, optional
            An array to fill, or the path of a .npy file. After an interruption, the same call resumes a file.
        progress : bool, optional
            Whether to show a progress bar. By default, one appears on a terminal after a second of work.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
            A file is returned mapped, for reading only.

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel(lam=1).gram(["(NP (D a) (N cat))", "(NP (D a) (N dog))"])
        array([[8., 4.],
               [4., 8.]])
        """
        rows = as_samples(X)
        columns = None if Y is None or Y is X else as_samples(Y, "Y")
        shape = count(rows), count(rows if columns is None else columns)
        with job(n_jobs):
            if isinstance(out, str | os.PathLike):
                return self._gram_file(rows, columns, shape, checked_dtype(dtype), out, progress)
            result = result_array(shape, dtype, out)
            rows = apart_from(result, rows)
            columns = None if columns is None else apart_from(result, columns)
            return fill_array(*encode_both(self, rows, columns), result, progress)

    def _gram_file(
        self,
        X: Samples,
        Y: Samples | None,
        shape: tuple[int, int],
        dtype: np.dtype[Any],
        out: PathLike,
        progress: bool | None,
    ) -> NDArray[Any]:
        from kelpy.engine.files import gram_file  # its imports would slow down `import kelpy`

        path = gram_file.checked_path(out)
        gram_file.require_space(path, shape, dtype)
        sides = [side if isinstance(side, list) else [side] for side in (X, Y)]
        digest = fingerprint_when_needed(self, itertools.chain(*sides))
        former = functools.partial(former_fingerprint, self, itertools.chain(*sides))
        return gram_file.fill_file(*encode_both(self, X, Y), path, dtype, digest, former, progress)

    def __call__(self, X: SampleCollection, Y: SampleCollection | None = None) -> Matrix:
        """Compute ``gram(X, Y)``, so that ``SVC(kernel=kernel)`` works."""
        return self.gram(X, Y)

    def value(self, x: object, y: object) -> float:
        """Compute K(x, y). For many pairs, `gram` and `paired` are far quicker.

        Parameters
        ----------
        x, y : sample
            The two samples.

        Returns
        -------
        float

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel(lam=1).value("(NP (D a) (N cat))", "(NP (D a) (N dog))")
        4.0
        """
        with job(None):
            values = self._checked()._one_pair(x, y, with_norms=False)
        if not math.isfinite(values[0]):
            require_finite(values, "kernel value")
        return float(values[0])

    def diag(self, X: SampleCollection, *, n_jobs: int | None = None) -> Vector:
        """Compute K(X[i], X[i]) for each i.

        Parameters
        ----------
        X : collection of samples
            The samples.
        n_jobs : int, optional
            As in `gram`.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().diag([[3, 4], [1, 0]])
        array([25.,  1.])
        """
        return self.paired(X, X, n_jobs=n_jobs)

    def paired(self, X: SampleCollection, Y: SampleCollection, *, n_jobs: int | None = None) -> Vector:
        """Compute K(X[i], Y[i]) for each i.

        Parameters
        ----------
        X, Y : collection of samples
            Two collections of one length.
        n_jobs : int, optional
            As in `gram`.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().paired([[3, 4], [1, 0]], [[1, 1], [2, 5]])
        array([7., 2.])
        """
        rows = as_samples(X)
        columns = None if Y is X else as_samples(Y, "Y")
        if columns is not None and count(rows) != count(columns):
            raise InvalidValueError(
                f"X and Y must be equally long, but have {count(rows)} and {count(columns)} samples"
            )
        with job(n_jobs):
            return paired_values(*encode_both(self, rows, columns))

    def index(self, Y: SampleCollection, *, n_jobs: int | None = None) -> Index:
        """Prepare a collection once, for cheap queries.

        Parameters
        ----------
        Y : collection of samples
            The samples to search.
        n_jobs : int, optional
            As in `gram`.

        Returns
        -------
        Index
            It answers queries with `Index.gram`, `Index.nearest` and `Index.dot`.

        Examples
        --------
        >>> import kelpy
        >>> index = kelpy.SequenceKernel().normalized().index(["tree", "graph", "vector"])
        >>> positions, values = index.nearest(["grape"], k=1)
        >>> positions
        array([[1]])
        """
        return Index(self, Y, n_jobs)

    def features(self, X: SampleCollection, *, n_jobs: int | None = None) -> csr_matrix | Matrix:
        """Compute exact explicit features: a matrix F with ``F @ F.T == gram(X)``, to rounding.

        Its columns mean something within this call only. `FeatureMapper` names them, and maps new samples.

        Parameters
        ----------
        X : collection of samples
            The samples.
        n_jobs : int, optional
            As in `gram`.

        Returns
        -------
        scipy.sparse.csr_matrix or ndarray
            It has a row for each sample, and is an array where the features are dense.

        Raises
        ------
        TypeError
            If the kernel has no finite features. `LatentSemanticKernel` gives approximate ones for any.
        MemoryError
            If they would not fit in memory.

        Examples
        --------
        >>> import kelpy
        >>> F = kelpy.SubSetTreeKernel(lam=1).features(["(NP (D a) (N cat))", "(NP (D a) (N dog))"])
        >>> (F @ F.T).toarray()
        array([[8., 4.],
               [4., 8.]])
        """
        samples = as_samples(X)
        with job(n_jobs):
            # Dense vectors are their own features, and the result must not be the caller's array.
            return FeatureSpace(self._checked()._encode(samples.copy(), None)).training.matrix

    def operator(self, X: SampleCollection, *, n_jobs: int | None = None) -> LinearOperator:
        """Return the Gram matrix as a SciPy operator, for solvers such as ``cg`` and ``eigsh``.

        The matrix is never held. Each product uses explicit features where they pay, and otherwise computes
        the values again.

        Parameters
        ----------
        X : collection of samples
            The samples.
        n_jobs : int, optional
            As in `gram`, for now and for each product.

        Returns
        -------
        scipy.sparse.linalg.LinearOperator of shape (len(X), len(X))

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel(lam=1).operator(["(NP (D a) (N cat))", "(NP (D a) (N dog))"]) @ [1, 10]
        array([48., 84.])
        """
        from kelpy.engine.operator import GramOperator  # SciPy would slow down `import kelpy`

        return GramOperator(self, as_samples(X), n_jobs)

    def explain(self, x: object, y: object) -> Explanation:
        """Split K(x, y) into what each pair of nodes, shared subsequence or shared feature contributes.

        This works through normalization, sums, sets and the pair kernels that are sums. A part with no such
        split, such as an RBF term or a product, is one contribution.

        Parameters
        ----------
        x, y : sample
            The two samples.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().explain({"cat": 1, "dog": 3}, {"cat": 1, "dog": 1, "owl": 5})
        K = 4, from 2 contributions
                 3  75.0%  dog
                 1  25.0%  cat
        """
        with job(None):
            paired_values(*encode_both(self, [x], [y]))  # refuses bad samples, and an overflow
            return self._checked()._explain_scaled(x, y, 0)

    def normalized(self) -> Kernel[Any]:
        """Return this kernel divided by √(K(x, x) K(y, y)), so that a sample's size does not count.

        Returns
        -------
        NormalizationKernel

        Examples
        --------
        >>> import kelpy
        >>> kelpy.LinearKernel().normalized().gram([[3, 4]], [[1, 0], [0, 10]])
        array([[0.6, 0.8]])
        """
        return _algebra().NormalizationKernel(self)

    def __add__(self, other: Kernel[Any] | float) -> Kernel[Any]:
        if isinstance(other, Kernel):
            return _algebra().sums.weighted_sum((self, 1), (other, 1))
        if not isinstance(other, Real):
            return NotImplemented
        return self if other == 0 else _algebra().PolynomialKernel(self, degree=1, b=other)

    def __radd__(self, other: float) -> Kernel[Any]:
        return self + other

    def __mul__(self, other: Kernel[Any] | float) -> Kernel[Any]:
        if isinstance(other, Kernel):
            return _algebra().products.product(self, other)
        if not isinstance(other, Real):
            return NotImplemented
        return _algebra().sums.weighted_sum((self, other))

    def __rmul__(self, other: float) -> Kernel[Any]:
        return self * other

    def __truediv__(self, other: float) -> Kernel[Any]:
        return self * (1 / other)

    def __pow__(self, degree: float) -> Kernel[Any]:
        return _algebra().PolynomialKernel(self, degree=degree)

    def _repr_html_(self) -> str:
        return kernel_html(self)

    # The contract with the rest of kelpy, which docs/architecture.md explains.

    def _encode(self, samples: Samples, codebook: Codebook | None) -> Encoding[Codebook]:
        """Check the samples and encode them: as columns, or with the columns' codebook as rows."""
        if type(self).value is Kernel.value:
            raise InvalidTypeError(f"{type(self).__name__} must define value(self, x, y)")
        return ValueEncoding(self.value, type(self).__name__, as_list(samples))

    def _one_pair(self, x: object, y: object, with_norms: bool) -> Vector:
        """K(x, y), and then K(x, x) and K(y, y) if they are wanted. One that overflows is infinite or NaN.

        For one pair, most of the time goes into setting up. A kernel that can spare some overrides this.
        """
        rows, columns = encode_sides(self, [x], [y])
        first = span(0, 1)
        if not with_norms:
            return rows.paired(first, columns, first)
        sides = (rows, columns), (rows, rows), (columns, columns)
        return np.concatenate([ours.paired(first, theirs, first) for ours, theirs in sides])

    def _explain_scaled(self, x: object, y: object, exponent: int) -> Explanation:
        """Split K(x, y) × 2 ** exponent, which fits float64 even where K(x, y) does not."""
        return self._unsplit(x, Score.of_one(self, y, exponent))

    def _explain_score(self, x: object, score: Score) -> Explanation:
        """Split Σ weights[i] K(x, columns[i]) among the parts of x, each merged over all the columns."""
        return self._unsplit(x, score)

    def _explain_linear(self, x: object, score: LinearScore) -> Explanation:
        """As `_explain_score`, for a model on explicit features. It is asked only of a term's kernel."""
        return by_linear_weights(score.features(self._encode([x], score.columns.codebook)), score.weights)

    def _unsplit(self, x: object, score: Score) -> Explanation:
        values = score.values_of(self._encode([x], score.columns.codebook))
        return single(score.of(values), textwrap.shorten(repr(self), DESCRIPTION_WIDTH, placeholder=" ..."))

    def _fit_latent(self, samples: Samples, again: bool) -> None:
        """Fit the latent kernels in this one, innermost first, on the samples that reach them.

        Without `again`, those that are fitted already stay as they are.
        """
        for _, part in nested_parts(self.get_params(deep=False)):
            if isinstance(part, Kernel):
                part._fit_latent(samples, again)

    def _readers(self) -> Readers:
        """What it reads of a sample, which is all that a model file keeps."""
        if entry_of(type(self)) is None:  # a user's code may read anything
            return (Reader(None, None),)
        parts = [part for _, part in nested_parts(self.get_params(deep=False)) if isinstance(part, Kernel)]
        if parts:
            return tuple(reader for part in parts for reader in part._readers())
        return (Reader(getattr(self, "representation", None), self._structure),)

    def _stored_samples(self, samples: Samples) -> Samples:
        """The samples without what it never reads."""
        kept = trimmed(samples, self._readers())
        with job(None):
            self._checked()._encode(kept, None)  # a file that would not load must not be written
        return kept


def _algebra() -> ModuleType:
    """The one circle among the modules: the operators make kernels, whose classes subclass Kernel."""
    from kelpy.kernels import algebra

    return algebra


def require_kernel(name: str, value: object) -> Kernel[Any]:
    if not isinstance(value, Kernel):
        raise InvalidTypeError(f"{name} must be a kernel, such as kelpy.LinearKernel(), not {value!r}")
    return value


class _AKernel(Domain):
    spec_form = SpecForm.KERNEL

    def checked(self, name: str, value: object) -> Kernel[Any]:
        return require_kernel(name, value)._checked()


KERNEL = _AKernel()
