"""Pictures of Gram matrices and explanations. Each function returns the Matplotlib figure that it drew on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from kelpy._errors import InvalidTypeError, InvalidValueError, import_extra
from kelpy._types import Indices, Matrix, Vector
from kelpy.kernels.explanation import Explanation, heading
from kelpy.kernels.latent.eigenpairs import leading_eigenpairs
from kelpy.structures.tree import flat_form
from kelpy.structures.tree_drawing import MOST_NODES_DRAWN, NO_PARENT, Layout, lay_out, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.figure import Figure

__all__ = ["embedding", "explanation", "gram"]

_pyplot = import_extra("matplotlib.pyplot", "plot")
_colors = import_extra("matplotlib.colors", "plot")

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # labels are users' text, and may hold $ or \
_LONGEST_CLASS_NAME = 30  # characters

GRAM_SIZE = (6.4, 5.4)  # inches
_MOST_PIXELS = 1500  # along a side
_MOST_NAMED_CLASSES = 40
_CLIPPED_SHARE = 0.005  # of the values, at each end of the colour scale

_EMBEDDING_SIZE = (6.8, 5.2)  # inches
_MOST_POINTS = 4000
_MOST_LARGE_POINTS = 300
_FEW_CLASSES = 10  # as many as Matplotlib's usual palette has colours

# An explanation's measures, in inches.
_CHARACTER_WIDTH = 0.08
_LEVEL_HEIGHT = 0.42
_COLOUR_BAR_WIDTH = 1.4
_TITLE_HEIGHT = 0.7
_NARROWEST = 4.5
_LOWEST = 2.6  # with room for the colour bar's label
_LONGEST_SIDE = 200
_BRANCH_GAP = 0.2  # of a level, between a branch and its nodes
_DARK_SHADE = 0.6  # of the colour scale; beyond it a label is white
_AGAINST_TO_FOR = ["#08306b", "#6baed6", "#f5f5f5", "#fd8d3c", "#7f2704"]  # distinct for the colour-blind too


class _Classes(NamedTuple):
    names: list[str]
    codes: Indices  # each sample's place among the names


class _Shading(NamedTuple):
    shares: Sequence[Vector]  # each node's number, for each tree
    scale: ScalarMappable
    meaning: str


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
    return _figure_of(ax)


def _mark_class_blocks(ax: Axes, classes: _Classes) -> None:
    sizes = np.bincount(classes.codes)
    ends = np.cumsum(sizes)
    middles = ends - sizes / 2
    ax.set_xticks(middles, classes.names, rotation=90, **_PLAIN)
    ax.set_yticks(middles, classes.names, **_PLAIN)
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
        return _figure_of(ax)
    palette = _pyplot.get_cmap("tab10" if has_few_classes else "tab20")
    ax.scatter(xs, ys, c=palette(classes.codes[chosen] % palette.N), **style)
    if labels is not None and len(classes.names) <= palette.N:
        _add_legend(ax, classes.names, palette)
    return _figure_of(ax)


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
        _pyplot.Line2D([], [], marker="o", linestyle="", color=palette(code)) for code in range(len(names))
    ]
    # The names are set afterwards, since a legend would hide those that start with "_".
    legend = ax.legend(marks, ["class"] * len(marks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_PLAIN)


def explanation(parts: Explanation, *, axes: Sequence[Axes] | None = None) -> Figure:
    """Draw the trees of an explanation, each node shaded by what the fragments that start at it add.

    A value has two trees. A model's score has one, which is orange where it speaks for the class, or raises
    the prediction, and blue where it does the opposite.

    Parameters
    ----------
    parts : Explanation
        What ``kernel.explain(x, y)`` or ``model.explain(x)`` returns, where the tree kernels all read one
        representation. Each tree may have up to 400 nodes.
    axes : sequence of matplotlib.axes.Axes, optional
        Where to draw each tree. By default, one above the other on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import kelpy, kelpy.plot
    >>> parts = kelpy.SubSetTreeKernel().explain("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    >>> kelpy.plot.explanation(parts).savefig("why.png")
    """
    if not isinstance(parts, Explanation) or parts.trees is None or parts.node_weights is None:
        raise InvalidTypeError(
            "this draws what explain returns for tree kernels on one representation: print any other"
        )
    if axes is not None and len(axes) != len(parts.trees):
        raise InvalidValueError(f"axes must have one item for each tree, so {len(parts.trees)}")
    largest = max(tree.n_nodes for tree in parts.trees)
    if largest > MOST_NODES_DRAWN:
        cause = f"a tree of {largest:,} nodes is too large to draw"
        raise InvalidValueError(f"{cause}: print the explanation instead")
    if not all(tree.n_nodes for tree in parts.trees):
        raise InvalidValueError("an empty tree cannot be drawn, and its kernel values are 0")
    flat_trees = [flat_form(tree) for tree in parts.trees]
    layouts = [lay_out(labels, arities) for labels, arities in flat_trees]
    widest = max(layout.width for layout in layouts)
    shading = _shading(parts, parts.node_weights)

    if axes is None:
        axes = _new_tree_axes(layouts, widest)
    for ax, (labels, _), layout, own in zip(axes, flat_trees, layouts, shading.shares, strict=True):
        _draw_tree(ax, labels, layout, own, shading.scale)
        margin = (widest - layout.width) / 2  # so that both trees are drawn to one scale
        ax.set_xlim(-margin, layout.width + margin)
    top = axes[0]
    top.set_title(_title(parts, parts.node_weights[0].sum()), fontsize=11, **_PLAIN)
    top.figure.colorbar(shading.scale, ax=list(axes), label=shading.meaning, shrink=0.7, aspect=30, pad=0.01)
    return _figure_of(top)


def _shading(parts: Explanation, node_weights: Sequence[Vector]) -> _Shading:
    if parts.intercept is None:
        percentages = [100 * weights / (parts.value or 1) for weights in node_weights]
        highest = max(own.max() for own in percentages)
        scale = _pyplot.cm.ScalarMappable(_pyplot.Normalize(0, highest or 1), "Oranges")
        return _Shading(percentages, scale, "% of K")
    largest = abs(node_weights[0]).max() or 1
    colours = _colors.LinearSegmentedColormap.from_list("against and for", _AGAINST_TO_FOR)
    scale = _pyplot.cm.ScalarMappable(_pyplot.Normalize(-largest, largest), colours)
    return _Shading(node_weights, scale, "lowers ← → raises" if parts.label is None else "against ← → for")


def _title(parts: Explanation, of_nodes: float) -> str:
    """It says so, where the nodes are not the whole of it."""
    title = printable(heading(parts))
    if parts.intercept is not None:
        return f"{title}\n{of_nodes:+.4g} from this tree"
    if np.isclose(of_nodes, parts.value, atol=0):
        return title
    return f"{title}, with {of_nodes:.4g} from these trees"


def _new_tree_axes(layouts: list[Layout], widest: float) -> Sequence[Axes]:
    levels = [max(layout.depths) + 1 for layout in layouts]
    width = max(_NARROWEST, widest * _CHARACTER_WIDTH + _COLOUR_BAR_WIDTH)
    height = max(_LOWEST, sum(levels) * _LEVEL_HEIGHT + _TITLE_HEIGHT)
    size = min(width, _LONGEST_SIDE), min(height, _LONGEST_SIDE)
    _, axes = _pyplot.subplots(len(layouts), figsize=size, height_ratios=levels, layout="constrained")
    return np.ravel(axes).tolist()


def _draw_tree(
    ax: Axes, labels: Sequence[str], layout: Layout, shares: Vector, scale: ScalarMappable
) -> None:
    font: dict[str, Any] = {"ha": "center", "va": "center", "size": 9, "family": "monospace", **_PLAIN}
    for node, label in enumerate(labels):
        x = layout.centres[node]
        depth = layout.depths[node]
        parent = layout.parents[node]
        if parent != NO_PARENT:
            ys = [layout.depths[parent] + _BRANCH_GAP, depth - _BRANCH_GAP]
            ax.plot([layout.centres[parent], x], ys, color="0.6", linewidth=0.8)
        ink, paper = _node_colours(shares[node], scale)
        box = {"boxstyle": "round,pad=0.25", "fc": paper, "ec": "0.7"}
        ax.text(x, depth, printable(label), c=ink, bbox=box, **font)
    ax.set_ylim(max(layout.depths) + 0.5, -0.5)
    ax.axis("off")


def _node_colours(share: float, scale: Any) -> tuple[str, object]:
    """The colours of a node's label and of its box."""
    if share == 0:
        return "0.45", "white"
    ink = "white" if abs(share) > _DARK_SHADE * scale.norm.vmax else "black"
    return ink, scale.to_rgba(share)


def _figure_of(ax: Axes) -> Figure:
    return cast("Figure", ax.figure)  # or the subfigure, if the user's axes are on one


def _new_axes(size: tuple[float, float]) -> Axes:
    _, ax = _pyplot.subplots(figsize=size, layout="constrained")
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
