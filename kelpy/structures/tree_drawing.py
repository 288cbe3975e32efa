"""Lays a flat tree out on the page, for notebooks and for `kelpy.plot`."""

from html import escape
from typing import NamedTuple

MOST_NODES_DRAWN = 400
NO_PARENT = -1

_PADDING = 2  # characters beside each label

# The SVG's measures, in pixels.
_CHARACTER_WIDTH = 7.5
_LEVEL_HEIGHT = 40
_FIRST_BASELINE = 16
_BOTTOM_MARGIN = 8
_GAP_BELOW_BASELINE = 5  # where a branch starts
_GAP_ABOVE_BASELINE = 13  # where it ends


class Layout(NamedTuple):
    centres: list[float]  # of each node, in characters from the left
    depths: list[int]
    parents: list[int]
    width: float


def lay_out(labels: tuple[str, ...], arities: bytes) -> Layout:
    """Each subtree gets a band as wide as its label or its children, and its root is in the middle."""
    n_nodes = len(labels)
    parents = [NO_PARENT] * n_nodes
    widths = [0.0] * n_nodes
    children_widths = [0.0] * n_nodes
    orphans: list[int] = []
    for node, arity in enumerate(memoryview(arities).cast("i")):
        for _ in range(arity):
            child = orphans.pop()
            parents[child] = node
            children_widths[node] += widths[child]
        widths[node] = max(len(labels[node]) + _PADDING, children_widths[node])
        orphans.append(node)

    centres = [0.0] * n_nodes
    depths = [0] * n_nodes
    free_edges = [0.0] * n_nodes  # where each node's next child ends, as they are placed from the right
    for node in reversed(range(n_nodes)):
        parent = parents[node]
        if parent == NO_PARENT:
            right_edge = widths[node]
        else:
            right_edge = free_edges[parent]
            free_edges[parent] -= widths[node]
            depths[node] = depths[parent] + 1
        centres[node] = right_edge - widths[node] / 2
        free_edges[node] = centres[node] + children_widths[node] / 2
    return Layout(centres, depths, parents, width=widths[-1])


def tree_svg(labels: tuple[str, ...], arities: bytes) -> str | None:
    """A drawing, or None for a tree too large to read in one."""
    if len(labels) > MOST_NODES_DRAWN:
        return None
    layout = lay_out(labels, arities)
    xs = [_CHARACTER_WIDTH * centre for centre in layout.centres]
    ys = [_FIRST_BASELINE + _LEVEL_HEIGHT * depth for depth in layout.depths]
    parts = []
    for label, x, y, parent in zip(labels, xs, ys, layout.parents, strict=True):
        parts.append(f'<text x="{x:g}" y="{y}">{escape(printable(label))}</text>')
        if parent != NO_PARENT:
            start = f"{xs[parent]:g} {ys[parent] + _GAP_BELOW_BASELINE}"
            end = f"{x:g} {y - _GAP_ABOVE_BASELINE}"
            parts.append(f'<path d="M{start}L{end}" stroke="gray"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_CHARACTER_WIDTH * layout.width:g}" '
        f'height="{max(ys) + _BOTTOM_MARGIN}" font-family="monospace" font-size="12" '
        f'text-anchor="middle" fill="currentColor">{"".join(parts)}</svg>'
    )


def printable(text: str) -> str:
    """The text without the control characters that XML forbids."""
    return "".join(
        character if character.isprintable() else "\N{REPLACEMENT CHARACTER}" for character in text
    )
