"""Pictures of Gram matrices and explanations. Each function returns the Matplotlib figure that it drew on."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kelpy._errors import import_extra
from kelpy._types import Indices, Matrix, Vector
from kelpy.kernels.explanation import Explanation
from kelpy.kernels.latent.eigenpairs import leading_eigenpairs
from kelpy.structures.tree import Tree, flat_form
from kelpy.structures.tree_drawing import MOST_NODES_DRAWN, lay_out

__all__ = ["embedding", "explanation", "gram"]

_pyplot = import_extra("matplotlib.pyplot", "plot")

_PLAIN = {"parse_math": False, "usetex": False}  # labels are users' text, and may hold $ or \
_MOST_PIXELS, _MOST_POINTS, _MOST_NAMED_CLASSES = 1500, 4000, 40


def gram(K: ArrayLike, labels: ArrayLike | None = None, *, ax: Any = None) -> Any:
    """The matrix as an image. With `labels`, a square one is sorted by class.

    A side of over 1,500 samples shows that many, evenly spaced.
    """
    matrix = _checked_matrix(K, square=labels is not None)
    classes, codes = _classes(labels, len(matrix))
    rows = np.argsort(codes, kind="stable")[_spread(len(matrix), _MOST_PIXELS)]
    columns = _spread(matrix.shape[1], _MOST_PIXELS) if labels is None else rows
    shown, ax = matrix[np.ix_(rows, columns)], ax or _new_axes((6.4, 5.4))
    # The diagonal, and a few near copies, would otherwise take up the whole scale.
    low, high = np.quantile(shown, [0.005, 0.995 - 1 / max(len(shown), 5)])
    extent = (0, matrix.shape[1], len(matrix), 0)
    image = ax.imshow(shown, vmin=low, vmax=high if high > low else None, extent=extent, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="kernel value", extend="both")
    if labels is not None and len(classes) <= _MOST_NAMED_CLASSES:
        edges = np.concatenate([[0], np.cumsum(np.bincount(codes))])
        ax.set_xticks((edges[:-1] + edges[1:]) / 2, classes, rotation=90, **_PLAIN)
        ax.set_yticks((edges[:-1] + edges[1:]) / 2, classes, **_PLAIN)
        ax.hlines(edges[1:-1], 0, edges[-1], color="white", linewidth=0.6)
        ax.vlines(edges[1:-1], 0, edges[-1], color="white", linewidth=0.6)
    return ax.figure


def embedding(K: ArrayLike, labels: ArrayLike | None = None, *, ax: Any = None) -> Any:
    """The samples on the first two axes of kernel PCA, coloured by class or by a float target.

    At most 4,000 are shown.
    """
    matrix = _checked_matrix(K, square=True)
    classes, codes = _classes(labels, len(matrix))
    chosen = _spread(len(matrix), _MOST_POINTS)
    centred, codes = matrix[np.ix_(chosen, chosen)].astype(float), codes[chosen]
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1)[:, None]
    values, vectors = leading_eigenpairs(centred, 2, np.random.default_rng(0))
    points, ax = np.zeros((len(chosen), 2)), ax or _new_axes((6.8, 5.2))
    points[:, : len(values)] = vectors * values**0.5
    ax.set(xlabel="first component", ylabel="second component")
    style = {"s": 10 if len(points) > 300 else 30, "alpha": 0.7, "linewidths": 0}
    if np.asarray(labels).dtype.kind == "f" and len(classes) > 10:
        ax.figure.colorbar(
            ax.scatter(*points.T, c=np.asarray(labels)[chosen], **style), ax=ax, label="target"
        )
        return ax.figure
    palette = _pyplot.get_cmap("tab10" if len(classes) <= 10 else "tab20")
    ax.scatter(*points.T, c=palette(codes % palette.N), **style)
    if labels is not None and len(classes) <= palette.N:
        marks = [
            _pyplot.Line2D([], [], marker="o", linestyle="", color=palette(k)) for k in range(len(classes))
        ]
        legend = ax.legend(
            marks, ["class"] * len(marks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )
        for text, name in zip(legend.get_texts(), classes, strict=True):
            text.set(text=name, **_PLAIN)
    return ax.figure


def explanation(parts: Explanation, *, axes: Any = None) -> Any:
    """The two trees of ``kernel.explain(x, y)``, each node shaded by its share of the value."""
    if not isinstance(parts, Explanation) or parts.trees is None or parts.node_weights is None:
        raise TypeError(
            "this draws what explain(x, y) returns for tree kernels on one representation: print any other"
        )
    if (largest := max(tree.n_nodes for tree in parts.trees)) > MOST_NODES_DRAWN:
        raise ValueError(f"a tree of {largest:,} nodes is too large to draw: print the explanation instead")
    layouts = [lay_out(*flat_form(tree)) for tree in parts.trees]
    heights = [max(layout.depths) + 1 for layout in layouts]
    width = min(200, max(layout.width for layout in layouts) * 0.08 + 1.4)
    if axes is None:
        size = max(4.5, width), min(200, 0.42 * sum(heights) + 0.7)
        axes = _pyplot.subplots(2, figsize=size, height_ratios=heights, layout="constrained")[1]
    shares = [100 * weights / (parts.value or 1) for weights in parts.node_weights]
    scale = _pyplot.cm.ScalarMappable(_pyplot.Normalize(0, max(map(np.max, shares)) or 1), "Oranges")
    for ax, tree, own in zip(axes, parts.trees, shares, strict=True):
        _draw_tree(ax, tree, own, scale, max(layout.width for layout in layouts))
    axes[0].set_title(f"K = {parts.value:.4g}", fontsize=11)
    axes[0].figure.colorbar(scale, ax=list(axes), label="% of K", shrink=0.7, aspect=30, pad=0.01)
    return axes[0].figure


def _draw_tree(ax: Any, tree: Tree, shares: Vector, scale: Any, width: float) -> None:
    labels, arities = flat_form(tree)
    layout = lay_out(labels, arities)
    for label, x, depth, parent, share in zip(labels, *layout[:3], shares, strict=True):
        if parent >= 0:
            ax.plot([layout.centres[parent], x], [depth - 0.8, depth - 0.2], color="0.6", linewidth=0.8)
        box = {"boxstyle": "round,pad=0.25", "fc": scale.to_rgba(share) if share else "white", "ec": "0.7"}
        ink = "white" if scale.norm(share) > 0.6 else "black" if share else "0.45"
        ax.text(
            x, depth, label, ha="center", va="center", size=9, family="monospace", c=ink, bbox=box, **_PLAIN
        )
    ax.set(
        xlim=((layout.width - width) / 2, (layout.width + width) / 2), ylim=(max(layout.depths) + 0.5, -0.5)
    )
    ax.axis("off")


def _new_axes(size: tuple[float, float]) -> Any:
    return _pyplot.subplots(figsize=size, layout="constrained")[1]


def _checked_matrix(K: ArrayLike, square: bool) -> Matrix:
    matrix = np.asarray(K)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "iuf":
        raise ValueError("K must be a Gram matrix that is not empty, such as kernel.gram(X)")
    if square and len(matrix) != matrix.shape[1]:
        raise ValueError(f"K must be square, not {matrix.shape}")
    return matrix


def _classes(labels: ArrayLike | None, n: int) -> tuple[list[str], Indices]:
    given = np.zeros(n) if labels is None else np.asarray(labels)
    if given.shape != (n,):
        raise ValueError(f"labels must have one item for each of the {n} samples")
    classes, codes = np.unique(given, return_inverse=True)
    return [str(name)[:30] for name in classes], codes


def _spread(n: int, most: int) -> Indices:
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)
