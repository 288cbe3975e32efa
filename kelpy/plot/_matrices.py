"""Pictures of a Gram matrix: its values, and its samples under kernel PCA."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kelpy._errors import InvalidValueError
from kelpy._types import Indices, Matrix
from kelpy.kernels.latent.eigenpairs import leading_eigenpairs
from kelpy.plot._figures import PLAIN, figure_of, pyplot
from kelpy.structures.tree_drawing import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_CLASS_NAME = 30  # characters

GRAM_SIZE = (6.4, 5.4)  # inches
_MOST_PIXELS = 1500  # along a side
_MOST_NAMED_CLASSES = 40
_CLIPPED_SHARE = 0.005  # of the values, at each end of the colour scale

_EMBEDDING_SIZE = (6.8, 5.2)  # inches
_MOST_POINTS = 4000
_MOST_LARGE_POINTS = 300
_FEW_CLASSES = 10  # as many as Matplotlib's usual palette has colours


class _Classes(NamedTuple):
    names: list[str]
    codes: Indices  # each sample's place among the names


def gram(K: ArrayLike, labels: ArrayLike | None = None, *, ax: Axes | None = None) -> Figure:
    """Draw a Gram matrix as an image.

    Parameters
    ----------
    K : array_like of shape (n_rows, n_columns)
        The matrix. A side of over 1,500 samples shows that many, evenly spaced.
    labels : array_like of shape (n_rows,), optional
        The class of each sample of a square matrix. The samples are then sorted by class.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import kelpy, kelpy.plot
    >>> K = kelpy.SequenceKernel().normalized().gram(["GATTACA", "CCGCC", "GATTA", "CGCG"])
    >>> kelpy.plot.gram(K, ["AT", "CG", "AT", "CG"]).savefig("matrix.png")
    """
    matrix = _checked_matrix(K, square=labels is not None)
    n_rows, n_columns = matrix.shape
    classes = _classes(labels, n_rows)
    rows = np.argsort(classes.codes, kind="stable")[_spread(n_rows, _MOST_PIXELS)]
    columns = _spread(n_columns, _MOST_PIXELS) if labels is None else rows
    shown = matrix[np.ix_(rows, columns)]
    with np.errstate(over="ignore"):
        span = np.ptp(shown.astype(float))
    if span == np.inf and np.isfinite(shown).all():
        raise InvalidValueError("the values are too far apart to draw: normalize the kernel")
    # The diagonal, and a few near copies, would otherwise take up the whole scale.
    diagonal_share = min(1 / len(shown), 1 / 5)
    low, high = np.quantile(shown, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE - diagonal_share])

    if ax is None:
        ax = _new_axes(GRAM_SIZE)
    extent = (0, n_columns, n_rows, 0)
    image = ax.imshow(shown, vmin=low, vmax=high if high > low else None, extent=extent, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="kernel value", extend="both")
    if labels is not None and len(classes.names) <= _MOST_NAMED_CLASSES:
        _mark_class_blocks(ax, classes)
    return figure_of(ax)


def _mark_class_blocks(ax: Axes, classes: _Classes) -> None:
    sizes = np.bincount(classes.codes)
    ends = np.cumsum(sizes)
    middles = ends - sizes / 2
    ax.set_xticks(middles, classes.names, rotation=90, **PLAIN)
    ax.set_yticks(middles, classes.names, **PLAIN)
    borders = ends[:-1]
    ax.hlines(borders, 0, len(classes.codes), color="white", linewidth=0.6)
    ax.vlines(borders, 0, len(classes.codes), color="white", linewidth=0.6)


def embedding(K: ArrayLike, labels: ArrayLike | None = None, *, ax: Axes | None = None) -> Figure:
    """Draw the samples on the first two axes of kernel PCA.

    Parameters
    ----------
    K : array_like of shape (n_samples, n_samples)
        The samples' Gram matrix. Of over 4,000 samples, that many are shown, evenly spaced.
    labels : array_like of shape (n_samples,), optional
        What colours each point: its class, or its target if they are floats with over ten values.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import kelpy, kelpy.plot
    >>> K = kelpy.SequenceKernel().normalized().gram(["GATTACA", "CCGCC", "GATTA", "CGCG"])
    >>> kelpy.plot.embedding(K, ["AT", "CG", "AT", "CG"]).savefig("map.png")
    """
    matrix = _checked_matrix(K, square=True)
    classes = _classes(labels, len(matrix))
    chosen = _spread(len(matrix), _MOST_POINTS)
    xs, ys = _principal_components(matrix[np.ix_(chosen, chosen)]).T

    if ax is None:
        ax = _new_axes(_EMBEDDING_SIZE)
    ax.set(xlabel="first component", ylabel="second component")
    style: dict[str, Any] = {
        "s": 30 if len(chosen) <= _MOST_LARGE_POINTS else 10,
        "alpha": 0.7,
        "linewidths": 0,
    }
    has_few_classes = len(classes.names) <= _FEW_CLASSES
    targets = np.asarray(labels)
    if targets.dtype.kind == "f" and not has_few_classes:
        points = ax.scatter(xs, ys, c=targets[chosen], **style)
        ax.figure.colorbar(points, ax=ax, label="target")
        return figure_of(ax)
    palette = pyplot.get_cmap("tab10" if has_few_classes else "tab20")
    ax.scatter(xs, ys, c=palette(classes.codes[chosen] % palette.N), **style)
    if labels is not None and len(classes.names) <= palette.N:
        _add_legend(ax, classes.names, palette)
    return figure_of(ax)


def _principal_components(matrix: Matrix) -> Matrix:
    """Two coordinates for each sample, which are 0 beyond the matrix's rank."""
    centred = matrix.astype(float)
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    values, vectors = leading_eigenpairs(centred, 2, np.random.default_rng(0))
    points = np.zeros((len(matrix), 2))
    points[:, : len(values)] = vectors * np.sqrt(values)
    return points


def _add_legend(ax: Axes, names: list[str], palette: Any) -> None:
    marks = [
        pyplot.Line2D([], [], marker="o", linestyle="", color=palette(code)) for code in range(len(names))
    ]
    # The names are set afterwards, since a legend would hide those that start with "_".
    legend = ax.legend(marks, ["class"] * len(marks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **PLAIN)


def _new_axes(size: tuple[float, float]) -> Axes:
    _, ax = pyplot.subplots(figsize=size, layout="constrained")
    return ax


def _checked_matrix(K: ArrayLike, square: bool) -> Matrix:
    matrix = np.asarray(K)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "iuf":
        raise InvalidValueError("K must be a Gram matrix that is not empty, such as kernel.gram(X)")
    if square and len(matrix) != matrix.shape[1]:
        raise InvalidValueError(f"K must be square, not {matrix.shape}")
    return matrix


def _classes(labels: ArrayLike | None, n_samples: int) -> _Classes:
    """Without labels, all the samples are of one class."""
    given = np.zeros(n_samples) if labels is None else np.asarray(labels)
    if given.shape != (n_samples,):
        raise InvalidValueError(f"labels must have one item for each of the {n_samples} samples")
    names, codes = np.unique(given, return_inverse=True)
    return _Classes([printable(str(name)[:_LONGEST_CLASS_NAME]) for name in names], codes)


def _spread(n: int, most: int) -> Indices:
    """Up to `most` of the positions below n, evenly spaced."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)
