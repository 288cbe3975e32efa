"""The picture of an explanation: its trees, with each node shaded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kelpy._errors import InvalidTypeError, InvalidValueError, import_extra
from kelpy._types import Vector
from kelpy.kernels.explanation import Explanation, heading
from kelpy.plot._figures import PLAIN, figure_of, pyplot
from kelpy.structures.tree import flat_form
from kelpy.structures.tree_drawing import MOST_NODES_DRAWN, NO_PARENT, Layout, lay_out, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.figure import Figure

_colors = import_extra("matplotlib.colors", "plot")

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


class _Shading(NamedTuple):
    shares: Sequence[Vector]  # each node's number, for each tree
    scale: ScalarMappable
    meaning: str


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
            "this draws what explain returns for tree kernels on one representation: print any other, "
            "or pass a contribution's nodes to RDKit to highlight atoms"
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
    top.set_title(_title(parts, parts.node_weights[0].sum()), fontsize=11, **PLAIN)
    top.figure.colorbar(shading.scale, ax=list(axes), label=shading.meaning, shrink=0.7, aspect=30, pad=0.01)
    return figure_of(top)


def _shading(parts: Explanation, node_weights: Sequence[Vector]) -> _Shading:
    if parts.intercept is None:
        percentages = [100 * weights / (parts.value or 1) for weights in node_weights]
        highest = max(own.max() for own in percentages)
        scale = pyplot.cm.ScalarMappable(pyplot.Normalize(0, highest or 1), "Oranges")
        return _Shading(percentages, scale, "% of K")
    largest = abs(node_weights[0]).max() or 1
    colours = _colors.LinearSegmentedColormap.from_list("against and for", _AGAINST_TO_FOR)
    scale = pyplot.cm.ScalarMappable(pyplot.Normalize(-largest, largest), colours)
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
    _, axes = pyplot.subplots(len(layouts), figsize=size, height_ratios=levels, layout="constrained")
    return np.ravel(axes).tolist()


def _draw_tree(
    ax: Axes, labels: Sequence[str], layout: Layout, shares: Vector, scale: ScalarMappable
) -> None:
    font: dict[str, Any] = {"ha": "center", "va": "center", "size": 9, "family": "monospace", **PLAIN}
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
